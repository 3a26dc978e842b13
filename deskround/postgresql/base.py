from django.db.backends.postgresql import base

WRITERS_LOCK = int.from_bytes(b"desk")


class DatabaseWrapper(base.DatabaseWrapper):
    """Transactions take turns, as SQLite's immediate ones do. Readers never wait.

    So what a transaction has checked, such as a child's consent, still holds when it commits.
    """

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
