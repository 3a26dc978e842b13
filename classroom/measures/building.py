"""Fills the tables of measures for a whole lesson or one phase of it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any

import numpy as np

from analytics.measures import visits
from analytics.measures.movement import distances_between, movement
from analytics.measures.nearness import HALL_METRES, Encounters
from analytics.scoring import Observation, observed_spans
from analytics.spans import Spans, intersect
from analytics.tracks import SECOND_TOLERANCE
from classroom.audience import Audience
from classroom.lessons.models import Phase
from classroom.measures.tables import TABLES
from classroom.results.reflection import Basis, Reflection, Status, Student, TeacherStop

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
        found = defaultdict(list)
        for name, row in (*self._visits(span), *self._teachers(span), *self._students(span)):
            found[name].append(row)
        return {
            table.name: [
                {column: _rounded(row.get(column)) for column in table.columns} for row in found[table.name]
            ]
            for table in TABLES
        }

    def _visits(self, span: Span) -> Iterator[tuple[str, Row]]:
        reflection = self.reflection
        events: list[TeacherStop] | list[Observation[int]] = (
            reflection.stops if reflection.basis == Basis.POSITIONS else reflection.observations
        )
        has_lengths = all(each.end > each.start for each in events if each.students)
        watched = intersect(self._watched(), [span])
        counted = {each.id for each in self.present if watched and each.status != Status.UNKNOWN}

        def received(students: set[int], among: Iterable[Any] = events) -> visits.Received:
            spans = [(each.start, each.end) for each in among if students.intersection(each.students)]
            return visits.received(spans, watched[0][0], watched[-1][1])

        def cells(students: set[int]) -> Row:
            if not students:
                return {}
            return vars(received(students)) | ({} if has_lengths else {"seconds": None})

        for student, group in self.groups.items():
            yield "student_visits", {"student": student, "group": group, **cells(counted & {student})}
        for group in sorted(set(self.groups.values()) - {""}):
            members = {student for student in counted if self.groups[student] == group}
            yield "group_visits", {"group": group, "students": len(members), **cells(members)}
        seen = [pk for pk, track in self.tracks.items() if len(track.between(*span))]
        for teacher in [None, *(seen if len(self.tracks) > 1 else [])] if counted else []:
            own = [each for each in reflection.stops if each.teacher == teacher] if teacher else events
            spread = vars(visits.spread([received({student}, own) for student in counted]))
            yield (
                "visit_spread",
                {"teacher": teacher, **spread, **({} if has_lengths else {"gini_of_time": None})},
            )

    def _watched(self) -> Spans:
        """When a visit could have been seen."""
        reflection = self.reflection
        if reflection.basis == Basis.POSITIONS:
            pieces = [
                piece
                for track in self.tracks.values()
                for piece in np.split(
                    track.times,
                    np.flatnonzero(np.diff(track.times) > reflection.lesson.kept_room.max_gap) + 1,
                )
            ]
            return [(float(piece[0]), float(piece[-1])) for piece in pieces]
        if reflection.basis == Basis.NOTHING:
            return []
        rows = reflection.observations
        spans = observed_spans(rows) or [(0, 60 * (reflection.lesson.minutes or 0) or reflection.span.end)]
        return spans + [(row.start, row.end + SECOND_TOLERANCE) for row in rows if row.students]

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
                together = int((metres <= HALL_METRES[-1]).sum())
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


def _nearest(stop: TeacherStop, students: dict[int, Student]) -> int:
    return min(stop.students, key=lambda pk: math.dist(students[pk].seat or (math.inf, 0), (stop.x, stop.y)))


def _rounded(value: Any) -> Any:
    return round(value, 3) if isinstance(value, float) else value
