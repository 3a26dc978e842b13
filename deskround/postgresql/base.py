from contextlib import suppress
from typing import Any

from django.db.backends.postgresql import base
from psycopg import OperationalError
from psycopg.types.string import StrDumperUnknown
from psycopg_pool import ConnectionPool

from deskround.postgresql.operations import DatabaseOperations

WRITERS_LOCK = int.from_bytes(b"desk")


class TextWithoutNul(StrDumperUnknown):
    """PostgreSQL cannot hold that character, which a file or a SQLite site can."""

    def dump(self, obj: str) -> Any:
        return super().dump(obj.replace("\0", "\ufffd"))


def _answers(connection: Any) -> bool:
    with suppress(OperationalError):
        # It may have been handed back out of autocommit, where any plain query would begin a transaction.
        ConnectionPool.check_connection(connection)
        return True
    return False


class DatabaseWrapper(base.DatabaseWrapper):
    """Transactions take turns, as SQLite's immediate ones do. Readers never wait.

    So what a transaction has checked, such as a child's consent, still holds when it commits.
    """

    ops_class = DatabaseOperations
    # SQLite ignores a column's length, and whatever it holds must fit here.
    data_types = {**base.DatabaseWrapper.data_types, "CharField": "varchar", "FileField": "varchar"}

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        if self.pool and not _answers(connection):
            # After a restart all of them are dead, and the pool's own check would wait longer for each.
            self.pool.putconn(connection)
            self.pool.check()
            connection = super().get_new_connection(conn_params)
        connection.adapters.register_dumper(str, TextWithoutNul)
        return connection

    def set_autocommit(
        self, autocommit: bool, force_begin_transaction_with_broken_autocommit: bool = False
    ) -> None:
        super().set_autocommit(autocommit)
        if not autocommit:
            try:
                with self.cursor() as cursor:
                    cursor.execute("SELECT pg_advisory_xact_lock(%s)", [WRITERS_LOCK])
            except BaseException:
                self.close()  # Django does not know yet that a transaction has begun.
                raise
