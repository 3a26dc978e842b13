"""Fills the tables of measures for a whole lesson or one phase of it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any

import numpy as np

from analytics.measures import visits
from analytics.measures.coverage import Coverage, can_tell_spread
from analytics.measures.movement import distances_between, movement
from analytics.measures.nearness import Encounters
from analytics.scoring import Observation
from analytics.spans import Spans, total
from analytics.thresholds import PROXIMITY
from classroom.access.audience import Audience
from classroom.models.lessons import Phase
from classroom.models.results import Basis
from classroom.results.measures.tables import COVERAGE, TABLES
from classroom.results.reflection import Reflection, Status, Student, TeacherStop

Row = dict[str, Any]
Span = tuple[float, float]


class Measures:
    def __init__(self, audience: Audience, reflection: Reflection) -> None:
        self.reflection, lesson = reflection, reflection.lesson
        self.present = [each for each in reflection.students if each.status != Status.ABSENT]
        self.groups = {each.id: each.group for each in self.present}
        self.tracks = {
            each.id: reflection.tracks[each.id] for each in reflection.teachers if each.seconds_seen
        }
        self.zones = defaultdict(list)
        for zone in lesson.kept_zones:
            self.zones[audience.zone(zone.name)].append(zone.rectangle)
        self.encounters = Encounters(
            {each.id: reflection.tracks[each.id] for each in self.present if each.id in reflection.tracks},
            {each.id: each.seat for each in self.present if each.seat},
            [each.position for each in lesson.present_besides(self.groups) if each.position],
        )

    def tables(self, phase: Phase | None = None) -> dict[str, list[Row]]:
        # The lesson's last moment is part of it, while a phase's belongs to the next.
        span = (phase.start, phase.end) if phase else (0.0, math.inf)
        coverage, found = _in(self.reflection.coverage, phase), defaultdict(list)
        found["coverage"].append({column: getattr(coverage, column) for column in COVERAGE.columns})
        for name, row in (*self._visits(span, phase), *self._teachers(span), *self._students(span)):
            found[name].append(row | {"share_watched": coverage.share_watched})
        return {
            table.name: [
                {column: _rounded(row.get(column)) for column in table.columns} for row in found[table.name]
            ]
            for table in TABLES
        }

    def _visits(self, span: Span, phase: Phase | None) -> Iterator[tuple[str, Row]]:
        reflection = self.reflection
        events: list[TeacherStop] | list[Observation[int]] = (
            reflection.stops if reflection.basis == Basis.POSITIONS else reflection.observations
        )
        coverages = {each.id: _in(each.coverage, phase) for each in self.present}

        def made(students: set[int], among: Iterable[Any] = events) -> Spans:
            own = [(each.start, each.end) for each in among if students.intersection(each.students)]
            return visits.within(own, *span)

        def cells(students: set[int]) -> Row:
            least_seen = min((coverages[each] for each in students), key=lambda each: each.share_watched)
            found = visits.received(made(students), least_seen)
            return vars(found) | ({} if reflection.has_lengths else {"seconds": None}) if found else {}

        statuses = {student: Status.of(made({student}), own) for student, own in coverages.items()}
        counted = [student for student, status in statuses.items() if status != Status.UNKNOWN]
        for student, group in self.groups.items():
            who = {"student": student, "group": group, "status": statuses[student]}
            yield "student_visits", who | cells({student})
        for group in sorted(set(self.groups.values()) - {""}):
            members = {student for student, own in self.groups.items() if own == group}
            yield "group_visits", {"group": group, "students": len(members & set(counted)), **cells(members)}
        share = _in(reflection.coverage, phase).share_watched
        if not can_tell_spread(share, len(counted), len(statuses) - len(counted)):
            yield "visit_spread", {}
            return
        for teacher in [None, *(self.tracks if len(self.tracks) > 1 else [])]:
            among = [each for each in reflection.stops if each.teacher == teacher] if teacher else events
            own = [made({student}, among) for student in counted]
            spread = visits.spread(list(map(total, own)), list(map(len, own)))
            yield "visit_spread", {"teacher": teacher, **vars(spread)}

    def _teachers(self, span: Span) -> Iterator[tuple[str, Row]]:
        room, students = self.reflection.lesson.kept_room, {each.id: each for each in self.present}
        for teacher, track in self.tracks.items():
            stops = [each for each in self.reflection.stops if each.teacher == teacher]
            moved = movement(
                track,
                [(each.start, each.end) for each in stops],
                span,
                zones=self.zones,
                corner=(room.min_x, room.min_y),
                max_gap=room.max_gap,
            )
            if not moved:
                continue
            who = {"teacher": teacher}
            yield "teacher_movement", who | vars(moved)
            zones = moved.seconds_in_zones | {"": moved.seconds_in_no_zone} if self.zones else {}
            yield from (
                ("zone_times", {**who, "zone": zone, "seconds": time}) for zone, time in zones.items()
            )
            yield from (("heat", {**who, "x": x, "y": y, "seconds": time}) for x, y, time in moved.heat)
            inside = [
                each for each in stops if each.students and visits.within([(each.start, each.end)], *span)
            ]
            groups = (self.groups[_nearest(each, students)] for each in inside)
            for (first, second), count in sorted(visits.moves(groups).items()):
                yield "group_moves", {**who, "from_group": first, "to_group": second, "moves": count}
        for one, other in combinations(self.tracks, 2):
            if len(metres := distances_between(self.tracks[one].between(*span), self.tracks[other])):
                together = int((metres <= PROXIMITY.social_metres).sum())
                figures = {
                    "seconds": len(metres),
                    "median_metres": float(np.median(metres)),
                    "seconds_together": together,
                }
                yield "co_teachers", {"first": one, "second": other, **figures}

    def _students(self, span: Span) -> Iterator[tuple[str, Row]]:
        nearness = self.encounters.within(span[0], min(span[1], self.reflection.span.end + 1))
        # The reflection's order, since that of the ids could give pseudonyms away.
        place = {student: index for index, student in enumerate(self.groups)}
        for student in filter(nearness.students.__contains__, place):
            yield "student_company", {"student": student, **vars(nearness.students[student])}
        pairs = {
            tuple(sorted((each.first, each.second), key=place.__getitem__)): each for each in nearness.pairs
        }
        for first, second in sorted(pairs, key=lambda pair: [place[each] for each in pair]):
            yield "student_pairs", vars(pairs[first, second]) | {"first": first, "second": second}
        gatherings = sorted(
            nearness.gatherings, key=lambda each: (each.start, min(map(place.__getitem__, each.students)))
        )
        for number, gathering in enumerate(gatherings, 1):
            for student in sorted(gathering.students, key=place.__getitem__):
                yield "gatherings", {"gathering": number, **vars(gathering), "student": student}


def _in(coverage: Coverage, phase: Phase | None) -> Coverage:
    return coverage.within(phase.start, phase.end) if phase else coverage


def _nearest(stop: TeacherStop, students: dict[int, Student]) -> int:
    return min(stop.students, key=lambda pk: math.dist(students[pk].seat or (math.inf, 0), (stop.x, stop.y)))


def _rounded(value: Any) -> Any:
    return round(value, 3) if isinstance(value, float) else value
