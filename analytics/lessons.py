"""Joins a position log, a seating chart and an observation log, lesson by lesson."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from analytics.errors import InputError, MissingAnswer
from analytics.readers import ObservationLog, PositionLog, Seat, label_key, listed
from analytics.scoring import Observation
from analytics.thresholds import READING
from analytics.tracks import Track, merge


@dataclass(frozen=True)
class Lesson:
    """A teacher's track, with the seats and tracks of the students who were there.

    `bystanders` are the seats of students who may not be named. A visit to one goes to no neighbour instead.
    """

    name: str
    teacher: Track
    seats: Mapping[str, tuple[float, float]]
    tracks: Mapping[str, Track] = field(default_factory=dict)
    observations: Sequence[Observation[str]] = ()
    groups: Mapping[str, str] = field(default_factory=dict)
    period: str = ""
    co_teachers: Sequence[Track] = ()
    bystanders: Sequence[Seat] = ()
    group_work: Sequence[tuple[float, float]] = ()

    @property
    def teachers(self) -> list[Track]:
        return [self.teacher, *self.co_teachers]

    @property
    def students(self) -> list[str]:
        return list({**self.seats, **self.tracks})

    @property
    def span(self) -> tuple[float, float]:
        """From the first position of anyone to the last."""
        tracks = [*self.teachers, *self.tracks.values()]
        return float(min(each.times[0] for each in tracks)), float(max(each.times[-1] for each in tracks))

    def from_zero(self) -> "Lesson":
        """Its positions alone, timed from the first of them."""
        shift = -self.span[0]
        return replace(
            self,
            teacher=self.teacher.shifted(shift),
            co_teachers=[each.shifted(shift) for each in self.co_teachers],
            tracks={student: track.shifted(shift) for student, track in self.tracks.items()},
            observations=(),
            group_work=(),
        )


def tracks_of(positions: PositionLog, tags: Sequence[str], *, name: str) -> dict[tuple[str, str], Track]:
    """One person's track in each lesson, from all of their tags. With no tags, everybody's."""
    if not tags:
        return positions.tracks
    _check_people(positions, tags, name)
    keys = set(map(label_key, tags))
    chosen = {}
    for lesson, people in _by_lesson(positions).items():
        if own := {person: track for person, track in people.items() if label_key(person) in keys}:
            chosen[lesson, "+".join(own)] = merge(list(own.values()))
    return chosen


def join_seats(
    positions: PositionLog, seats: Sequence[Seat], teacher_tags: Sequence[str], *, names: tuple[str, str]
) -> list[Lesson]:
    """The lessons in which the teacher was tracked. `names` are those of the two files.

    A lesson's own chart replaces the rows without a lesson, so a student who is not on it is absent.
    With no seats at all, students are placed by their tracks alone.
    """
    positions_name, seats_name = names
    _check_people(positions, teacher_tags, positions_name)
    charts: dict[str, dict[str, Seat]] = defaultdict(dict)
    for seat in seats:
        charts[label_key(seat.lesson)][seat.student] = seat
    is_alone = len({person for _, person in positions.tracks}) == 1

    lessons = []
    for lesson, people in _by_lesson(positions).items():
        chart = charts.get(label_key(lesson)) or charts.get("", {})
        if not chart and not lesson and len(charts) == 1:
            (chart,) = charts.values()
        teacher = set(map(label_key, teacher_tags or (people if is_alone else [])))
        if teacher and not teacher & set(map(label_key, people)):
            continue
        if seats and not chart:
            raise InputError(
                f"{seats_name} has no seats for {_called(lesson)} of {positions_name}. Its lessons are "
                f"{listed(seat.lesson for seat in seats)}. Name the lessons alike in both files."
            )
        teacher = teacher or {_infer_teacher(people, chart, lesson, positions_name)}
        spelling = {label_key(student): student for student in chart}
        seated = [seat for student, seat in chart.items() if label_key(student) not in teacher]
        lessons.append(
            Lesson(
                lesson,
                merge([track for person, track in people.items() if label_key(person) in teacher]),
                {seat.student: (seat.x, seat.y) for seat in seated},
                {
                    spelling.get(label_key(person), person): track
                    for person, track in people.items()
                    if label_key(person) not in teacher
                },
                groups={seat.student: seat.group for seat in seated},
                period=positions.periods.get(lesson, ""),
            )
        )
    return lessons


def join_observations(lessons: Sequence[Lesson], log: ObservationLog, *, name: str) -> list[Lesson]:
    """The lessons that have a log, with its students spelt as on their seating charts."""
    logs = {label_key(lesson): rows for lesson, rows in log.observations.items()}
    if len(lessons) == len(logs) == 1 and not (lessons[0].name and "" not in logs):
        logs = {label_key(lessons[0].name): rows for rows in logs.values()}
    elif set(logs) == {""}:
        logs = _split_by_time(lessons, logs[""], name)
    observed = [
        _with_observations(lesson, logs[label_key(lesson.name)], name)
        for lesson in lessons
        if label_key(lesson.name) in logs
    ]
    if not observed:
        raise InputError(
            f"{name} has no lesson in common with the positions. It has {listed(log.observations)}, and "
            f"the positions have {listed(lesson.name for lesson in lessons)}. Name them alike in both files."
        )
    named = {student for lesson in observed for row in lesson.observations for student in row.students}
    if not named:
        raise InputError(f"{name} records no visit: no row names a student. Add the students visited.")
    known = {student for lesson in observed for student in lesson.students}
    if not named & known:
        raise InputError(
            f"{name} names none of the seated students. It has {listed(sorted(named))}, and the seats have "
            f"{listed(sorted(known))}. Name them alike in both files."
        )
    return observed


def natural_order(label: str) -> list[str]:
    """A sort key that puts lesson 2 before lesson 10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", label.casefold())]


def _by_lesson(positions: PositionLog) -> dict[str, dict[str, Track]]:
    lessons: dict[str, dict[str, Track]] = defaultdict(dict)
    for (lesson, person), track in positions.tracks.items():
        lessons[lesson][person] = track
    return lessons


def _called(lesson: str) -> str:
    return f"the lesson “{lesson}”" if lesson else "the unnamed lesson"


def _check_people(positions: PositionLog, tags: Sequence[str], name: str) -> None:
    people = [person for _, person in positions.tracks]
    for tag in tags:
        if people and label_key(tag) not in map(label_key, people):
            cause = f"Its people are {listed(people)}." if any(people) else "It names nobody."
            raise InputError(f"{name} has no positions of “{tag}”. {cause}")


def _infer_teacher(people: Iterable[str], seated: Iterable[str], lesson: str, name: str) -> str:
    """The person called teacher, or else the only one without a seat."""
    keys = set(map(label_key, people))
    candidates = keys & {"teacher"} or keys - set(map(label_key, seated))
    if len(candidates) != 1:
        raise MissingAnswer(
            f"{name} does not say who the teacher is{f' in {_called(lesson)}' if lesson else ''}. "
            f"Choose from {listed(people)}.",
            "person",
        )
    return candidates.pop()


def _split_by_time(
    lessons: Sequence[Lesson], rows: Sequence[Observation[str]], name: str
) -> dict[str, list[Observation[str]]]:
    """A log without lessons serves several if they took place at different times."""
    logs, teachers = defaultdict(list), [(label_key(lesson.name), lesson.teacher) for lesson in lessons]
    for row in rows:
        gaps = sorted((_seconds_apart(teacher, row), key) for key, teacher in teachers)
        if len(gaps) > 1 and gaps[1][0] == 0:
            raise InputError(
                f"{name} has no lesson column, but the positions have several lessons at the same times "
                f"({listed(lesson.name for lesson in lessons)}). Add a lesson column."
            )
        if gaps and gaps[0][0] <= READING.clock_slack_seconds:
            logs[gaps[0][1]].append(row)
    if lessons and not logs:
        raise _other_clock(name, "")
    return logs


def _with_observations(lesson: Lesson, rows: Sequence[Observation[str]], name: str) -> Lesson:
    if min(_seconds_apart(lesson.teacher, row) for row in rows) > READING.clock_slack_seconds:
        raise _other_clock(name, lesson.name)
    spelling = {label_key(student): student for student in lesson.students}
    return replace(
        lesson,
        observations=[
            replace(row, students=tuple(spelling.get(label_key(label), label) for label in row.students))
            for row in rows
        ],
    )


def _seconds_apart(track: Track, row: Observation[str]) -> float:
    return max(0.0, track.times[0] - row.end, row.start - track.times[-1])


def _other_clock(name: str, lesson: str) -> InputError:
    return InputError(
        f"{name}: no observation{f' of {_called(lesson)}' if lesson else ''} falls in the time that the "
        "positions cover. Put both files on one clock, and check the time zone."
    )
