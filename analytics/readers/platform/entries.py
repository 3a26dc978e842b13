"""What every platform's file is turned into, before anyone in it is matched or any lesson is found."""

import datetime
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from analytics.errors import InputError
from analytics.participation.records import Activity

MOST_BYTES = 60_000_000
MOST_ROWS = 250_000
MOST_PEOPLE = 2_000
MOST_COLUMNS = 500
REMEDY = "Export one class, or a shorter period."

Platform = Literal["moodle", "canvas", "xapi", "datashop", "table"]
Skipped = Literal["no_time", "no_person", "voided", "unknown_status", "no_record"]


class Account(NamedTuple):
    """Someone as a file knows them. `ids` holds (system, value), the platform's own first.

    Besides a roster's systems there are "code", and "account", which means nothing off the platform.
    A "login" may be a student number or an email, and a "label" may also be a code.
    """

    name: str
    ids: tuple[tuple[str, str], ...] = ()

    @property
    def handle(self) -> str:
        return ":".join(self.ids[0]) if self.ids else ""


class Occasion(NamedTuple):
    """A gradebook's column, or a register's day: what belongs to one lesson as a whole."""

    identity: str
    title: str = ""
    day: datetime.date | None = None
    time: float | None = None  # Unix seconds


class Entry(NamedTuple):
    """An event, which has a time, or a cell, which has an occasion."""

    row: int
    account: Account
    identity: str  # tells one person's entries apart, and is the same in another export
    activity: Activity | None  # None for what is not taking part, such as signing in
    item: str = ""
    took_part: float | None = 1.0  # None for a cell with nothing in it
    mark: float | None = None
    time: float | None = None  # Unix seconds
    occasion: Occasion | None = None
    towards: Account | None = None  # whom a message, a grade or feedback was for


@dataclass
class PlatformFile:
    """A log lists all that happened, so that having no event in it means something, unless it is partial."""

    platform: Platform
    entries: list[Entry] = field(default_factory=list)
    is_log: bool = False
    is_partial: bool = False
    assumes_zone: bool = False
    voided: list[str] = field(default_factory=list)  # identities, perhaps from an earlier file
    skipped: Counter[Skipped] = field(default_factory=Counter)

    @property
    def accounts(self) -> list[Account]:
        pairs = dict.fromkeys((entry.account, entry.towards) for entry in self.entries)
        return list(dict.fromkeys(account for pair in pairs for account in pair if account))


def over_limit(name: str, limit: str) -> InputError:
    return InputError(f"{name} is over the limit of {limit}. {REMEDY}")
