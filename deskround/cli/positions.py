"""The options of `stops`, `visits` and `tune`. Their work is in `positions_run`, loaded on demand."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from analytics.errors import InputError, MissingAnswer

_FLAGS = {
    "unit": "--unit mm|cm|m|ft or --scale METRES_PER_UNIT",
    "day_first": "--day-first or --month-first",
    "time_zone": "--time-zone, as in --time-zone Europe/Oslo",
    "person": "--person ID",
}
_FILE = click.Path(path_type=Path, readable=False)


class PositionCommand(click.Command):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except MissingAnswer as error:
            raise InputError(f"{error} Use {_FLAGS[error.question]}.") from error


def _number(flag: str, default: float, metavar: str, meaning: str) -> Callable[..., Any]:
    return click.option(flag, type=float, default=default, show_default=True, metavar=metavar, help=meaning)


def _position_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(
        [
            click.argument("positions", type=_FILE),
            click.option(
                "--unit",
                type=click.Choice(["mm", "cm", "m", "ft"], case_sensitive=False),
                help="The unit of positions and seats, where a file does not state it.",
            ),
            click.option(
                "--scale", type=float, metavar="METRES_PER_UNIT", help="For pixels and other units."
            ),
            click.option(
                "--person",
                "tags",
                multiple=True,
                metavar="ID",
                help="Whose stops to find. Repeat it for one person's several tags.",
            ),
            _number("--duration", 10, "SECONDS", "The shortest stop."),
            _number("--radius", 1, "METRES", "How far a person may stray from a stop's centre."),
            _number("--range", 1, "METRES", "How near a student must be to count as visited."),
            _number("--max-gap", 10, "SECONDS", "A longer gap in the positions ends a stop."),
            click.option(
                "--time-zone",
                default="UTC",
                show_default=True,
                metavar="ZONE",
                help="For times that give none.",
            ),
            click.option(
                "--day-first/--month-first", default=None, help="How to read a date like 04/05/2024."
            ),
            click.option(
                "--code-page",
                default="cp1252",
                show_default=True,
                metavar="NAME",
                help="For text that is not UTF-8 or UTF-16.",
            ),
        ]
    ):
        command = option(command)
    return command


_seats_option = click.option("--seats", type=_FILE, required=True, help="A table of [lesson],student,x,y.")


@click.command(cls=PositionCommand)
@_position_options
def stops(**options: Any) -> None:
    """Print where people stood still, as CSV."""
    from deskround.cli.positions_run import Run

    Run(**options).print_stops()


@click.command(cls=PositionCommand)
@_seats_option
@_position_options
def visits(seats: Path, **options: Any) -> None:
    """Print the students near each of the teacher's stops, as CSV."""
    from deskround.cli.positions_run import Run

    Run(**options).print_visits(seats)


@click.command(cls=PositionCommand)
@_seats_option
@click.option("--observations", type=_FILE, required=True, help="A table of [lesson],time,students.")
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    required=True,
    help="Where to write grid.csv, folds.csv and report.html.",
)
@_number("--cut-off", 0.2, "PRECISION", "The precision that the conditional choice must exceed.")
@_position_options
def tune(seats: Path, observations: Path, out: Path, cut_off: float, **options: Any) -> None:
    """Find the settings that agree best with an observer's log."""
    from deskround.cli.positions_run import Run

    Run(**options).tune(seats, observations, out, cut_off)


COMMANDS: list[click.Command] = [stops, visits, tune]
