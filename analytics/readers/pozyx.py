"""Pozyx's JSON messages as the rows of a table."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TextIO

from analytics.errors import InputError

HEADER = ["tagId", "timestamp", "x (mm)", "y (mm)", "z (mm)", "yaw (rad)", "success"]

# Messages come bare, in one list a line, or in one list for the whole file.
_BETWEEN_MESSAGES = re.compile(r"[\s\[\],]*")
_LONGEST_MESSAGE = 10_000


def rows(open_text: Callable[[], TextIO], name: str) -> Iterator[tuple[int, list[str]]]:
    """The header, then each message with the line on which it starts."""
    yield 0, HEADER
    with open_text() as file:
        text = file.read()
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_MESSAGES.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            message, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            if end and len(text) - start < _LONGEST_MESSAGE and "\n" not in text[start:].strip():
                # The logger was stopped in the middle of its last message.
                yield line, ["", "", "", "", "", "", "false"]
                return
            raise InputError(f"{name}, line {line}: this is not valid JSON. Mend or delete it.") from error
        if not isinstance(message, dict) or "tagId" not in message:
            raise InputError(
                f"{name}, line {line}: this is no Pozyx message, since it has no tagId. "
                "Save other kinds of log as CSV."
            )
        coordinates = _field(_field(message, "data"), "coordinates")
        cells = (
            message["tagId"],
            message.get("timestamp"),
            *(_field(coordinates, axis) for axis in "xyz"),
            _field(_field(_field(message, "data"), "orientation"), "yaw"),
            message.get("success"),
        )
        yield line, ["" if cell is None else str(cell) for cell in cells]


def _field(container: Any, key: str) -> Any:
    return container.get(key) if isinstance(container, dict) else None
