"""What a lesson's reflection shows. Consent is applied again here, so a withdrawal hides at once."""

import enum
from collections import defaultdict
from collections.abc import Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from analytics import scoring, spans, stops
from analytics.measures.coverage import Coverage, can_tell_spread, is_too_close_to_call, tracked_spans
from analytics.measures.visits import evenness, has_lengths
from analytics.observers import join_logs
from analytics.tracks import Track
from classroom.access.audience import Audience
from classroom.models.jobs import STOPPED
from classroom.models.lessons import Lesson, Phase
from classroom.models.reflecting import WrongVisit
from classroom.models.results import Analysis, Basis, Stop, Visit
from classroom.models.school import Person
from classroom.pipeline import Kind
from classroom.results.cameras import Polygon, is_in_view
from classroom.results.coverage import coverage_of, with_an_observer, with_teachers_in_view
from classroom.results.evidence import Evidence, gather_evidence, observation_logs
from classroom.school.lessons.clock import LessonClock


class Status(enum.StrEnum):
    VISITED = "visited"
    MISSED = "missed"
    ABSENT = "absent"
    UNKNOWN = "unknown"

    @classmethod
    def of(cls, visits: Sized, coverage: Coverage) -> "Status":
        """For a student who was there. Nothing else says that someone was missed."""
        if visits:
            return cls.VISITED
        return cls.MISSED if coverage.is_well_watched else cls.UNKNOWN


@dataclass(frozen=True)
class Span:
    start: float
    end: float

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    def holds(self, time: float) -> bool:
        # Pages send rounded times, and an observer's visit can be a moment.
        return self.start - 0.25 <= time <= self.end + 0.25


@dataclass(frozen=True)
class TeacherStop(Span):
    teacher: int
    x: float
    y: float
    students: list[int]
    probabilities: dict[int, float]  # by student, where a classifier found the visits


@dataclass(frozen=True)
class Student:
    id: int
    name: str
    seat_label: str
    seat: tuple[float, float] | None
    status: Status
    visits: list[Span]
    group: str
    coverage: Coverage  # the lesson's, less the time in which a visit to them would not have been seen

    @property
    def seconds(self) -> float:
        """Two teachers at one desk count once."""
        return spans.total((visit.start, visit.end) for visit in self.visits)


@dataclass(frozen=True)
class Teacher:
    id: int
    name: str
    seconds_seen: float


@dataclass(frozen=True)
class Reflection:
    lesson: Lesson
    basis: Basis
    clock: LessonClock
    span: Span  # what was recorded
    coverage: Coverage
    teachers: list[Teacher]
    students: list[Student]
    students_without_consent: int
    tracks: dict[int, Track]
    stops: list[TeacherStop]
    observations: list[scoring.Observation]
    agreement: scoring.Score | None
    wrong_visits: list[WrongVisit]
    phases: list[Phase]
    made_with: dict[str, Any]
    floor_in_view: Sequence[Polygon] | None  # None where a visit would be seen anywhere
    is_updating: bool
    has_stopped: bool  # a job that its results need

    @property
    def share_watched(self) -> float:
        return self.coverage.share_watched

    @property
    def counted(self) -> list[Student]:
        return [each for each in self.students if each.status in (Status.VISITED, Status.MISSED)]

    @property
    def can_tell_spread(self) -> bool:
        return can_tell_spread(self.share_watched, len(self.counted), len(self.having(Status.UNKNOWN)))

    @cached_property
    def has_lengths(self) -> bool:
        return has_lengths(*self._amounts)

    @property
    def evenness(self) -> float | None:
        return evenness(*self._amounts) if self.can_tell_spread else None

    @property
    def _amounts(self) -> tuple[list[float], list[int]]:
        return [each.seconds for each in self.counted], [len(each.visits) for each in self.counted]

    def figures(self, student: Student) -> tuple[int | None, float | None]:
        """Their number of visits and their seconds, where those are known."""
        if student.status in (Status.ABSENT, Status.UNKNOWN):
            return None, None
        return len(student.visits), student.seconds if self.has_lengths else None

    def having(self, status: Status) -> list[Student]:
        return [student for student in self.students if student.status == status]


def build_reflection(audience: Audience, *, with_seated: bool = True) -> Reflection:
    """Without the tracks of seated students, all but `tracks` is the same."""
    lesson = audience.lesson
    # First, or a job that ended meanwhile would make old results pass for final.
    jobs = [job for job in lesson.jobs.all() if job.affects_results]
    evidence = gather_evidence(lesson, audience.students, with_seated=with_seated)
    logs = observation_logs(evidence)
    observations = join_logs(
        [[replace(row, event=audience.event(row.event, log)) for row in rows] for log, rows in logs.items()]
    )
    analysis = Analysis.objects.filter(lesson=lesson).first()
    # A track that the analysis has not seen yet would make everyone look missed.
    analysed = analysis.made_with["teachers"] if analysis else []
    tracked = [each for each in evidence.teachers if each.pk in evidence.tracks and each.pk in analysed]
    found_stops = _stops(lesson, tracked, evidence)
    observed_visits = [observation for observation in observations if observation.students]
    agreement = _agreement(found_stops, observations) if tracked and observed_visits else None
    wrong = list(lesson.wrong_visits.filter(student__in=[each.student_id for each in evidence.present]))
    teacher_stops = [replace(each, students=_without_wrong(each, wrong)) for each in found_stops]
    if not tracked:
        observations = [
            replace(each, students=tuple(kept))
            for each in observations
            if (kept := _without_wrong(each, wrong)) or not each.students
        ]

    visits: list[TeacherStop] | list[scoring.Observation]
    if tracked:
        basis, visits = Basis.POSITIONS, teacher_stops
        watched = with_teachers_in_view(lesson, [evidence.tracks[each.pk] for each in tracked])
    else:
        watched = with_an_observer(lesson, evidence, logs)
        basis, visits = (Basis.OBSERVATIONS if watched else Basis.NOTHING), observations
    in_view = analysis.floor_in_view if analysis and tracked else None
    coverage = coverage_of(lesson, evidence, watched)
    received = defaultdict(list)
    for visit in visits:
        for student in visit.students:
            received[student].append(Span(visit.start, visit.end))

    phases = list(lesson.phases.all())
    for phase in phases:
        phase.name = audience.words(phase)
    span = Span(evidence.clock.recorded_from, evidence.clock.recorded_until)
    seen = {each.pk: evidence.tracks[each.pk].seconds_covered(lesson.kept_room.max_gap) for each in tracked}
    teachers = [Teacher(each.pk, audience.name(each), seen.get(each.pk, 0)) for each in evidence.teachers]
    return Reflection(
        lesson=lesson,
        basis=basis,
        clock=evidence.clock,
        span=span,
        coverage=coverage,
        teachers=teachers,
        students=_students(audience, evidence, basis, coverage, received, in_view, found_stops),
        students_without_consent=lesson.placements.count() - len(evidence.placements),
        tracks=evidence.tracks,
        stops=teacher_stops,
        observations=observations,
        agreement=agreement,
        wrong_visits=wrong,
        phases=phases,
        made_with=analysis.made_with if analysis else {},
        floor_in_view=in_view,
        is_updating=any(job.is_active for job in jobs),
        has_stopped=any(job.state in STOPPED for job in jobs),
    )


def _without_wrong(visit: TeacherStop | scoring.Observation, wrong: list[WrongVisit]) -> list[int]:
    span = Span(visit.start, visit.end)
    denied = {each.student_id for each in wrong if span.holds(each.time)}
    return [student for student in visit.students if student not in denied]


def _stops(lesson: Lesson, teachers: list[Person], evidence: Evidence) -> list[TeacherStop]:
    present = [placement.student_id for placement in evidence.present]
    students: dict[int, dict[int, float | None]] = defaultdict(dict)
    visits = Visit.objects.filter(stop__analysis=lesson.pk, student__in=present).order_by("student")
    for stop_id, student_id, probability in visits.values_list("stop", "student", "probability"):
        students[stop_id][student_id] = probability
    return [
        TeacherStop(
            stop.start,
            stop.end,
            stop.teacher_id,
            stop.x,
            stop.y,
            list(students[stop.pk]),
            {student: chance for student, chance in students[stop.pk].items() if chance is not None},
        )
        for stop in Stop.objects.filter(analysis=lesson.pk, teacher__in=teachers)
    ]


def _students(
    audience: Audience,
    evidence: Evidence,
    basis: Basis,
    coverage: Coverage,
    visits: dict[int, list[Span]],
    in_view: Sequence[Polygon] | None,
    found_stops: list[TeacherStop],
) -> list[Student]:
    # An observer's code that nobody has named could be any student who seems to have been missed.
    codes_unnamed = basis == Basis.OBSERVATIONS and any(
        source.found_people.unnamed().exists()
        for source in evidence.sources
        if source.kind == Kind.OBSERVATIONS
    )
    students = []
    for placement in evidence.placements:
        pk = placement.student_id
        own = coverage.only_during([]) if codes_unnamed else coverage
        if basis == Basis.POSITIONS and placement.position is None:
            track = evidence.tracks.get(pk)
            own = own.only_during(tracked_spans(track, audience.lesson.kept_room.max_gap) if track else [])
        elif basis == Basis.POSITIONS and placement.position and not is_in_view(placement.position, in_view):
            own = own.only_during([])
        elif in_view and placement.position and not visits[pk]:
            # A visit that the teacher has called wrong is in no doubt.
            others = [(stop.x, stop.y) for stop in found_stops if pk not in stop.students]
            if is_too_close_to_call(placement.position, others, audience.lesson.kept_room.visit_range):
                own = own.only_during([])
        status = Status.ABSENT if placement.is_absent else Status.of(visits[pk], own)
        students.append(
            Student(
                pk,
                audience.name(placement.student),
                audience.label(placement.seat_label),
                placement.position,
                status,
                visits[pk],
                audience.group(placement.group),
                own,
            )
        )
    # In the order of their names, pseudonyms would give those away.
    return sorted(students, key=lambda student: student.name) if audience.hides_names else students


def _agreement(teacher_stops: list[TeacherStop], observed: list[scoring.Observation]) -> scoring.Score:
    plain = [stops.Stop(stop.start, stop.end, stop.x, stop.y) for stop in teacher_stops]
    return scoring.score(plain, [stop.students for stop in teacher_stops], observed)
