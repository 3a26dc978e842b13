"""What the site holds, and what it gives out."""

import csv
import io
import re
import tempfile
import warnings
import zipfile
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.db import connection

from classroom.core.storage import AREA_FOLDERS, area, copy_out, is_remote
from classroom.models.erasure import Erasure
from classroom.privacy.erasure.services import files_left, finish_erasures, jobs_left, wipes_ready
from tests.live.server import wait_for
from tests.site.school import run_jobs
from tests.stack.servers import table_files

NOTE_OF_ERASURE = re.compile(r"[0-9a-f-]{36}-\d{8}T\d{12}\.json")


def settle():
    """What the workers and the housekeeping would do. It needs a test that really commits."""
    for _round in range(2):
        run_jobs()
        finish_erasures()
    # On PostgreSQL, an erasure's last step waits for the other test process's transaction.
    if connection.vendor == "postgresql":
        wait_for(lambda: finish_erasures() or not _at_their_last_step(), "the erasures")
        run_jobs()


def _at_their_last_step():
    return wipes_ready().exists() or any(
        not (files_left(each) or jobs_left(each)) for each in Erasure.objects.running()
    )


def stored_files():
    """With a bucket, copies of what is in it too."""
    copies = Path(tempfile.mkdtemp(dir=settings.DATA_FOLDER.parent))
    for alias in AREA_FOLDERS if is_remote() else ():
        for name in area(alias).names():
            (copies / name).parent.mkdir(parents=True, exist_ok=True)
            copy_out(area(alias).seekable(name), copies / name)
    every = [*settings.DATA_FOLDER.rglob("*"), *copies.rglob("*")]
    return [path for path in every if path.is_file() and not NOTE_OF_ERASURE.fullmatch(path.name)]


def every_byte():
    notes = [area("erasures").open(name).read() for name in area("erasures").names()]
    return b"".join([database_bytes(), *notes, *(path.read_bytes() for path in stored_files())])


def database_bytes():
    if connection.vendor == "sqlite":
        return connection.connection.serialize()
    # PostgreSQL compresses and splits long values, so its rows are read as well as its files.
    models = apps.get_app_config("classroom").get_models()
    cells = [cell for model in models for row in model._base_manager.values_list() for cell in row]
    with connection.cursor() as cursor:
        cells += table_files(cursor).values()
    return b"".join(cell if isinstance(cell, bytes) else str(cell).encode() for cell in cells)


def unzipped(response):
    assert response.status_code == 200
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(io.BytesIO(b"".join(response))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def table(files, name):
    return list(csv.DictReader(io.StringIO(files[f"{name}.csv"].decode("utf-8-sig"))))
