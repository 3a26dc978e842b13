"""What a lesson's sources say, on the lesson's clock, about the people who may be named."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from django.db.models import QuerySet

from analytics import lessons, scoring
from analytics.observers import join_logs
from analytics.readers import Seat
from analytics.tracks import Track, fill_gaps, merge
from classroom.models.consent import consenting
from classroom.models.lessons import Lesson, Phase, Placement
from classroom.models.school import Person
from classroom.models.sources import FoundPerson, Observation, Positions, Source
from classroom.models.surveys import RoomSurvey
from classroom.pipeline import Kind
from classroom.results.cameras import from_the_nearer_camera
from classroom.school.lessons.clock import LessonClock, lesson_clock


@dataclass(frozen=True)
class Evidence:
    """`placements` holds the absent too; `tracks`, by person id, only those who were there."""

    sources: list[Source]
    clock: LessonClock
    teachers: list[Person]
    placements: list[Placement]
    tracks: dict[int, Track]

    @property
    def present(self) -> list[Placement]:
        return [placement for placement in self.placements if not placement.is_absent]


def gather_evidence(
    lesson: Lesson, students: QuerySet[Person] | None = None, *, with_seated: bool = True
) -> Evidence:
    """`students` narrows it to some of those who consent. The tracks of the seated are most of its cost."""
    sources = list(lesson.sources.select_related("video").defer("video__backdrop"))
    clock = lesson_clock(lesson, sources)
    teachers = list(lesson.teachers.filter(pk__among=consenting()))
    nameable = consenting() if students is None else students
    placements = list(lesson.placements.filter(student__among=nameable).select_related("student"))
    people = [teacher.pk for teacher in teachers] + [
        each.student_id for each in placements if not each.is_absent and (with_seated or not each.position)
    ]
    return Evidence(sources, clock, teachers, placements, tracks_of(clock, people))


def gather_observations(evidence: Evidence) -> list[scoring.Observation]:
    """A visit that two observers logged counts once."""
    return join_logs(list(observation_logs(evidence).values()))


def observation_logs(
    evidence: Evidence, *, cut_to_lesson: bool = True
) -> dict[Source, list[scoring.Observation]]:
    """Students are person ids. A visit to nobody who may be named is left out, and so is a repeated row."""
    if not evidence.teachers:
        return {}
    clock = evidence.clock
    opens, closes = (0, clock.limit) if cut_to_lesson else (-math.inf, math.inf)
    present = {placement.student_id for placement in evidence.present}
    links = Observation.students.through.objects.filter(observation__source__in=list(clock.shifts))
    students = defaultdict(set)
    for observation_id, person_id in links.values_list("observation", "foundperson__person"):
        students[observation_id].add(person_id)
    logs: dict[int, dict[scoring.Observation, None]] = defaultdict(dict)
    for row in Observation.objects.filter(source__in=list(clock.shifts)):
        start, end = (time + clock.shifts[row.source_id] for time in (row.start, row.end))
        named = tuple(sorted(students[row.pk] & present))
        if end >= opens and start < closes and (named or not students[row.pk]):
            logs[row.source_id][
                scoring.Observation(max(start, opens), min(end, closes), named, row.event)
            ] = None
    return {source: list(logs[source.pk]) for source in evidence.sources if source.pk in logs}


def scene_of(
    lesson: Lesson, evidence: Evidence, observations: Sequence[scoring.Observation] = ()
) -> lessons.Lesson | None:
    """The lesson as the detectors take it, with students under their ids. None without a teacher's track."""
    teachers = [evidence.tracks[each.pk] for each in evidence.teachers if each.pk in evidence.tracks]
    if not teachers:
        return None
    present = {str(each.student_id): each for each in evidence.present}
    others = lesson.present_besides(map(int, present))
    return lessons.Lesson(
        name=f"{lesson.date} (lesson {lesson.pk})",
        teacher=teachers[0],
        seats={key: each.position for key, each in present.items() if each.position},
        tracks={key: evidence.tracks[int(key)] for key in present if int(key) in evidence.tracks},
        observations=[replace(row, students=tuple(map(str, row.students))) for row in observations],
        groups={key: each.group for key, each in present.items()},
        period=lesson.school_class.name,
        co_teachers=teachers[1:],
        bystanders=[Seat("", "", *each.position, each.group) for each in others if each.position],
        group_work=list(lesson.phases.filter(kind=Phase.Kind.GROUP_WORK).values_list("start", "end")),
    )


def tracks_of(clock: LessonClock, people: list[int]) -> dict[int, Track]:
    found = FoundPerson.objects.filter(source__in=list(clock.shifts), person__in=people).named()
    from_sensors: dict[int | None, list[Track]] = defaultdict(list)
    from_video: dict[int | None, dict[int, list[Track]]] = defaultdict(lambda: defaultdict(list))
    columns = ("found_person__person", "found_person__source", "found_person__source__kind", "packed")
    rows = Positions.objects.filter(found_person__in=found).values_list(*columns)
    for person, source, kind, packed in rows:
        track = Track.from_bytes(bytes(packed)).shifted(clock.shifts[source]).between(0, clock.limit)
        if len(track):
            (from_video[person][source] if kind == Kind.VIDEO else from_sensors[person]).append(track)
    surveys = RoomSurvey.objects.filter(video__in=list(clock.shifts), is_confirmed=True)
    cameras: dict[int, Any] = (
        dict(surveys.values_list("video", "camera_place")) if len(clock.shifts) > 1 else {}
    )
    tracks = {}
    for person in people:
        # A worn tag cannot be mistaken for a classmate, so video only fills its gaps.
        best_first = [merge(from_sensors[person])] if from_sensors[person] else []
        filmed = {source: _longest_first(own) for source, own in from_video[person].items()}
        best_first += sorted(from_the_nearer_camera(filmed, cameras), key=len, reverse=True)
        if best_first:
            tracks[person] = reduce(fill_gaps, best_first)
    return tracks


def _longest_first(tracks: list[Track]) -> Track:
    return reduce(fill_gaps, sorted(tracks, key=len, reverse=True))
