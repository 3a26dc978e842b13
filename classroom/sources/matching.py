"""Works out whom a log's labels mean. A label that could be two people is left to the user."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from classroom.lessons.models import Lesson

TEACHER = "teacher"


class Matcher:
    """Knows those without consent too, so that their rows are left out and not taken for a classmate's."""

    def __init__(self, lesson: Lesson, *, by_seat: bool) -> None:
        placements = list(lesson.placements.select_related("student"))
        teachers = list(lesson.teachers.all())
        people = {person.pk: person for person in [*teachers, *(each.student for each in placements)]}
        enrolments = lesson.school_class.enrolments.on(lesson.date).filter(person__in=people)
        self.teachers = {teacher.pk for teacher in teachers}
        # From the surest kind of label to the least sure.
        self._indexes = [
            _index(enrolments.values_list("code", "person")),
            _index((person.name, pk) for pk, person in people.items()),
            _index((TEACHER, pk) for pk in self.teachers),
            _index(
                (each.seat_label, each.student_id) for each in placements if by_seat and not each.is_absent
            ),
            _index((person.name.partition(" ")[0], pk) for pk, person in people.items()),
        ]

    def candidates(self, label: str) -> set[int]:
        key = _plain(label)
        return next((index[key] for index in self._indexes if key in index), set())

    def match(self, label: str) -> int | None:
        candidates = self.candidates(label)
        return next(iter(candidates)) if len(candidates) == 1 else None


def _index(labelled: Iterable[tuple[str, int]]) -> dict[str, set[int]]:
    index = defaultdict(set)
    for label, person_id in labelled:
        if label:
            index[_plain(label)].add(person_id)
    return index


def _plain(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).replace("_", " ").casefold().split())
