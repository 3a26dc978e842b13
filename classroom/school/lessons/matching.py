"""Works out whom a log's labels mean. A label that could be two people is left to the user."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from analytics.names import folded
from classroom.models.lessons import Lesson
from classroom.models.sources import FoundPerson
from classroom.pipeline import LOG_KINDS, Kind

TEACHER = "teacher"


class Matcher:
    """Knows those without consent too, so that their rows are left out and not taken for a classmate's."""

    def __init__(self, lesson: Lesson, *, by_seat: bool) -> None:
        placements = list(lesson.placements.select_related("student"))
        teachers = list(lesson.teachers.all())
        people = {person.pk: person for person in [*teachers, *(each.student for each in placements)]}
        self.teachers = {teacher.pk for teacher in teachers}
        # From the surest kind of label to the least sure.
        self._indexes = [
            _index(
                [
                    *((each.code, each.student_id) for each in placements),
                    *((code, pk) for code, pk in lesson.teacher_codes if pk in self.teachers),
                ]
            ),
            _index((person.name, pk) for pk, person in people.items()),
            _index((TEACHER, pk) for pk in self.teachers),
            _index(
                (each.seat_label, each.student_id) for each in placements if by_seat and not each.is_absent
            ),
            _index((person.name.partition(" ")[0], pk) for pk, person in people.items()),
        ]
        self._without_accents = _index(
            (folded(name), pk)
            for pk, person in people.items()
            for name in (person.name, person.name.partition(" ")[0])
        )

    def candidates(self, label: str) -> set[int]:
        key = _plain(label)
        exact = next((index[key] for index in self._indexes if key in index), None)
        return exact or self._without_accents.get(_plain(folded(label)), set())

    def match(self, label: str) -> int | None:
        candidates = self.candidates(label)
        return next(iter(candidates)) if len(candidates) == 1 else None


@contextmanager
def rematching(lesson: Lesson) -> Iterator[None]:
    """Around a change to who was in a lesson. Only a label whose meaning it alters is matched anew."""
    labels = FoundPerson.objects.filter(source__lesson=lesson, is_set_by_user=False)
    found = list(labels.filter(source__kind__in=LOG_KINDS).select_related("source"))

    def meanings() -> list[int | None]:
        kinds = {each.source.kind for each in found}
        matchers = {kind: Matcher(lesson, by_seat=kind == Kind.OBSERVATIONS) for kind in kinds}
        return [matchers[each.source.kind].match(each.label) for each in found]

    before = meanings()
    yield
    for each, was, now in zip(found, before, meanings(), strict=True):
        if was != now:
            labels.filter(pk=each.pk).update(person=now)


def _index(labelled: Iterable[tuple[str, int]]) -> dict[str, set[int]]:
    index = defaultdict(set)
    for label, person_id in labelled:
        if label:
            index[_plain(label)].add(person_id)
    return index


def _plain(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).replace("_", " ").casefold().split())
