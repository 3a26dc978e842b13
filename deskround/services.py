"""The settings for the database, the broker and the storage: each embedded, or a server that is named."""

import os
import posixpath
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from classroom.core.storage import AREA_FOLDERS
from deskround.data_folder import DATABASE_FILE

WAIT_FOR_WRITER_SECONDS = 60
# A frozen process must let go before those who wait for it give up.
IDLE_WRITER_SECONDS = 45
SERVER_VARIABLES = ["DESKROUND_DATABASE_URL", "DESKROUND_BROKER_URL", "DESKROUND_S3_BUCKET"]

env = environ.Env()


def ignore_servers() -> None:
    """For whatever makes up its data, and so must never reach a real site's."""
    for name in SERVER_VARIABLES:
        os.environ.pop(name, None)


def database(folder: Path) -> dict[str, Any]:
    if not (url := _url("DESKROUND_DATABASE_URL", "postgresql", "postgres")):
        options = {
            # A transaction that starts as a reader fails at once when it meets another writer.
            "transaction_mode": "IMMEDIATE",
            "timeout": WAIT_FOR_WRITER_SECONDS,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
        }
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": folder / DATABASE_FILE,
            "OPTIONS": options,
        }
    server = env.db_url_config(url, engine="deskround.postgresql")
    session = {
        "lock_timeout": f"{WAIT_FOR_WRITER_SECONDS}s",
        "idle_in_transaction_session_timeout": f"{IDLE_WRITER_SECONDS}s",
        "jit": "off",  # The access rule makes long queries that read few rows.
    }
    options = {
        "connect_timeout": 10,
        "options": " ".join(f"-c {key}={value}" for key, value in session.items()),
    }
    return {**server, "OPTIONS": options | server.get("OPTIONS", {})}


def broker(file: Path) -> tuple[str, dict[str, Any]]:
    """Its URL and its transport's options."""
    if url := _url("DESKROUND_BROKER_URL", "redis", "rediss"):
        # A page that queues a job must not wait for a broker that is down.
        return url, {"socket_connect_timeout": 2, "socket_timeout": 10, "max_retries": 0}
    return f"sqla+sqlite:///{file}", {"connect_args": {"timeout": 30}}


def storages(folder: Path) -> dict[str, dict[str, Any]]:
    if bucket := env.str("DESKROUND_S3_BUCKET", ""):
        backend = "classroom.core.bucket.BucketStorage"
        name, _slash, prefix = bucket.strip("/").partition("/")
        options = {
            "bucket_name": name,
            "endpoint_url": _url("DESKROUND_S3_ENDPOINT", "https", "http") or None,
            "region_name": env.str("DESKROUND_S3_REGION", "") or "us-east-1",
            # Without keys, the library would go asking the network for some.
            "access_key": _needed("DESKROUND_S3_ACCESS_KEY"),
            "secret_key": _needed("DESKROUND_S3_SECRET_KEY"),
        }
        places = {alias: posixpath.join(prefix, each) for alias, each in AREA_FOLDERS.items()}
    else:
        backend, options = "classroom.core.storage.FolderStorage", {}
        places = {alias: str(folder / each) for alias, each in AREA_FOLDERS.items()}
    return {
        "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
        **{
            alias: {"BACKEND": backend, "OPTIONS": {**options, "location": places[alias]}} for alias in places
        },
    }


def _url(name: str, *schemes: str) -> str:
    url = os.environ.get(name, "")
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in schemes and parts.port != 0
    except ValueError:
        is_sound = False
    if url and not is_sound:
        raise ImproperlyConfigured(
            f"{name} must be a URL that begins with {schemes[0]}://. Percent-encode any / ? # or @ in its "
            "password."
        )
    return url


def _needed(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise ImproperlyConfigured(f"DESKROUND_S3_BUCKET needs {name} too.")
    return value
