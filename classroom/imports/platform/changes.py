"""Sets what a file says against what its lessons hold, and writes the difference."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from django.db.models import QuerySet

from analytics.participation.records import Activity
from classroom.models.accounts import User
from classroom.models.platform import PlatformRecord

_AT_ONCE = 500


class Place(NamedTuple):
    lesson: int
    student: int
    key: str


class Content(NamedTuple):
    activity: str
    time: float | None
    took_part: float
    mark: float | None
    item: str

    def says_the_same(self, other: "Content") -> bool:
        """Items differ with the names that were taken out of them."""
        return self._replace(item="") == other._replace(item="")


def silence(lesson: int, student: int, activity: str) -> Place:
    """Where the row goes that says a log holds no such event of theirs."""
    return Place(lesson, student, f"no {activity}")


class Changes:
    """`said` holds None where the file says that there is no record."""

    def __init__(self, stored: QuerySet[PlatformRecord], said: Mapping[Place, Content | None]) -> None:
        self._ids: dict[Place, int] = {}
        self._before: dict[Place, Content] = {}
        for pk, lesson, student, key, *content in stored.values_list("pk", *Place._fields, *Content._fields):
            place = Place(lesson, student, key)
            self._ids[place], self._before[place] = pk, Content(*content)
        self._said = said
        self._after = {place: each for place, each in (self._before | dict(said)).items() if each}

    def mark_silences(self, in_log: Mapping[int, Collection[int]]) -> None:
        """`in_log` holds, for each lesson, the students who were there and are somewhere in the log."""
        active, absent, logged = set(), set(), defaultdict(set)
        for place, content in self._after.items():
            if content.took_part:
                active.add(silence(place.lesson, place.student, content.activity))
            if content.activity == Activity.ATTENDANCE:
                if not content.took_part:
                    absent.add((place.lesson, place.student))
            elif content.time is not None:
                logged[place.lesson, content.activity].add(place in self._said)
        for (lesson, activity), is_in_this_file in logged.items():
            for student in in_log.get(lesson, ()) if True in is_in_this_file else ():
                self._after.setdefault(
                    silence(lesson, student, activity), Content(activity, None, 0, None, "")
                )
        self._after = {
            place: content
            for place, content in self._after.items()
            if content.item
            or not (place in active or place[:2] in absent or (place.lesson, content.activity) not in logged)
        }

    def added(self) -> dict[Place, Content]:
        return {place: content for place, content in self._after.items() if place not in self._before}

    def replaced(self) -> dict[Place, Content]:
        return {
            place: content
            for place, content in self._after.items()
            if (old := self._before.get(place)) and old != content and not content.says_the_same(old)
        }

    def removed(self) -> dict[Place, Content]:
        return {place: content for place, content in self._before.items() if place not in self._after}

    def write(self, platform: str, by: User) -> set[int]:
        """The lessons that changed."""
        replaced = self.replaced()
        going, coming = self.removed() | replaced, self.added() | replaced
        ids, rows = [self._ids[place] for place in going], list(coming.items())
        for start in range(0, len(ids), _AT_ONCE):
            PlatformRecord.objects.filter(pk__in=ids[start : start + _AT_ONCE]).delete()
        for start in range(0, len(rows), _AT_ONCE):
            PlatformRecord.objects.bulk_create(
                PlatformRecord(
                    lesson_id=lesson,
                    student_id=student,
                    key=key,
                    platform=platform,
                    imported_by=by,
                    **each._asdict(),
                )
                for (lesson, student, key), each in rows[start : start + _AT_ONCE]
            )
        return {place.lesson for place in going | coming}
