"""Keeps what people wrote out of PostgreSQL's statistics, where no erasure could be sure to reach it.

A table that is emptied keeps its old samples, and any open transaction keeps those that were replaced.
"""

from django.apps import AppConfig
from django.db import connections

from classroom.core.wiping import HOLDS_PEOPLES_DATA

_SAMPLED_CONTENT = f"""
    SELECT relname, attname FROM pg_attribute
    JOIN pg_class ON pg_class.oid = attrelid JOIN pg_type ON pg_type.oid = atttypid
    WHERE {HOLDS_PEOPLES_DATA}
    AND attnum > 0 AND typcategory NOT IN ('B', 'D', 'N') AND attstattarget IS DISTINCT FROM 0
"""


def stop_sampling_content(app_config: AppConfig, using: str, **_: object) -> None:
    """The planner still has truth values, dates, numbers and fixed choices."""
    connection = connections[using]
    if connection.vendor != "postgresql":
        return
    fields = (field for model in app_config.get_models() for field in model._meta.fields)
    choices = {(field.model._meta.db_table, field.column) for field in fields if field.choices}
    with connection.cursor() as cursor:
        cursor.execute(_SAMPLED_CONTENT)
        for place in set(cursor.fetchall()) - choices:
            table, column = map(connection.ops.quote_name, place)
            cursor.execute(f"ALTER TABLE {table} ALTER COLUMN {column} SET STATISTICS 0")
