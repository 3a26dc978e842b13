"""When a lesson's visits could have been seen. It depends on no student, so no withdrawal moves it."""

from functools import reduce

from django.db.models import Exists, OuterRef

from analytics.measures.coverage import Coverage, tracked_spans
from analytics.scoring import OBSERVING, Observation, observed_spans
from analytics.spans import Spans, intersect
from analytics.tracks import Track
from classroom.models import sources
from classroom.models.lessons import Lesson
from classroom.results.evidence import Evidence


def coverage_of(lesson: Lesson, evidence: Evidence, watched: Spans) -> Coverage:
    """A lesson without a stated length is all that was recorded."""
    clock = evidence.clock
    start, end = (0, clock.limit) if lesson.minutes else (clock.recorded_from, clock.recorded_until)
    return Coverage.of(float(start), float(end), watched)


def with_teachers_in_view(lesson: Lesson, tracks: list[Track]) -> Spans:
    """All of them at once, since one who is unseen, or may not be named, could be at any desk."""
    if len(tracks) < lesson.teachers.count():
        return []
    return reduce(intersect, (tracked_spans(track, lesson.kept_room.max_gap) for track in tracks))


def with_an_observer(
    lesson: Lesson, evidence: Evidence, logs: dict[sources.Source, list[Observation[int]]]
) -> Spans:
    """What each log of visits states, or else the time from its first row to its last."""
    shifts, watched = evidence.clock.shifts, []
    for log in _logs_of_visits(lesson) if evidence.teachers else []:
        if log.pk in shifts and log.first_time is not None and log.last_time is not None:
            whole = log.first_time + shifts[log.pk], log.last_time + shifts[log.pk]
            watched += observed_spans(logs.get(log, [])) or [whole]
    return watched


def _logs_of_visits(lesson: Lesson) -> list[sources.Source]:
    """A log that holds other events and names nobody says nothing of visits."""
    names_someone = Exists(sources.FoundPerson.objects.filter(source=OuterRef("pk")))
    events = sources.Observation.objects.filter(source=OuterRef("pk")).exclude(event__iexact=OBSERVING)
    return list(lesson.sources.filter(names_someone | ~Exists(events), kind=sources.Kind.OBSERVATIONS))
