"""Points Django at a data folder. Nothing that needs its settings may be imported before."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock, Timeout

from analytics.errors import InputError
from deskround import data_folder


def use_folder(folder: Path) -> None:
    # Children's data is for this account alone, even in a folder that others can open.
    os.umask(0o077)
    try:
        os.environ["DESKROUND_DATA"] = str(data_folder.prepare(folder))
    except OSError as error:
        raise InputError(f"{folder} cannot hold the site's data: {error.strerror}.") from None
    os.environ["DJANGO_SETTINGS_MODULE"] = "deskround.settings"
    try:
        django.setup()
    except (ImproperlyConfigured, ValueError) as error:
        raise InputError(f"A setting is wrong: {error}") from None


@contextmanager
def sole_use() -> Iterator[None]:
    folder = settings.DATA_FOLDER
    try:
        held = FileLock(folder / "server.lock").acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Deskround is already serving {folder}. Stop that one, or choose another --data."
        ) from None
    with held:
        yield
