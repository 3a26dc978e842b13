"""JSON without the NUL character, which PostgreSQL cannot hold."""

import json
import re
from typing import Any

from django.db.backends.postgresql import operations

# An escaped backslash is stepped over.
_NUL = re.compile(r"\\u0000|(\\\\)")


class DatabaseOperations(operations.DatabaseOperations):
    def adapt_json_value(self, value: Any, encoder: Any) -> Any:
        text = _NUL.sub(lambda found: found[1] or r"\ufffd", json.dumps(value, cls=encoder))
        return super().adapt_json_value(json.loads(text), None)
