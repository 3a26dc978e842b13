"""The `deskround` program. Commands import their heavy libraries when they run."""

from typing import Any

import click

from analytics.errors import InputError
from deskround.cli import positions, posture, reid, site, track, upkeep
from reid.errors import ReidError


class BadInput(click.ClickException):
    exit_code = 2


class Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, ReidError) as error:
            raise BadInput(str(error)) from error


@click.group(
    cls=Program,
    commands=[
        command for each in (site, upkeep, positions, track, posture, reid) for command in each.COMMANDS
    ],
)
@click.version_option(package_name="deskround")
def main() -> None:
    """Show a teacher what happened in their room."""
