"""Every table as JSON lines in a zip. They are read and written with the models of their own version."""

import base64
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.loader import MigrationLoader

APP = "classroom"
BATCH = 200
# These are about processes and files of the place that was backed up.
LEFT_OUT = {"Worker", "DoomedFile", "Submission"}


def applied_migration() -> str | None:
    return max(
        (name for app, name in MigrationLoader(connection).applied_migrations if app == APP), default=None
    )


def models_at(migration: str) -> Apps | None:
    """None for a migration of a later version."""
    loader = MigrationLoader(None)
    return loader.project_state((APP, migration)).apps if (APP, migration) in loader.graph.nodes else None


@contextmanager
def snapshot() -> Iterator[None]:
    """Queries in it see one moment. Not `atomic`, which would keep every writer waiting."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("BEGIN DEFERRED")
        else:
            cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump(apps: Apps, path: Path) -> int:
    count = 0
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for model in _tables(apps):
            columns = [field.attname for field in model._meta.concrete_fields]
            with archive.open(f"{model._meta.db_table}.jsonl", "w", force_zip64=True) as lines:
                lines.write(_line({"columns": columns, "last_id": _last_id(model) or 0}))
                for row in model._base_manager.order_by("pk").values_list(*columns).iterator(BATCH):
                    lines.write(_line(row))
                    count += 1
    return count


@transaction.atomic
def load(apps: Apps, path: Path) -> dict[str, int]:
    """Into empty tables. It returns the last id that each model had given out."""
    last_ids = {}
    with zipfile.ZipFile(path) as archive:
        for model in _tables(apps):
            with archive.open(f"{model._meta.db_table}.jsonl") as lines:
                head = json.loads(lines.readline())
                fields: list[Any] = [model._meta.get_field(name) for name in head["columns"]]
                for field in fields:
                    field.auto_now_add = field.auto_now = False
                rows = (
                    model(
                        **{
                            field.attname: field.to_python(each)
                            for field, each in zip(fields, row, strict=True)
                        }
                    )
                    for row in map(json.loads, lines)
                )
                while batch := list(islice(rows, BATCH)):
                    model._base_manager.bulk_create(batch)
            if head["last_id"]:
                _count_on_from(model, head["last_id"])
                last_ids[model.__name__] = head["last_id"]
    return last_ids


def empty_tables() -> None:
    """Those of any version. Django's `flush` would pass over one that has since been renamed."""
    known = connection.introspection.django_table_names(only_existing=True)
    tables = [
        name for name in connection.introspection.table_names() if name in known or name.startswith(f"{APP}_")
    ]
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables, reset_sequences=True))


def _tables(apps: Apps) -> list[type[models.Model]]:
    every = apps.get_app_config(APP).get_models(include_auto_created=True)
    return [model for model in every if model.__name__ not in LEFT_OUT]


def _line(value: object) -> bytes:
    def text(cell: object) -> str:
        return base64.b64encode(cell).decode() if isinstance(cell, bytes | memoryview) else str(cell)

    return json.dumps(value, default=text).encode() + b"\n"


def _last_id(model: type[models.Model]) -> int | None:
    """The audit and pseudonyms go by id, so that of a deleted row must never be given again."""
    if not isinstance(model._meta.pk, models.AutoField):
        return None
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        else:
            cursor.execute(
                "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))", [model._meta.db_table]
            )
        return cursor.fetchone()[0]


def _count_on_from(model: type[models.Model], last_id: int) -> None:
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last_id])
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last_id])
