"""Gets deleted rows out of the database's own files, where they outlast their deletion."""

from collections.abc import Hashable
from functools import lru_cache

from django.db import OperationalError, connection

# A table cannot be read while it is rewritten, which takes about a second at this size.
MOST_REWRITTEN_BYTES = 100 * 10**6
HOLDS_PEOPLES_DATA = (
    "relkind = 'r' AND pg_table_is_visible(pg_class.oid) AND relname ~ '^(classroom_|django_session$)'"
)
_TABLES = f"SELECT oid::regclass::text, pg_total_relation_size(oid) FROM pg_class WHERE {HOLDS_PEOPLES_DATA}"


def wipe_free_space(occasion: Hashable) -> bool:
    """False if a reader, such as a backup, is in the way. Then ask again, with the same `occasion`."""
    if connection.vendor == "postgresql":
        return _has_outlived_readers(_transaction_after(occasion)) and _rewrite_tables()
    if not empty_database_log():
        return False  # Each rewrite would add the whole database to the log.
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")  # `secure_delete` misses the gaps in its pages.
    return empty_database_log()


def empty_database_log() -> bool:
    """SQLite's write-ahead log holds deleted rows. PostgreSQL's is beyond our reach."""
    if connection.vendor != "sqlite":
        return True
    with connection.cursor() as cursor:
        # Writers wait while this waits for readers, so it must not wait long.
        [patience] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout=1000")
        try:
            is_busy, *_pages = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout={patience}")
    return not is_busy


@lru_cache(maxsize=2)  # An erasure and a later log can wait at once.
def _transaction_after(occasion: Hashable) -> str:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_current_xact_id()::text")
        return cursor.fetchone()[0]


def _has_outlived_readers(transaction_id: str) -> bool:
    """A rewrite keeps every deleted row that an older transaction could still see."""
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT pg_snapshot_xmin(pg_current_snapshot()) > %(id)s::xid8 AND NOT EXISTS (
                SELECT FROM pg_stat_activity
                WHERE datname = current_database() AND age(backend_xmin) >= age(%(id)s::xid8::xid)
            )""",
            {"id": transaction_id},
        )
        return cursor.fetchone()[0]


def _rewrite_tables() -> bool:
    with connection.cursor() as cursor:
        cursor.execute(_TABLES)
        tables = cursor.fetchall()
        # Readers queue behind a rewrite that is itself waiting.
        cursor.execute("SET lock_timeout = '500ms'")
        try:
            for table, size in tables:
                cursor.execute(f"VACUUM (FULL {size <= MOST_REWRITTEN_BYTES}, ANALYZE) {table}")
            cursor.execute("VACUUM FULL pg_statistic")  # It holds samples of numbers and dates.
        except OperationalError as error:
            if getattr(error.__cause__, "sqlstate", "") != "55P03":
                raise
            return False
        finally:
            cursor.execute("RESET lock_timeout")
    return True
