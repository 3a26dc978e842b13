"""Several students in one cell. A semicolon always parts them, but a comma can stand inside a name."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from analytics.readers.labels import clean_label, label_key
from analytics.readers.numbers import MISSING
from analytics.readers.pupils import SUFFIX, first_name_first

_NOBODY = MISSING - {"na", "nan", "nat"} | {"no focal subject"}  # the first three are also names
_NUMBERED = re.compile(r"[^\W\d]*\d+(?:[,\s]+[^\W\d]*\d+)+")  # "12, 13" and "S1 S2"
_COMMA = re.compile(rf",(?!\s*(?:{SUFFIX.pattern})\s*(?:,|$))", re.IGNORECASE)
_AND = re.compile(r",? (?:and|&) ", re.IGNORECASE)


def read_name_lists(
    cells: Sequence[str], is_student: Callable[[str], bool], *, at_commas: bool
) -> list[tuple[str, ...]]:
    """With `at_commas`, a comma with no space after it always parts them too."""
    separator = re.compile(r"[;；、|\n]" + r"|,(?=\S)" * at_commas)
    parted = {cell: _at_separators(cell.replace("，", ", "), separator) for cell in dict.fromkeys(cells)}
    # A name that stands alone in another row is a student's.
    alone = {label_key(part) for parts in parted.values() for part in parts if len(_pieces(part)) == 1}
    is_listed = cache(lambda text: is_student(text) or is_student(first_name_first(text)))

    def is_known(text: str) -> bool:
        return is_listed(text) or label_key(text) in alone

    def students(parts: list[str]) -> tuple[str, ...]:
        names = [name for part in parts for name in _names_in(part, is_listed, is_known, len(parts) == 1)]
        return tuple({label_key(name): name for name in names if name.casefold() not in _NOBODY}.values())

    lists = {cell: students(parts) for cell, parts in parted.items()}
    return [lists[cell] for cell in cells]


def _at_separators(cell: str, separator: re.Pattern[str]) -> list[str]:
    if _NUMBERED.fullmatch(cell):
        parts = re.split(r"[,\s]+", cell)
    elif cell[:1] + cell[-1:] == "[]":  # a list, as Python and JSON write one
        parts = ["".join(part) for part in re.findall(r"""'([^']*)'|"([^"]*)"|([^\s,][^,]*)""", cell[1:-1])]
    else:
        parts = separator.split(cell)
    return [clean_label(part.strip(' "') if part.count('"') % 2 else part) for part in parts]


def _pieces(text: str) -> list[str]:
    return [clean_label(piece) for each in _AND.split(text) for piece in _COMMA.split(each) if piece.strip()]


def _names_in(
    text: str, is_listed: Callable[[str], bool], is_known: Callable[[str], bool], is_whole_cell: bool
) -> list[str]:
    if is_listed(text):
        return [text]
    pieces = _pieces(text)
    last_first = [", ".join(pieces[at : at + 2]) for at in range(0, len(pieces), 2)]
    for way in (last_first, pieces, re.split(r" ?[/+&] ?", text), text.split()):
        if len(way) > 1 and all(map(is_listed, way)):
            return way
    # Someone is unknown. "Okafor, Ada" is one student, unless Okafor is one too.
    is_list = len(pieces) != 2 or _AND.search(text) or is_known(pieces[0])
    is_list = is_list or (" " in pieces[1] and is_known(pieces[1]))
    return pieces if (is_list and is_whole_cell) or all(map(is_known, pieces)) else [text]
