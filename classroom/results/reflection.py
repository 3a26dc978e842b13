"""What a lesson's reflection shows. Consent is applied again here, so a withdrawal hides at once."""

import enum
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from analytics import scoring, spans, stops
from analytics.tracks import Track
from classroom.audience import Audience
from classroom.jobs.models import STOPPED
from classroom.lessons.clock import LessonClock
from classroom.lessons.models import Lesson, Phase
from classroom.reflecting.models import WrongVisit
from classroom.results.evidence import Evidence, gather_evidence, gather_observations
from classroom.results.models import Analysis, Stop, Visit
from classroom.school.models import Person
from classroom.sources.models import Kind

# Below this share of the lesson, the unseen part could hold the visits that seem to be missing.
WELL_WATCHED = 0.9


def is_mostly_known(counted: Any, unknown: Any) -> Any:
    """Of students, as numbers or arrays. A figure over the few who could be told would flatter."""
    return (counted > 0) & (unknown <= (1 - WELL_WATCHED) * (counted + unknown) + 1e-9)


class Basis(enum.StrEnum):
    """What the visits are counted from."""

    POSITIONS = "positions"
    OBSERVATIONS = "observations"
    NOTHING = "nothing"


class Status(enum.StrEnum):
    VISITED = "visited"
    MISSED = "missed"
    ABSENT = "absent"
    UNKNOWN = "unknown"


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
    span: Span
    share_watched: float  # of the lesson, in which a visit could have been seen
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
    is_updating: bool
    has_stopped: bool  # a job that its results need

    @property
    def is_well_watched(self) -> bool:
        return self.share_watched >= WELL_WATCHED

    @property
    def is_comparable(self) -> bool:
        counted = len(self.having(Status.VISITED)) + len(self.having(Status.MISSED))
        return self.is_well_watched and is_mostly_known(counted, len(self.having(Status.UNKNOWN)))

    def having(self, status: Status) -> list[Student]:
        return [student for student in self.students if student.status == status]


def build_reflection(audience: Audience, *, with_seated: bool = True) -> Reflection:
    """Without the tracks of seated students, all but `tracks` is the same."""
    lesson = audience.lesson
    # First, or a job that ended meanwhile would make old results pass for final.
    jobs = [job for job in lesson.jobs.all() if job.affects_results]
    evidence = gather_evidence(lesson, audience.students, with_seated=with_seated)
    observations = [replace(each, event=audience.event(each.event)) for each in gather_observations(evidence)]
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
    else:
        basis, visits = (Basis.OBSERVATIONS if observed_visits else Basis.NOTHING), observations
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
        share_watched=_share_watched(lesson, span, basis, teachers, observations),
        teachers=teachers,
        students=_students(audience, evidence, basis, received),
        students_without_consent=lesson.placements.count() - len(evidence.placements),
        tracks=evidence.tracks,
        stops=teacher_stops,
        observations=observations,
        agreement=agreement,
        wrong_visits=wrong,
        phases=phases,
        made_with=analysis.made_with if analysis else {},
        is_updating=any(job.is_active for job in jobs),
        has_stopped=any(job.state in STOPPED for job in jobs),
    )


def _share_watched(
    lesson: Lesson,
    recorded: Span,
    basis: Basis,
    teachers: list[Teacher],
    observations: list[scoring.Observation],
) -> float:
    length = 60 * lesson.minutes if lesson.minutes else recorded.end - recorded.start
    if basis == Basis.POSITIONS:
        seconds = min(teacher.seconds_seen for teacher in teachers)
    else:
        seconds = spans.total(scoring.observed_spans(observations) or [(0, length)])
    return 0.0 if basis == Basis.NOTHING else min(seconds / length, 1.0) if length else 1.0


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
    audience: Audience, evidence: Evidence, basis: Basis, visits: dict[int, list[Span]]
) -> list[Student]:
    # An observer's code that nobody has named could be any student who seems to have been missed.
    codes_unnamed = any(
        source.found_people.unnamed().exists()
        for source in evidence.sources
        if source.kind == Kind.OBSERVATIONS
    )
    students = []
    for placement in evidence.placements:
        pk = placement.student_id
        if basis == Basis.POSITIONS:
            could_be_seen = placement.position is not None or pk in evidence.tracks
        else:
            could_be_seen = basis == Basis.OBSERVATIONS and not codes_unnamed
        if placement.is_absent:
            status = Status.ABSENT
        elif visits[pk]:
            status = Status.VISITED
        else:
            status = Status.MISSED if could_be_seen else Status.UNKNOWN
        students.append(
            Student(
                pk,
                audience.name(placement.student),
                audience.label(placement.seat_label),
                placement.position,
                status,
                visits[pk],
                audience.group(placement.group),
            )
        )
    # In the order of their names, pseudonyms would give those away.
    return sorted(students, key=lambda student: student.name) if audience.hides_names else students


def _agreement(teacher_stops: list[TeacherStop], observed: list[scoring.Observation]) -> scoring.Score:
    plain = [stops.Stop(stop.start, stop.end, stop.x, stop.y) for stop in teacher_stops]
    return scoring.score(plain, [stop.students for stop in teacher_stops], observed)
