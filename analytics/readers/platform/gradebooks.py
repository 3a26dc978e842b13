"""Tables with a row for each student: Canvas's and Moodle's gradebooks, and registers."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from analytics.errors import InputError
from analytics.participation.records import Activity
from analytics.readers.labels import label_key
from analytics.readers.options import ReadOptions
from analytics.readers.platform import values
from analytics.readers.platform.entries import Account, Entry, Occasion, Platform, PlatformFile
from analytics.readers.platform.grid import Grid
from analytics.readers.platform.moments import read_moments
from analytics.readers.tables import Column, shortened

_CANVAS_ASSIGNMENT = re.compile(r"(.*\S)\s*\((\d+)\)", re.DOTALL)
_MOODLE_DISPLAY = re.compile(r"(.*\S)\s*\((percentage|real|letter|feedback)\)", re.IGNORECASE | re.DOTALL)
_MOODLE_ITEM = re.compile(r"(assignment|quiz|forum|lesson|workshop|h5p|feedback)\s*:", re.IGNORECASE)
_DISPLAYS_BY_DETAIL = ["percentage", "real", "", "letter"]
# Sums over a term, and facts about the student.
_NO_WORK = re.compile(
    r"(^|\s)(total|(current|final) (score|points|grade))$|read only|^(roll call )?attendance\b|^override "
    r"|^(last downloaded|institution$|department$|groups?$|notes$|suspended)"
    r"|^(integration id|root account|sis )",
    re.IGNORECASE,
)
_CANVAS_SUM = re.compile(r"(current|final) (score|points|grade)$", re.IGNORECASE)
_DATED = re.compile(
    r"(?:[a-z]{3,9}[.,]? )??"
    r"(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?[ -][a-z]{3,9}\.?[ -]\d{2,4}|[a-z]{3,9}\.? \d\d?,? \d{4})"
    r"([ ,t]+\d\d?[:.]\d\d(?::\d\d)?(?: ?[ap]m\b)?)?(?: .*)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Item:
    identity: str
    title: str
    column: Column
    is_feedback: bool = False
    full_marks: float | None = None


def is_moodle_gradebook(grid: Grid) -> bool:
    return any(
        _MOODLE_DISPLAY.fullmatch(heading) or _MOODLE_ITEM.match(heading) or heading.lower() == "course total"
        for heading in (column.heading for column in grid.others)
    )


def dated_columns(grid: Grid) -> list[tuple[Column, str]]:
    """Each with its date and time. Moodle's headings are like "7 Sep 2026 9.00AM All students"."""
    matches = [(column, _DATED.fullmatch(" ".join(column.heading.split()))) for column in grid.others]
    return [(column, match[1] + (match[2] or "")) for column, match in matches if match]


def read_canvas(grid: Grid) -> PlatformFile:
    names = [label_key(cell) for cell in grid.cells("whole_name" if "whole_name" in grid.table else "last")]
    points_row = names.index("points possible") if "points possible" in names else None
    numbered = {id(each): _CANVAS_ASSIGNMENT.fullmatch(each.heading) for each in grid.others}
    has_numbers = any(match and not _CANVAS_SUM.search(match[1]) for match in numbered.values())
    items = []
    for column in grid.others:
        match = numbered[id(column)]
        title = match[1] if match else column.heading
        is_work = "roll call attendance" not in title.lower() if match else not _NO_WORK.search(title)
        points = "" if points_row is None else list(column)[points_row]
        full = values.number(points)
        is_sum = "read only" in points.casefold() or (full is None and _CANVAS_SUM.search(title))
        if is_work and not is_sum and (match or not has_numbers):
            items.append(_Item(match[2] if match else label_key(title), title, column, full_marks=full))
    return _gradebook("canvas", grid, items)


def read_moodle_gradebook(grid: Grid) -> PlatformFile:
    """An item may be exported as points, a percentage and a letter. The most telling of them is read."""
    best: dict[str, tuple[int, _Item]] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for column in grid.others:
        match = _MOODLE_DISPLAY.fullmatch(column.heading)
        title, display = (match[1], match[2].lower()) if match else (column.heading, "")
        if _NO_WORK.search(title):
            continue
        if display == "feedback":
            title, display = f"Feedback: {title}", ""
        seen[label_key(title), display] += 1  # two items can share a name
        identity = f"{label_key(title)} {seen[label_key(title), display]}"
        item = _Item(identity, title, column, is_feedback=title.lower().startswith("feedback:"))
        rank = _DISPLAYS_BY_DETAIL.index(display)
        if identity not in best or rank < best[identity][0]:
            best[identity] = rank, replace(item, full_marks=100 if display == "percentage" else None)
    return _gradebook("moodle", grid, [item for _rank, item in best.values()])


def read_register(grid: Grid, options: ReadOptions) -> PlatformFile:
    columns, texts = zip(*dated_columns(grid), strict=True)
    is_moodle = any(values.is_moodle_status(cell) for column in columns for cell in column)
    is_moodle |= any(column.key == "takensessions" for column in grid.others)
    accounts = _moodle_accounts(grid) if is_moodle else grid.accounts()
    file = PlatformFile("moodle" if is_moodle else "table")
    file.skipped += Counter({"no_record": accounts.count(None)})
    moments = read_moments(
        texts, options, lambda at: f"{grid.table.name}: a column is headed “{shortened(texts[at])}”"
    )
    for column, moment in zip(columns, filter(None, moments), strict=True):
        occasion = moment.occasion()
        for row, account, cell in zip(grid.table.row_numbers, accounts, column, strict=True):
            if not account:
                continue
            try:
                status = values.read_status(cell)
            except ValueError:
                file.skipped["unknown_status"] += 1
            else:
                file.entries.append(
                    Entry(row, account, occasion.identity, Activity.ATTENDANCE, "", status, occasion=occasion)
                )
    return file


def _moodle_accounts(grid: Grid) -> list[Account | None]:
    """Here "Student ID" is Moodle's own id, as in its logs. The school's is "ID number"."""
    columns = dict(grid.table.columns)
    own = next((each for each in [*columns.values(), *grid.others] if each.key == "studentid"), None)
    if own is None:
        return grid.accounts()
    columns.pop("number", None)
    columns |= {"number": columns["id_number"]} if "id_number" in columns else {}
    accounts = replace(grid, table=replace(grid.table, columns=columns | {"code": own})).accounts()
    return [
        account
        and Account(
            account.name,
            tuple(
                sorted(("account" if system == "code" else system, value) for system, value in account.ids)
            ),
        )
        for account in accounts
    ]


def _gradebook(platform: Platform, grid: Grid, items: list[_Item]) -> PlatformFile:
    if not items:
        raise InputError(
            f"{grid.table.name} holds no records: it has no column for a piece of work, and totals are not "
            "read. Export it with its assignments."
        )
    accounts, entries = grid.accounts(), []
    for item in items:
        occasion = Occasion(f"column {item.identity}", item.title)
        activity = values.suggest_activity(item.title)
        for row, account, cell in zip(grid.table.row_numbers, accounts, item.column, strict=True):
            if account:
                took_part, mark = _graded(cell, item)
                entries.append(
                    Entry(
                        row, account, occasion.identity, activity, item.title, took_part, mark, None, occasion
                    )
                )
    file = PlatformFile(platform, entries)
    file.skipped += Counter({"no_record": accounts.count(None)})
    return file


def _graded(cell: str, item: _Item) -> values.Value:
    if item.is_feedback:
        return None if cell.casefold() in values.NOTHING_SAID else 1.0, None
    try:
        return values.read_value(cell, item.full_marks)
    except ValueError:  # a letter, or a step on the school's own scale
        return 1.0, None
