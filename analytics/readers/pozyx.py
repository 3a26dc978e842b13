"""Pozyx's JSON messages as the rows of a table."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from analytics.errors import InputError

HEADER = ["tagId", "timestamp", "x (mm)", "y (mm)", "z (mm)", "yaw (rad)", "success"]

# Messages come bare, in one list a line, or in one list for the whole file.
_BETWEEN_MESSAGES = re.compile(r"[\s\[\],]*")
_LONGEST_MESSAGE = 1_000_000
_LONGEST_CUT_MESSAGE = 10_000


def rows(file: TextIO, name: str) -> Iterator[tuple[int, list[str]]]:
    """The header, then each message with the line on which it starts."""
    yield 0, HEADER
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    text, line, start, end, is_first = "", 1, 0, 0, True
    while gap := _BETWEEN_MESSAGES.match(text, end):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        if len(text) - start < _LONGEST_MESSAGE and (more := file.read(4 * _LONGEST_MESSAGE)):
            text, start, end = text[start:] + more, 0, 0
            continue
        if start == len(text):
            return
        try:
            message, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            rest = text[start:].strip()
            if (
                not is_first
                and len(rest) < _LONGEST_CUT_MESSAGE
                and "\n" not in rest
                and rest.count("tagId") < 2
            ):
                # The logger was stopped in the middle of its last message.
                yield line, ["", "", "", "", "", "", "false"]
                return
            raise InputError(f"{name}, line {line}: this is not valid JSON. Mend or delete it.") from error
        if not isinstance(message, dict) or "tagId" not in message:
            raise InputError(
                f"{name}, line {line}: this is no Pozyx message, since it has no tagId. "
                "Save other kinds of log as CSV."
            )
        is_first, data = False, message.get("data")
        coordinates = _field(data, "coordinates")
        cells = (
            message["tagId"],
            message.get("timestamp"),
            *(_field(coordinates, axis) for axis in "xyz"),
            _field(_field(data, "orientation"), "yaw"),
            message.get("success"),
        )
        yield line, ["" if cell is None else str(cell) for cell in cells]


def _field(container: Any, key: str) -> Any:
    return container.get(key) if isinstance(container, dict) else None
