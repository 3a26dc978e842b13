"""What one user may be told of the people in one lesson: names, pseudonyms or nothing.

Free text can name anyone, and no scrubbing is sure to find it. So who gets no names gets none of it either.
"""

import random
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from analytics.scoring import OBSERVING
from classroom.access.rules import To, allowed, manages_school, may, study_seen_through
from classroom.access.scrubbing import NOBODY, Scrubber, people_of_class
from classroom.access.words import Reader, Worded, stand_in, typed
from classroom.models.consent import consenting
from classroom.models.jobs import Job
from classroom.models.lessons import Lesson
from classroom.models.rooms import Room
from classroom.models.school import Person, SchoolClass, Study
from classroom.models.sources import Source

# Such as 12, B3, Table 2 or 0x6a2f. Beyond its first word it has no two letters in a row, and so no name.
_CODE = re.compile(
    r"0x[0-9a-f]+|(desk|group|row|seat|table|tag|teacher|zone)?(?!.*[a-z]{2})[-_. 0-9a-z]{0,8}", re.IGNORECASE
)


def room_labeller(user: Any, room: Room) -> Callable[[str], str]:
    """For the names of a room's seats, groups and zones. Whoever only studies it gets their codes."""
    teaches_there = allowed(user, SchoolClass, To.TEACH).filter(Q(room=room) | Q(lessons__room=room)).exists
    if not user.is_researcher or manages_school(user) or teaches_there():
        return lambda text: text
    numbers: dict[str, str] = {}
    return lambda text: text if _CODE.fullmatch(text) else numbers.setdefault(text, f"#{len(numbers) + 1}")


class Audience:
    """With a study, it is that study's researchers, and otherwise the school's teachers."""

    def __init__(self, lesson: Lesson, study: Study | None = None, user: Any = None) -> None:
        self.lesson, self.study, self.user = lesson, study, user

    @classmethod
    def of(cls, user: Any, lesson: Lesson) -> "Audience":
        return cls(lesson, study_seen_through(user, lesson), user)

    @property
    def students(self) -> QuerySet[Person]:
        """Those whose results may be shown."""
        return consenting(for_research=bool(self.study))

    @cached_property
    def teaches(self) -> bool:
        return may(self.user, self.lesson, To.TEACH)

    @cached_property
    def works_on_it(self) -> bool:
        return self.teaches or may(self.user, self.lesson)

    @property
    def hides_names(self) -> bool:
        return bool(self.study)

    def name(self, person: Person) -> str:
        return self.study.pseudonym(person) if self.study else person.name

    def words(self, row: Worded) -> str:
        """A lesson's title, a phase's name, or the text of a note or an intention."""
        if self.user:
            return self._reader.words(row)
        return stand_in(row) if self.study else typed(row)

    def own_text(self, text: str) -> str:
        """What the reader, or their study, has supplied."""
        return text and self._scrubber(text)

    def quote(self, text: str, source: Source | None = None, *, otherwise: str = "") -> str:
        """Text from a file. Under pseudonyms, only whoever uploaded it reads it."""
        if self.hides_names and not self._has_uploaded(source):
            return text and otherwise
        return self.own_text(text)

    def label(self, text: str, source: Source | None = None, *, otherwise: str = "") -> str:
        """That of a seat, a group, a zone or a tag, which is mostly a code but can be anything."""
        return text if _CODE.fullmatch(text) else self.quote(text, source, otherwise=otherwise)

    def event(self, text: str, source: Source | None = None) -> str:
        """The one that says when an observer watched is no free text."""
        return text if text.casefold() == OBSERVING else self.quote(text, source)

    def error(self, job: Job) -> str:
        if job.is_server_fault:
            return job.error
        hidden = _("The reason may quote the file, so only its uploader and the teachers can read it.")
        return job.error and self.quote(job.error, job.source, otherwise=hidden)

    def file_name(self, source: Source) -> str:
        return self.quote(source.name, source, otherwise=f"{source.get_kind_display()} {source.pk}")

    def group(self, name: str) -> str:
        return name and self._groups[name]

    def zone(self, name: str) -> str:
        return self._zones[name]

    def _has_uploaded(self, source: Source | None) -> bool:
        return bool(source and self.user and source.uploaded_by_id == self.user.pk)

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.user)

    @cached_property
    def _groups(self) -> dict[str, str]:
        seats = self.lesson.placements.exclude(group="").order_by("y", "x", "pk")
        return self._told_apart(seats.values_list("group", flat=True))

    @cached_property
    def _zones(self) -> dict[str, str]:
        return self._told_apart(zone.name for zone in self.lesson.kept_zones)

    def _told_apart(self, names: Iterable[str]) -> dict[str, str]:
        """Each name that may not be shown as it is gets a number, so that no two become one."""
        numbered = enumerate(dict.fromkeys(names), 1)
        return {name: name if self.label(name) == name else f"#{number}" for number, name in numbered}

    @cached_property
    def _scrubber(self) -> Scrubber:
        people = people_of_class(self.lesson)
        hidden = dict.fromkeys(people.exclude(pk__among=self.students), NOBODY)
        renamed = people.filter(pk__among=self.students) if self.hides_names else []
        return Scrubber({person: self.name(person) for person in renamed} | hidden)


class Nameless(Audience):
    """Whoever a file without names is handed to. Each file numbers the students afresh."""

    @property
    def hides_names(self) -> bool:
        return True

    def name(self, person: Person) -> str:
        return self._labels.get(person.pk, NOBODY)

    def words(self, row: Worded) -> str:
        return stand_in(row)

    def _has_uploaded(self, source: Source | None) -> bool:
        return False

    @cached_property
    def _labels(self) -> dict[int, str]:
        students = list(
            self.lesson.placements.filter(student__among=self.students).values_list("student", flat=True)
        )
        random.SystemRandom().shuffle(students)
        teachers = enumerate(self.lesson.teachers.values_list("pk", flat=True), 1)
        return {pk: f"#{number:02}" for number, pk in enumerate(students, 1)} | {
            pk: f"T{number}" for number, pk in teachers
        }
