"""A table of consent: a row for each person, and a column of yes or no for each scope."""

import datetime
from dataclasses import dataclass

from analytics.errors import InputError
from analytics.readers.options import ReadOptions
from analytics.readers.pupils import (
    IDENTIFIER_HEADINGS,
    LIMIT,
    NAME_HEADINGS,
    PUPIL_HEADINGS,
    Pupil,
    accounted,
    cells,
    read_days,
    read_pupils,
)
from analytics.readers.rows import Accounted
from analytics.readers.tables import FilePath, Layout, read_table

_SCOPES = {
    "recording": ("recording",),
    "identification": ("identification",),
    "posture": ("posture",),
    "platform": ("platform", "platformrecords"),
    "research": ("research",),
}
_LAYOUT = Layout(
    "A table of consent",
    {
        "name": (*NAME_HEADINGS, *sum(IDENTIFIER_HEADINGS.values(), ()), "code"),
        "recording (or another scope)": sum(_SCOPES.values(), ()),
        **PUPIL_HEADINGS,
        **_SCOPES,
        "given_by": ("givenby", "signedby", "guardian", "parent"),
        "given_on": ("givenon", "signedon", "date"),
        "valid_until": ("validuntil", "until", "expires"),
    },
    required=("name", "recording (or another scope)"),
    limit=LIMIT,
)
# Not "x": on a form it is a tick, and in a spreadsheet often a cross.
_ANSWERS = {
    **dict.fromkeys(["yes", "y", "true", "1", "✓", "✔"], True),
    **dict.fromkeys(["no", "n", "false", "0", "✗", "✘"], False),
}


@dataclass(frozen=True)
class ConsentRow:
    pupil: Pupil
    answers: dict[str, bool]  # by scope; an empty cell gives none
    given_by: str
    given_on: datetime.date | None
    valid_until: datetime.date | None


def read_consents(path: FilePath, options: ReadOptions, *, name: str | None = None) -> Accounted[ConsentRow]:
    table = read_table(path, _LAYOUT, name=name, code_page=options.code_page)
    pupils, columns = read_pupils(table), {scope: cells(table, scope) for scope in _SCOPES}
    days = read_days(table, ["given_on", "valid_until"], options)
    rows = []
    for index, (pupil, *details) in enumerate(zip(pupils, cells(table, "given_by"), *days, strict=True)):
        answers = {scope: own[index].casefold() for scope, own in columns.items() if own[index]}
        for scope, answer in answers.items():
            if answer not in _ANSWERS:
                raise InputError(f"{table.place(scope, index)}. Write yes or no, or leave it empty.")
            if pupil is None:
                raise InputError(f"{table.place('name', index)}. Say whose answers these are.")
        if pupil:
            rows.append(
                ConsentRow(pupil, {scope: _ANSWERS[each] for scope, each in answers.items()}, *details)
            )
    return accounted(table, pupils, rows)
