"""Tells the faults that pass from those of a file or of the code."""

import errno

from botocore import exceptions as bucket
from django import db


def is_outage(error: BaseException | None) -> bool:
    """The database or the storage is out of reach."""
    if isinstance(error, bucket.ClientError):
        return error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0) >= 500
    of_database = (db.OperationalError, db.InterfaceError, db.InternalError)
    return isinstance(error, (*of_database, ConnectionError, bucket.ConnectionError, bucket.HTTPClientError))


def is_disk_full(error: BaseException | None) -> bool:
    if isinstance(error, db.OperationalError):
        cause = error.__cause__
        return (
            getattr(cause, "sqlite_errorname", "") == "SQLITE_FULL"
            or getattr(cause, "sqlstate", "") == "53100"
        )
    if isinstance(error, bucket.ClientError):
        return error.response.get("ResponseMetadata", {}).get("HTTPStatusCode") == 507
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
