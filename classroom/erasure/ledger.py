"""A note of each withdrawal outside the database, so that restoring an older database cannot forget it."""

import datetime
import json
from dataclasses import asdict, dataclass

from django.core.files.base import ContentFile

from classroom.erasure.models import Erasure
from classroom.storage import SiteStorage, area


@dataclass(frozen=True)
class Entry:
    person: str  # their random key, which means nothing without the database
    scopes: list[str]
    removes_person: bool
    requested_at: str
    requested_by: str | None  # a user name

    @property
    def moment(self) -> datetime.datetime:
        return datetime.datetime.fromisoformat(self.requested_at)

    def write(self) -> None:
        name, content = f"{self.person}-{self.moment:%Y%m%dT%H%M%S%f}.json", json.dumps(asdict(self)).encode()
        ledger = area("erasures")
        # A process that was killed may have left half of it.
        if not (ledger.exists(name) and ledger.size(name) == len(content)):
            ledger.delete(name)
            ledger.save(name, ContentFile(content))


def record(erasure: Erasure) -> None:
    if erasure.person:
        by = erasure.requested_by.username if erasure.requested_by else None
        moment = erasure.requested_at.astimezone(datetime.UTC).isoformat()
        Entry(str(erasure.person.key), erasure.scopes, erasure.removes_person, moment, by).write()


def read(ledger: SiteStorage, name: str) -> Entry:
    with ledger.open(name) as stored:
        return Entry(**json.load(stored))
