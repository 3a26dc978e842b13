"""An exception's text can quote a file or a row, and with it a pupil's name. So the log leaves it out."""

import logging
import os
import traceback
from typing import Any

from classroom.core.faults import is_outage


class NamelessFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # Another handler may have written it out in full.
        if record.exc_info and record.name.partition(".")[0] in ("celery", "asyncio", "kombu"):
            record = logging.makeLogRecord({**vars(record), "msg": "An error was not handled", "args": ()})
        return super().format(record)

    def formatException(self, exc_info: Any) -> str:
        chain, error = list[BaseException](), exc_info[1]
        while error is not None and error not in chain:
            chain.append(error)
            error = error.__cause__ or error.__context__
        return "\nwhich led to\n".join(map(_described, reversed(chain)))


def _described(error: BaseException) -> str:
    reason = ""
    if isinstance(error, OSError) and error.errno and error.errno > 0:
        reason = f": {os.strerror(error.errno)}"
    elif is_outage(error):
        reason = f": {str(error).partition(chr(10))[0]}"
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"Traceback:\n{frames}{type(error).__name__}{reason}"
