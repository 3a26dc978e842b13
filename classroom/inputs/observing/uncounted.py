"""What is stored of a tap, a log or a video but counts nowhere, so that whoever made it can be told."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from classroom.models.consent import consenting
from classroom.models.lessons import Lesson
from classroom.models.sources import Observation, Source
from classroom.pipeline import Kind
from classroom.school.lessons.clock import LessonClock, lesson_clock

# A recording is seldom stopped to the second.
OVERRUN_SECONDS = 60


def uncounted_in(source: Source) -> list[str]:
    clock = lesson_clock(source.lesson, source.lesson.sources.all())
    return Uncounted(source.lesson, clock).of_sources([source])[source.pk]


class Uncounted:
    def __init__(self, lesson: Lesson, clock: LessonClock) -> None:
        self.lesson, self.clock = lesson, clock

    @cached_property
    def _present(self) -> set[int]:
        return set(self.lesson.placements.filter(is_absent=False).values_list("student", flat=True))

    def why(self, log: int, start: float, end: float, students: Iterable[int]) -> str:
        """Empty for a visit that counts. The times are on the log's own clock."""
        shift = self.clock.shifts.get(log, 0)
        if end + shift < 0:
            if self.lesson.start_time is None:
                return _("It is before the lesson began. If that is wrong, give the lesson a start time.")
            return _("It is before the lesson's start time. If that is wrong, edit the lesson.")
        if start + shift >= self.clock.limit:
            return _("It is after the lesson's planned end. If that is wrong, make the lesson longer.")
        if not self._present.issuperset(students):
            return _("A student in it is marked absent. If that is wrong, change the lesson's absences.")
        return ""

    def of_sources(self, sources: Iterable[Source]) -> dict[int, list[str]]:
        """Sentences, by source."""
        read = [each for each in sources if each.pk in self.clock.shifts]
        sentences = defaultdict(list)
        for (log, reason), count in self._visits([each for each in read if each.kind == Kind.OBSERVATIONS]):
            text = ngettext("%d logged visit does not count.", "%d logged visits do not count.", count)
            sentences[log].append(f"{text % count} {reason}")
        for source in read:
            overrun = (source.last_time or 0) + self.clock.shifts[source.pk] - self.clock.limit
            if source.kind != Kind.OBSERVATIONS and overrun >= OVERRUN_SECONDS:
                text = _("%d min of the recording are past the lesson's planned end, and do not count.")
                sentences[source.pk].append(text % round(overrun / 60))
        return sentences

    def _visits(self, logs: list[Source]) -> Iterable[tuple[tuple[int, str], int]]:
        visits = Observation.objects.filter(source__in=logs, students__person__among=consenting())
        reasons = Counter(
            (log, self.why(log, start, end, [student]))
            for log, start, end, student in visits.values_list("source", "start", "end", "students__person")
        )
        return [(key, count) for key, count in reasons.items() if key[1]]
