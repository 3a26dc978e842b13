"""What the commands share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from analytics.errors import InputError
from deskround.data_folder import DATABASE_FILE, SITE_FOLDER

FOLDER = click.Path(file_okay=False, path_type=Path)
EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

data_option = click.option(
    "--data",
    type=FOLDER,
    default=SITE_FOLDER,
    envvar="DESKROUND_DATA",
    show_default=True,
    help="Holds all the site's data that is not on a server.",
)


def open_site(data: Path) -> None:
    from deskround.opening import use_folder

    if not (os.environ.get("DESKROUND_DATABASE_URL") or (data.expanduser() / DATABASE_FILE).exists()):
        raise InputError(f"{data} holds no site. Give the folder that `serve` uses with --data.")
    use_folder(data)


@contextmanager
def explaining_servers() -> Iterator[None]:
    """Also a decorator."""
    from botocore.exceptions import ClientError

    from classroom.core.faults import is_outage

    try:
        yield
    except Exception as error:
        if not (is_outage(error) or isinstance(error, ClientError)):
            raise
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"The database or the storage cannot be used: {cause}\n`deskround doctor` says how to mend it."
        ) from None
