"""Normalises and matches labels: the names or ids of lessons, people and tags."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from analytics.errors import InputError
from analytics.readers.tables import Table

Codes = NDArray[np.int32]

MAX_LABELS = 100_000

LESSON_HEADINGS = {
    "lesson": ("lesson", "lessonid", "lessonname", "session", "sessionid"),
    "day": ("dayid", "day"),
    "period": ("periodid", "period"),
}
# How exports stop a spreadsheet from taking an id for a number. A name may start with an apostrophe too.
_KEPT_AS_TEXT = re.compile(r"""="([^"]*)"|['‘’](?=\S*\d)([^\s']+)'?""")
# What a failed formula or a data frame leaves in place of a label. Nan and Null are names.
NO_LABEL = re.compile(r"#(?:N/A|[A-Z/0]+[!?])|[nN]/[aA]|NaN|nan|<NA>")


def clean_label(text: str) -> str:
    """Undo what spreadsheets and data frames do to labels: 12.0 and '12 are 12; a date has no midnight."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    if kept_as_text := _KEPT_AS_TEXT.fullmatch(text):
        text = kept_as_text[1] or kept_as_text[2] or ""
    match = re.fullmatch(r"(\d+)\.0+|(\d{4}-\d\d-\d\d) 00:00:00", text)
    return (match[1] or match[2]) if match else text


def label_key(label: str) -> str:
    """Equal for spellings of one label: any letter case, 07 and 7, or a tag in hex and in decimal."""
    key = unicodedata.normalize("NFKC", clean_label(label)).casefold().replace("’", "'")
    key = key.rstrip(".") or key
    if re.fullmatch(r"0x[0-9a-f]{1,16}", key):
        return str(int(key, 16))
    return (key.lstrip("0") or "0") if key.isdecimal() else key


def listed(labels: Iterable[str]) -> str:
    """The first few different labels, for a message."""
    different = [label or "no name" for label in dict.fromkeys(labels)]
    more = f" and {len(different) - 10} more" if len(different) > 10 else ""
    return ", ".join(different[:10]) + more or "none"


def read_label_codes(table: Table, role: str) -> tuple[Codes, list[str]]:
    """Each row's index into a list of labels, spelt as they first appear. No column gives ""."""
    if role not in table:
        return np.zeros(len(table), np.int32), [""]
    labels: list[str] = []
    by_key: dict[str, int] = {}
    by_cell: dict[str, int] = {}

    def register(cell: str) -> int:
        label = "" if NO_LABEL.fullmatch(cell) else cell
        code = by_cell[cell] = by_key.setdefault(label_key(label), len(labels))
        if code == MAX_LABELS:
            raise InputError(
                f"{table.name}: {table.columns[role].heading} has over {MAX_LABELS:,} different values, "
                f"which is the limit. If the column does not name the {role}, rename or delete it."
            )
        if code == len(labels):
            labels.append(clean_label(label))
        return code

    codes = (by_cell[cell] if cell in by_cell else register(cell) for cell in table.columns[role])
    return np.fromiter(codes, np.int32, len(table)), labels


def read_label_list(table: Table, role: str) -> list[str]:
    codes, labels = read_label_codes(table, role)
    return [labels[code] for code in codes]


def rows_by_code(codes: Codes) -> list[Codes]:
    """The rows that share each code, in the file's order."""
    order = np.argsort(codes, kind="stable").astype(np.int32)
    return [rows for rows in np.split(order, np.cumsum(np.bincount(codes))) if len(rows)]


def read_lessons(table: Table) -> tuple[Codes, list[str]]:
    """Shou et al. name a lesson by its day and its class period."""
    if "lesson" in table or not ("day" in table and "period" in table):
        return read_label_codes(table, next((role for role in LESSON_HEADINGS if role in table), "lesson"))
    codes, pairs = combine(read_label_codes(table, "day"), read_label_codes(table, "period"))
    return codes, [f"day {label_key(day)} period {label_key(period)}" for day, period in pairs]


def read_periods(table: Table, lesson_of: Codes, lessons: list[str]) -> dict[str, str]:
    """The class period of each lesson, where the table has such a column."""
    if "period" not in table:
        return {}
    _codes, pairs = combine((lesson_of, lessons), read_label_codes(table, "period"))
    return {lesson: f"period {label_key(period)}" for lesson, period in pairs}


def combine(
    first: tuple[Codes, list[str]], second: tuple[Codes, list[str]]
) -> tuple[Codes, list[tuple[str, str]]]:
    """Each row's index into the list of those pairs of labels that occur."""
    (first_codes, first_labels), (second_codes, second_labels) = first, second
    base = len(second_labels)
    numbers = first_codes * np.int64(base)
    numbers += second_codes
    present = np.unique(numbers)
    pairs = [(first_labels[number // base], second_labels[number % base]) for number in present]
    return np.searchsorted(present, numbers).astype(np.int32), pairs
