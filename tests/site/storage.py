"""What the site holds, and what it gives out."""

import csv
import io
import warnings
import zipfile

from django.conf import settings
from django.db import connection

from classroom.erasure.services import finish_erasures
from tests.site.school import run_jobs


def settle():
    """What the workers and the housekeeping would do. It needs a test that really commits."""
    for _round in range(2):
        run_jobs()
        finish_erasures()


def stored_files():
    return [path for path in settings.MEDIA_ROOT.parent.rglob("*") if path.is_file()]


def every_byte():
    return connection.connection.serialize() + b"".join(path.read_bytes() for path in stored_files())


def unzipped(response):
    assert response.status_code == 200
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(io.BytesIO(b"".join(response))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def table(files, name):
    return list(csv.DictReader(io.StringIO(files[f"{name}.csv"].decode("utf-8-sig"))))
