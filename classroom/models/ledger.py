"""Notes outside the database of what restoring an older one must not undo. None holds a name.

A student is their random key, which means nothing without the database, and `by` is a user name.
"""

import datetime
import json
import uuid
from dataclasses import asdict, dataclass, field
from typing import Any

from django.core.files.base import ContentFile
from django.db import models, transaction
from django.utils import timezone

from classroom.core.storage import SiteStorage, area


class UnwrittenNote(models.Model):
    """It commits with the change, so that a crash cannot lose the note."""

    name = models.CharField(max_length=100)
    content = models.TextField()

    def __str__(self) -> str:
        return self.name


def stamp(moment: datetime.datetime | None = None) -> str:
    return (moment or timezone.now()).astimezone(datetime.UTC).isoformat()


@dataclass(frozen=True, kw_only=True)
class Note:
    at: str = field(default_factory=stamp)

    @property
    def moment(self) -> datetime.datetime:
        return datetime.datetime.fromisoformat(self.at)

    def as_file(self) -> tuple[str, str]:
        content = json.dumps({"kind": type(self).__name__, **asdict(self)})
        return f"{uuid.uuid4()}-{self.moment:%Y%m%dT%H%M%S%f}.json", content


@dataclass(frozen=True)
class Yes(Note):
    consents: list[list[Any]]  # rows of person, scope, given on, valid until, by


@dataclass(frozen=True)
class Refusals(Note):
    refusals: list[list[Any]]  # rows of person, scopes, given on, by; these erased nothing


@dataclass(frozen=True)
class Withdrawal(Note):
    person: str
    scopes: list[str]
    by: str | None
    given_on: str | None
    removes_person: bool = False
    has_run_out: bool = False


@dataclass(frozen=True)
class Removal(Note):
    fields: dict[str, Any]  # of a RemovedStudent


@dataclass(frozen=True)
class Readmission(Note):
    reference: str


@dataclass(frozen=True)
class Merge(Note):
    kept: str
    dropped: str


@dataclass(frozen=True)
class Deletion(Note):
    model: str
    row: int


@dataclass(frozen=True)
class Account(Note):
    row: int
    rights: dict[str, bool]


@dataclass(frozen=True)
class Restore(Note):
    """After it, the ids above `last_ids` are given out a second time."""

    back_to: str
    last_ids: dict[str, int]


_KINDS = {kind.__name__: kind for kind in Note.__subclasses__()}


def record(note: Note) -> None:
    name, content = note.as_file()
    UnwrittenNote.objects.create(name=name, content=content)
    transaction.on_commit(write_notes, robust=True)


def write_notes() -> None:
    for each in UnwrittenNote.objects.order_by("pk"):
        write(each.name, each.content)
        UnwrittenNote.objects.filter(pk=each.pk).delete()


def write(name: str, content: str) -> None:
    ledger, encoded = area("erasures"), content.encode()
    # A process that was killed may have left half of it.
    if not (ledger.exists(name) and ledger.size(name) == len(encoded)):
        ledger.delete(name)
        ledger.save(name, ContentFile(encoded))


def read(ledger: SiteStorage, name: str) -> str:
    with ledger.open(name) as stored:
        return stored.read().decode()


def parse(content: str) -> Note:
    """Raises ValueError for a damaged note."""
    try:
        fields = json.loads(content)
        if "kind" in fields:
            return _KINDS[fields.pop("kind")](**fields)
        # Until 0.2.0 every note was a withdrawal.
        at, by = fields.pop("requested_at"), fields.pop("requested_by")
        return Withdrawal(**fields, at=at, by=by, given_on=None, has_run_out=by is None)
    except (TypeError, KeyError, AttributeError) as error:
        raise ValueError from error
