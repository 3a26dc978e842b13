"""What one user may be told of the people in one lesson: names, pseudonyms or nothing."""

import random
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from analytics.scoring import OBSERVING
from classroom.access import To, may, study_seen_through
from classroom.consent.models import consenting
from classroom.consent.scrubbing import NOBODY, Scrubber, people_of_class
from classroom.lessons.models import Lesson
from classroom.school.models import Person, Study
from classroom.sources.models import Source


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

    def text(self, text: str) -> str:
        return text and self._scrubber(text)

    def event(self, text: str) -> str:
        return self.text(text)

    def file_name(self, source: Source) -> str:
        if self.study and source.uploaded_by_id != getattr(self.user, "pk", None):
            return f"{source.get_kind_display()} {source.pk}"
        return self.text(source.name)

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

    def event(self, text: str) -> str:
        """An observer's words can describe anyone. The one that says when they watched must stay."""
        return text if text.casefold() == OBSERVING else ""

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
