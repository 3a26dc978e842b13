"""What the key of a mark stands for: a person, or a figure of which something else is known."""

import enum
import uuid


class Key(enum.StrEnum):
    PERSON = "person"
    NAMELESS = "nameless"
    UNKNOWN = "unknown"
    WITHHELD = "withheld"  # a student without consent
    THING = "thing"

    def fresh(self) -> str:
        return f"{self}:{uuid.uuid4().hex}"

    def matches(self, key: str) -> bool:
        return key.startswith(f"{self}:")


def key_of(person_id: int) -> str:
    return f"{Key.PERSON}:{person_id}"


def person_of(key: str) -> int | None:
    return int(key.partition(":")[2]) if Key.PERSON.matches(key) else None
