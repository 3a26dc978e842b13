"""What a cell says of taking part. None is missing, which is never the same as zero."""

import re
import unicodedata

from analytics.participation.records import Activity
from analytics.readers.numbers import MISSING

LATE = 0.5
NOTHING_SAID = MISSING | {"ex", "excused", "exempt", "←", "→"}

_WORDS = {
    **dict.fromkeys(["yes", "y", "true", "present", "done", "complete", "completed", "✓"], 1.0),
    **dict.fromkeys(["no", "n", "false", "absent", "incomplete", "missing", "not submitted"], 0.0),
    **dict.fromkeys(["late", "tardy"], LATE),
}
_REGISTER_LETTERS = {"p": 1.0, "l": LATE, "a": 0.0, "e": None}
_NUMBER = r"([+-]?(?:\d{1,9}(?:[.,]\d{1,20})?|[.,]\d{1,20})(?:e[+-]?\d\d?)?)"
_MARK = re.compile(rf"{_NUMBER}\s*(?:(%)|/\s*{_NUMBER})?")
_THOUSANDS_MARK = re.compile(r"(?<=\d)[ ,.'](?=\d{3}[.,]\d)")
_MOODLE_STATUS = re.compile(rf"(\w+)\s*\({_NUMBER}\s*/\s*{_NUMBER}\)")
_TITLE_WORDS = {
    Activity.WITH_TEACHER: r"feedback|comments?|conference",
    Activity.TEST: r"quiz(zes)?|tests?|exams?|exit tickets?",
    Activity.WITH_STUDENTS: r"forum|discussions?|peer|workshop|chat",
}

Value = tuple[float | None, float | None]  # took part, and the share of full marks


def number(text: str) -> float | None:
    match = _MARK.fullmatch(_THOUSANDS_MARK.sub("", _plain(text)))
    return _float(match[1]) if match and not (match[2] or match[3]) else None


def share(points: float, full: float | None) -> float | None:
    return round(min(max(points / full, 0), 1), 6) if full and full > 0 else None


def read_value(cell: str, full: float | None = None) -> Value:
    """A mark such as 7, 7/10 or 70%, or a word. Raises ValueError for anything else."""
    text = _plain(cell)
    if text in NOTHING_SAID:
        return None, None
    if text in _WORDS:
        return _WORDS[text], None
    if not (match := _MARK.fullmatch(_THOUSANDS_MARK.sub("", text))):
        raise ValueError(cell)
    points, full = _float(match[1]), 100 if match[2] else _float(match[3]) if match[3] else full
    if points == full == 0:  # all that there was to get, whether or not they did anything
        return None, None
    return float(points != 0), share(points, full)


def read_status(cell: str) -> float | None:
    """Attendance. Moodle's letters differ by language, so its points decide where they can."""
    text = _plain(cell)
    if match := _MOODLE_STATUS.fullmatch(text):
        points, full = _float(match[2]), _float(match[3])
        if match[1] in ("p", "e", "l") or (match[1] == "a" and not points):
            return _REGISTER_LETTERS[match[1]]
        if 0 < points < full or not full:
            raise ValueError(cell)
        return float(points > 0)
    if text in _REGISTER_LETTERS:
        return _REGISTER_LETTERS[text]
    if re.match(r"(user )?enrol", text):  # Moodle's "User enrolment starts …" and its like
        return None
    if number(text) == LATE:
        return LATE
    return read_value(cell)[0]


def is_moodle_status(cell: str) -> bool:
    return bool(_MOODLE_STATUS.fullmatch(cell))


def suggest_activity(title: str) -> Activity:
    for activity, words in _TITLE_WORDS.items():
        if re.search(rf"(?<![a-z])({words})(?![a-z])", title.casefold()):
            return activity
    return Activity.SEATWORK


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).casefold().replace("−", "-")


def _float(text: str) -> float:
    return float(text.replace(",", "."))
