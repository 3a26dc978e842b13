"""Tables with a row for each event: Moodle's log and DataShop's transactions."""

import re
from collections import defaultdict
from functools import cache, partial

from analytics.participation.records import Activity
from analytics.readers.labels import clean_label, label_key
from analytics.readers.options import ReadOptions
from analytics.readers.platform.entries import Account, Entry, PlatformFile
from analytics.readers.platform.grid import Grid
from analytics.readers.platform.moments import read_moments

_USER_ID = re.compile(r"user with (?:the )?id ['\"‘’]?(-?\d+)", re.IGNORECASE)
_EXCHANGE = re.compile(r"(post|discussion|comment) created|message sent|submission (re-?)?assessed")
_RESPONSE = re.compile(r"(?<!re)graded|feedback (created|updated|given)|essay assessed")
_QUIZ_WORK = re.compile(r"attempt (started|submitted|viewed|updated|auto-saved|summary viewed)")
_WORK = re.compile(
    r"submi(tted|ssion (created|updated))|answer|upload|created|updated|started|ended|statement"
)
_NOT_WORK = re.compile(r"viewed|deleted|subscription|tracking|status|override|course module")
# The site itself, and modules whose only work is an exchange.
_NO_SEATWORK = {"system", "logs", "live logs", "forum", "chat", "attendance", "recycle bin", "user tours"}
_NOT_BY_A_PERSON = {"cli", "restore"}
_MARKS = {"correct": 1.0, "incorrect": 0.0}
_DATASHOP_WORK = re.compile(r"attempt|hint|correct")


def read_moodle_log(grid: Grid, options: ReadOptions) -> PlatformFile:
    grid.require("a Moodle log", time="Time", component="Component", event="Event name")
    moments = read_moments(grid.cells("time"), options, partial(grid.table.place, "time"))
    file = PlatformFile(
        "moodle", is_log=True, assumes_zone=any(each and each.assumes_zone for each in moments)
    )
    file.is_partial = grid.is_cut_off
    descriptions = grid.cells("description")
    meaning, key = cache(_meaning), cache(label_key)
    for row, moment, (actor, affected), description, context, component, event, origin in zip(
        grid.table.row_numbers,
        moments,
        _moodle_people(grid, descriptions),
        descriptions,
        *map(grid.cells, ("item", "component", "event", "origin")),
        strict=True,
    ):
        if not actor or origin.casefold() in _NOT_BY_A_PERSON:
            file.skipped["no_person"] += 1
        elif not moment or moment.time is None:
            file.skipped["no_time"] += 1
        else:
            activity, is_addressed = meaning(key(component), key(event))
            # The context can be renamed between two exports, but the ids in the description stay.
            about = " ".join(re.findall(r"\d+", description)) or key(context)
            identity = f"{moment.identity} {key(event)} {about}"
            item = component if not context else "Message" if key(context).startswith("user:") else context
            towards = affected if is_addressed and affected != actor else None
            file.entries.append(
                Entry(row, actor, identity, activity, item, time=moment.time, towards=towards)
            )
    return file


def _meaning(component: str, event: str) -> tuple[Activity | None, bool]:
    """What the event is when a student does it, and whether it is addressed to the affected user."""
    if "viewed" not in event and _EXCHANGE.search(event):
        return Activity.WITH_TEACHER if component == "submission comments" else Activity.WITH_STUDENTS, True
    if "viewed" not in event and _RESPONSE.search(event):
        return None, True
    if component == "quiz":
        return Activity.TEST if _QUIZ_WORK.search(event) else None, False
    is_work = component not in _NO_SEATWORK and _WORK.search(event) and not _NOT_WORK.search(event)
    return Activity.SEATWORK if is_work else None, False


def _moodle_people(grid: Grid, descriptions: list[str]) -> list[tuple[Account | None, Account | None]]:
    """Each row's user and affected user. A row that lacks an id takes the one that its name has elsewhere."""
    rows = []
    ids_of = defaultdict(set)
    spelt: dict[str, str] = {}
    tidy = cache(lambda name: spelt.setdefault(label_key(name), clean_label(name)))
    for actor, affected, description in zip(
        map(tidy, grid.cells("moodle_name")), map(tidy, grid.cells("affected")), descriptions, strict=True
    ):
        ids = list(dict.fromkeys(_USER_ID.findall(description)))
        if len(ids) == 1:  # beside two names, it could be either's
            ids = ids * 2 if affected in ("", actor) else []
        pairs = tuple(zip((actor, affected), [*ids, "", ""], strict=False))
        rows.append(pairs)
        for name, own in pairs:
            if own.isdecimal():
                ids_of[name].add(own)

    @cache
    def account(name: str, own: str) -> Account | None:
        if not own.isdecimal():
            own = next(iter(ids_of[name])) if len(ids_of[name]) == 1 else ""
        return Account(name, (("account", own),) if own else ()) if name else None

    return [(account(*actor), account(*affected)) for actor, affected in rows]


def read_datashop(grid: Grid, options: ReadOptions, is_zone_given: bool) -> PlatformFile:
    grid.require("a DataShop export by transaction", time="Time")
    place = partial(grid.table.place, "time")
    zones = grid.cells("zone")
    moments = read_moments(grid.cells("time"), options, place, zones=zones, could_be_utc=not is_zone_given)
    file = PlatformFile("datashop", is_log=True, is_partial=grid.is_cut_off)
    file.assumes_zone = any(each and each.assumes_zone for each in moments)
    key = cache(label_key)
    account = cache(lambda label: Account("", (("label", key(label)),)))
    for row, moment, student, problem, *details in zip(
        grid.table.row_numbers,
        moments,
        *map(grid.cells, ("anon_id", "item", "outcome", "response", "performer", "step", "attempt")),
        strict=True,
    ):
        outcome, response, performer, *_rest = keys = [key(each) for each in details]
        if not student or performer == "tutor-performed":
            file.skipped["no_person"] += 1
        elif not moment or moment.time is None:
            file.skipped["no_time"] += 1
        else:
            is_work = _DATASHOP_WORK.search(f"{outcome} {response}") or (problem and not response)
            activity = Activity.SEATWORK if is_work else None
            identity = "\t".join([moment.identity, key(problem), *keys])
            file.entries.append(
                Entry(
                    row, account(student), identity, activity, problem, 1.0, _MARKS.get(outcome), moment.time
                )
            )
    return file
