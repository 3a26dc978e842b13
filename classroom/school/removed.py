"""Knows a child who was taken off the roll when an old file brings them back, without keeping their name."""

import datetime
import hmac
import re
import secrets
from collections import defaultdict
from collections.abc import Iterable

from django.db import transaction
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from analytics.names import folded
from analytics.readers import label_key
from analytics.readers.pupils import Pupil, name_key
from classroom.access.scrubbing import NOBODY
from classroom.models import ledger
from classroom.models.erasure import RemovedStudent, reference_of
from classroom.models.lessons import Lesson
from classroom.models.school import Identifier, Person

EMAIL = Identifier.System.EMAIL
MOST_WORDS_IN_A_NAME = 5
_WORD = re.compile(r"[^\W_]+")

Trace = tuple[object, ...]


def remember_removed(student: Person, day: datetime.date) -> None:
    identifiers = list(student.identifiers.values_list("system", "value"))
    codes = {
        *student.enrolments.values_list("school_class", "code"),
        *student.placements.values_list("lesson__school_class", "code"),
    }
    traces = [
        _name(student.name),
        *(_identifier(system, value, student.name) for system, value in identifiers),
        *(("first name", school_class, _first_name(student.name)) for school_class, _code in codes),
        *(("code", school_class, label_key(code)) for school_class, code in codes if code),
        *((*_name(student.name), label_key(code)) for _school_class, code in codes if code),
    ]
    # Not the site's secret key, which no backup holds.
    key = RemovedStudent.objects.values_list("key", flat=True).first() or secrets.token_hex(32)
    fields = {
        "reference": reference_of(student),
        "removed_on": str(day),
        "key": key,
        "digests": sorted({_digest(key, trace) for trace in traces}),
        "systems": sorted({system for system, _value in identifiers} - {EMAIL}),
    }
    if RemovedStudent.objects.get_or_create(reference=fields["reference"], defaults=fields)[1]:
        ledger.record(ledger.Removal(fields))


@transaction.atomic
def readmit(reference: str) -> None:
    """Rosters and logs may name them again. Their consent must still be given anew."""
    if RemovedStudent.objects.filter(reference=reference, is_readmitted=False).update(is_readmitted=True):
        ledger.record(ledger.Readmission(reference))


def left_out_note(removed: RemovedStudent, pupil: Pupil) -> tuple[str, str]:
    heading = _(
        "Left out: taken off the roll. If they have come back, readmit them on their receipt, under Privacy. "
        "If this is another child of that name, add them on the class's page."
    )
    details = {
        "place": pupil.place,
        "name": pupil.name or pupil.code,
        "day": date_format(removed.removed_on),
        "reference": removed.reference,
    }
    return heading, _("%(place)s: %(name)s (%(day)s, reference %(reference)s)") % details


class RemovedStudents:
    def __init__(self, *, with_readmitted: bool = False) -> None:
        rows = RemovedStudent.objects.order_by("-removed_on")
        self._by_digest: dict[str, list[RemovedStudent]] = defaultdict(list)
        self._keys: set[str] = set()
        for row in rows if with_readmitted else rows.filter(is_readmitted=False):
            self._keys.add(row.key)
            for digest in row.digests:
                self._by_digest[digest].append(row)

    def meant_by(self, pupil: Pupil, *, fits_someone: bool = False) -> RemovedStudent | None:
        """A name alone is not enough where it fits someone on the roll, or comes with another's id."""
        if certain := self.with_id_of(pupil):
            return certain[0]
        named = (*_name(pupil.name), label_key(pupil.code)) if fits_someone else _name(pupil.name)
        return next(
            (row for row in self._find([named]) if not pupil.identifiers.keys() & set(row.systems)), None
        )

    def with_id_of(self, pupil: Pupil) -> list[RemovedStudent]:
        return self._find(
            _identifier(system, value, pupil.name) for system, value in pupil.identifiers.items()
        )

    def with_code(self, code: str, classes: Iterable[int]) -> list[RemovedStudent]:
        return self._find(("code", school_class, label_key(code)) for school_class in classes)

    def called(self, text: str) -> list[RemovedStudent]:
        """By a whole name, or an id."""
        ids = [(system, label_key(text)) for system in Identifier.System.values]
        return self._find([_name(text), *ids])

    def is_label_of_one(self, label: str, lesson: Lesson, classmates: Iterable[str]) -> bool:
        """For a log's label that fits nobody in the lesson, whose people are called `classmates`."""
        if not self._keys:
            return False
        # In a later lesson the code may be a tag that another child wears.
        coded = self.with_code(label, [lesson.school_class_id])
        if self.scrub(label) != label or any(lesson.date <= row.removed_on for row in coded):
            return True
        is_nickname = any(folded(name).startswith(folded(label)) for name in classmates)
        return not is_nickname and bool(self._find([("first name", lesson.school_class_id, folded(label))]))

    def scrub(self, text: str) -> str:
        """Takes their whole names out of a file's name or an observer's note."""
        words = list(_WORD.finditer(text)) if self._keys else []
        for length in range(min(MOST_WORDS_IN_A_NAME, len(words)), 0, -1):
            for first, last in zip(words, words[length - 1 :], strict=False):
                # A name of one word is too easily some other word.
                is_whole = length > 1 or len(words) == 1
                if is_whole and self._find([_name(text[first.start() : last.end()])]):
                    return NOBODY.join(map(self.scrub, (text[: first.start()], text[last.end() :])))
        return text

    def _find(self, traces: Iterable[Trace]) -> list[RemovedStudent]:
        digests = (_digest(key, trace) for trace in traces for key in self._keys)
        return [row for digest in digests for row in self._by_digest.get(digest, ())]


def _name(name: str) -> Trace:
    return "name", " ".join(sorted(_WORD.findall(folded(name))))


def _first_name(name: str) -> str:
    return folded(name_key(name)).partition(" ")[0]


def _identifier(system: str, value: str, name: str) -> Trace:
    """Brothers and sisters often share a parent's address."""
    return (system, value, _first_name(name)) if system == EMAIL else (system, value)


def _digest(key: str, trace: Trace) -> str:
    return hmac.new(key.encode(), "\0".join(map(str, trace)).encode(), "sha256").hexdigest()[:32]
