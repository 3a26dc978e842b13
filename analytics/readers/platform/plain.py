"""Deskround's own table: a row for each record, from any platform or from paper."""

import re
from functools import cache

from analytics.errors import InputError
from analytics.participation.records import Activity
from analytics.readers.labels import label_key
from analytics.readers.options import ReadOptions
from analytics.readers.platform import values
from analytics.readers.platform.entries import Account, Entry, PlatformFile
from analytics.readers.platform.grid import Grid
from analytics.readers.platform.moments import read_moments
from analytics.readers.tables import Table

_ACTIVITIES = {
    Activity.ATTENDANCE: ("attendance", "register"),
    Activity.SEATWORK: ("seatwork", "classwork", "exercise"),
    Activity.TEST: ("test", "inclasstest", "quiz"),
    Activity.WITH_STUDENTS: (
        "withstudents",
        "withotherstudents",
        "studenttostudent",
        "studentstudent",
        "peer",
    ),
    Activity.WITH_TEACHER: ("withteacher", "withtheteacher", "teachertostudent", "teacherstudent"),
}
_BY_WORD = {word: activity for activity, words in _ACTIVITIES.items() for word in words}
_TIME_ALONE = re.compile(r"\d\d?[:.]\d\d([:.]\d\d([.,]\d+)?)?\s*([ap]\.?m\.?)?", re.IGNORECASE)
_CLOCK_OF_DATE = re.compile(r"[\sT]00:00(:00)?$")


def read_plain(grid: Grid, options: ReadOptions) -> PlatformFile:
    table = grid.table
    if "time" not in table:
        grid.require("a table of records", date="date")
    dates, times = grid.cells("date"), grid.cells("time")
    texts = [
        f"{_CLOCK_OF_DATE.sub('', date)} {time}" if _TIME_ALONE.fullmatch(time) else time or date
        for date, time in zip(dates, times, strict=True)
    ]

    def place(index: int) -> str:
        has_date = dates[index] and (not times[index] or _TIME_ALONE.fullmatch(times[index]))
        return table.place("date" if has_date else "time", index)

    file = PlatformFile("table")
    widened = cache(_with_label)
    said = [list(table.columns[role]) if role in table else None for role in ("value", "mark")]
    for index, (account, moment, word, item, out_of) in enumerate(
        zip(
            grid.accounts(),
            read_moments(texts, options, place, zones=grid.cells("zone")),
            *map(grid.cells, ("activity", "item", "out_of")),
            strict=True,
        )
    ):
        if not account or not moment:
            file.skipped["no_time" if account else "no_person"] += 1
            continue
        activity = _BY_WORD.get(re.sub(r"[\W_]|interaction", "", word.casefold()))
        if not activity:
            raise InputError(
                f"{table.place('activity', index)}. Write attendance, seatwork, test, with students or "
                "with teacher."
            )
        value, mark = (column and column[index] for column in said)
        took_part, share = _read(table, index, activity, value or "", mark or "", out_of)
        occasion = moment.occasion()
        is_event = occasion.time is not None and activity != Activity.ATTENDANCE
        if is_event and not value and mark and mark[0].isdigit():
            took_part = 1.0  # an attempt, whatever it scored
        file.assumes_zone |= occasion.time is not None and moment.assumes_zone
        identity = f"{occasion.identity} {activity} {label_key(item)}"
        entry = Entry(table.row_numbers[index], widened(account), identity, activity, item, took_part, share)
        file.entries.append(
            entry._replace(time=moment.time) if is_event else entry._replace(occasion=occasion)
        )
    return file


def _with_label(account: Account) -> Account:
    """A teacher's own table may put a code under id, and an id under student."""
    label = dict(account.ids).get("number")
    if re.fullmatch(r"\S*[\d@]\S*", account.name):
        return Account("", (*account.ids, ("label", label_key(account.name))))
    return Account(account.name, (*account.ids, ("label", label))) if label else account


def _read(table: Table, index: int, activity: Activity, value: str, mark: str, out_of: str) -> values.Value:
    """Without either column, a row says that they took part."""
    if "value" not in table and "mark" not in table:
        return 1.0, None
    role, full = "out_of", values.number(out_of)
    try:
        if out_of and full is None:
            raise ValueError(out_of)
        role = "mark"
        marked, share = values.read_value(mark, full)
        role = "value"
        if activity == Activity.ATTENDANCE:
            took_part, own_share = values.read_status(value), None
        else:
            took_part, own_share = values.read_value(value, None if "mark" in table else full)
    except ValueError:
        words = "a number" if role == "out_of" else "yes, no, late, excused, or a mark like 7, 7/10 or 70%"
        raise InputError(f"{table.place(role, index)}. Write {words}, or leave it empty.") from None
    if not value or (took_part is None and value.casefold() not in ("e", "ex", "excused", "exempt")):
        return marked, share
    return took_part, own_share if share is None else share
