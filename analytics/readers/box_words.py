"""What labellers call a person, a role and a skin tone."""

import re

from analytics.readers.labels import clean_label

HEADINGS = {
    "person": ("name", "person", "identity", "personid", "studentid", "personname", "studentname", "id"),
    "role": ("role",),
    "skin_tone": (
        "skintone",
        "fitzpatrick",
        "fitzpatrickscale",
        "skintype",
        "skincolor",
        "skincolour",
        "skin",
    ),
}
LONGEST = 200
_ANYONE = {"person", "people", "human", "pedestrian", "static person", "person on vehicle"}
_ROLES = {"student", "pupil", "child", "teacher", "adult", "assistant", "aide", "teaching assistant"}
_BLANKS = {"__undefined__", "undefined", "unknown", "unlabeled", "unlabelled", "none", "n/a", "?", "-", "-1"}
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5", "vi": "6"}


def cleaned(text: str) -> str:
    """Empty for what a form holds when nobody filled it in."""
    text = clean_label(text)[:LONGEST]
    return "" if text.casefold() in _BLANKS else text


def tone_of(text: str) -> str:
    """“Type III” and 3.0 are both 3."""
    tone = re.sub(r"^(fitzpatrick|type|[\s_-])+", "", cleaned(text).casefold())
    return _ROMAN.get(tone, tone)


def role_of(kind: str) -> str:
    """The role that a box's class gives, if any."""
    return _word(kind) if _word(kind) in _ROLES else ""


def things_among(kinds: set[str]) -> set[str]:
    """Beside classes such as person or teacher, those of desks and boards. Alone, any class is of people."""
    things = {kind for kind in kinds if not ({_word(kind), *_word(kind).split()} & (_ANYONE | _ROLES))}
    return set() if things == kinds else things


def _word(kind: str) -> str:
    return kind.strip().casefold().replace("_", " ").removesuffix("s")
