"""JSON that comes back as it was stored. PostgreSQL sorts an object's keys, whose order we rely on."""

import json
import re
from typing import Any

from django.db.backends.postgresql import operations

ORDER = "\x01order"
# NUL, which PostgreSQL cannot hold, and whatever would pass for our note. A backslash is stepped over.
_ESCAPE = re.compile(r"\\u0000|\\u0001(?=order)|(\\\\)")


class DatabaseOperations(operations.DatabaseOperations):
    def adapt_json_value(self, value: Any, encoder: Any) -> Any:
        text = _ESCAPE.sub(lambda found: found[1] or r"\ufffd", json.dumps(value, cls=encoder))
        return super().adapt_json_value(json.loads(text, object_hook=_noting_order), None)

    def get_db_converters(self, expression: Any) -> list[Any]:
        is_json = expression.output_field.get_internal_type() == "JSONField"
        return [*super().get_db_converters(expression), *[_in_noted_order] * is_json]


def _noting_order(members: dict[str, Any]) -> dict[str, Any]:
    keys = list(members)
    is_kept = keys == sorted(keys, key=lambda key: (len(key.encode()), key.encode()))
    return members if is_kept else {**members, ORDER: keys}


def _in_noted_order(text: Any, *_context: object) -> Any:
    if not (isinstance(text, str) and json.dumps(ORDER) in text):
        return text
    return json.dumps(
        json.loads(
            text, object_hook=lambda members: {key: members[key] for key in members.get(ORDER, members)}
        )
    )
