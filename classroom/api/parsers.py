"""Refuses, before any field sees them, the JSON values that no database or reply could hold."""

import json
import math
import re
from typing import Any

from rest_framework import parsers
from rest_framework.exceptions import ParseError

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_DEEPEST = 20


def check_json(value: Any, depth: int = 0) -> None:
    if depth > _DEEPEST:
        raise _too_deep()
    if isinstance(value, str):
        if found := _UNSTORABLE.search(value):
            raise ParseError(f"Text cannot hold the character {json.dumps(found[0])}.")
    elif isinstance(value, dict | list):
        for each in (*value, *value.values()) if isinstance(value, dict) else value:
            check_json(each, depth + 1)
    # Python reads 1e999 as infinity.
    elif (isinstance(value, float) and not math.isfinite(value)) or (
        isinstance(value, int) and value.bit_length() > 63
    ):
        raise ParseError("Numbers must be finite, and fit in 64 bits.")


class JSONParser(parsers.JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            value = super().parse(*args, **kwargs)
        except RecursionError:
            raise _too_deep() from None
        check_json(value)
        return value


def _too_deep() -> ParseError:
    return ParseError(f"JSON can be nested at most {_DEEPEST} deep.")
