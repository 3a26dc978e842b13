"""One lesson's measures as rows, under the names of the site's tables. docs/measures.md defines them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

from analytics.detectors import Detector
from analytics.lessons import Lesson
from analytics.measures import visits
from analytics.measures.coverage import Coverage, can_tell_spread, tracked_spans
from analytics.measures.movement import Movement, Rectangle, movement
from analytics.measures.nearness import Company, Encounters, Pair
from analytics.spans import Spans, total

Row = dict[str, Any]


def _names(figures: Any, *besides: str) -> list[str]:
    return [field.name for field in fields(figures) if field.name not in besides]


COLUMNS = {
    "coverage": ["start", "end", "seconds_watched", "share_watched", "is_well_watched"],
    "student_visits": ["student", "group", *_names(visits.Received), "status"],
    "group_visits": ["group", "students", *_names(visits.Received)],
    "visit_spread": _names(visits.Spread),
    "teacher_movement": _names(Movement, "seconds_in_zones", "seconds_in_no_zone", "heat"),
    "zone_times": ["zone", "seconds"],
    "heat": ["x", "y", "seconds"],
    "group_moves": ["from_group", "to_group", "moves"],
    "student_company": ["student", *_names(Company)],
    "student_pairs": _names(Pair),
    "gatherings": ["gathering", "start", "end", "is_by_choice", "student"],
}


class Measures:
    """`span` and every time in the rows are seconds from the lesson's first position."""

    def __init__(self, lesson: Lesson, detector: Detector, span: tuple[float, float]) -> None:
        self.lesson, self.span = lesson.from_zero(), span
        self.max_gap = detector.parameters.max_gap
        self.stops = detector.find_visits(self.lesson, self.lesson.teacher)
        end = min(span[1], self.lesson.span[1])
        watched = tracked_spans(self.lesson.teacher, self.max_gap)
        self.coverage = Coverage.of(min(span[0], end), end, watched)

    def rows(self, zones: Mapping[str, Sequence[Rectangle]]) -> Iterator[tuple[str, Row]]:
        """Each with the name of its table."""
        yield "coverage", {column: getattr(self.coverage, column) for column in COLUMNS["coverage"]}
        yield from self._visits()
        yield from self._teacher(zones)
        yield from self._among_students()

    def _visits(self) -> Iterator[tuple[str, Row]]:
        lesson, made = self.lesson, defaultdict[str, Spans](list)
        for stop, students in self.stops:
            for student in students:
                made[student] += visits.within([(stop.start, stop.end)], *self.span)
        # A visit to a student without a seat is seen only while they are tracked.
        seen = {
            student: self.coverage
            if student in lesson.seats
            else self.coverage.only_during(tracked_spans(lesson.tracks[student], self.max_gap))
            for student in lesson.students
        }

        def received(students: Sequence[str]) -> Row:
            spans = sorted({span for student in students for span in made[student]})
            found = visits.received(
                spans, min(map(seen.__getitem__, students), key=lambda x: x.share_watched)
            )
            return vars(found) if found else {}

        counted = [student for student, own in seen.items() if made[student] or own.is_well_watched]
        for student in lesson.students:
            status = "visited" if made[student] else "missed" if student in counted else "unknown"
            who = {"student": student, "group": lesson.groups.get(student, ""), "status": status}
            yield "student_visits", who | received([student])
        for group in sorted(set(lesson.groups.values()) - {""}):
            members = [student for student, own in lesson.groups.items() if own == group]
            known = len(set(members) & set(counted))
            yield "group_visits", {"group": group, "students": known, **received(members)}
        own = [made[student] for student in counted]
        can_tell = can_tell_spread(self.coverage.share_watched, len(counted), len(seen) - len(counted))
        yield "visit_spread", vars(visits.spread([*map(total, own)], [*map(len, own)])) if can_tell else {}

    def _teacher(self, zones: Mapping[str, Sequence[Rectangle]]) -> Iterator[tuple[str, Row]]:
        lesson, stops = self.lesson, [(stop.start, stop.end) for stop, _students in self.stops]
        moved = movement(lesson.teacher, stops, self.span, zones=zones, corner=(0, 0), max_gap=self.max_gap)
        if not moved:
            return
        yield "teacher_movement", vars(moved)
        for zone, seconds in (
            moved.seconds_in_zones | {"": moved.seconds_in_no_zone} if zones else {}
        ).items():
            yield "zone_times", {"zone": zone, "seconds": seconds}
        for x, y, seconds in moved.heat:
            yield "heat", {"x": x, "y": y, "seconds": seconds}
        nearest = (
            min(students, key=lambda each: math.dist(lesson.seats.get(each, (math.inf, 0)), (stop.x, stop.y)))
            for stop, students in self.stops
            if students and visits.within([(stop.start, stop.end)], *self.span)
        )
        moves = visits.moves(lesson.groups.get(student, "") for student in nearest)
        for (first, second), count in sorted(moves.items()):
            yield "group_moves", {"from_group": first, "to_group": second, "moves": count}

    def _among_students(self) -> Iterator[tuple[str, Row]]:
        lesson, names = self.lesson, self.lesson.students
        nearness = Encounters(
            {at: lesson.tracks[name] for at, name in enumerate(names) if name in lesson.tracks},
            {at: lesson.seats[name] for at, name in enumerate(names) if name in lesson.seats},
        ).within(self.span[0], min(self.span[1], lesson.span[1] + 1))
        for student, company in nearness.students.items():
            yield "student_company", {"student": names[student], **vars(company)}
        for pair in nearness.pairs:
            yield "student_pairs", vars(pair) | {"first": names[pair.first], "second": names[pair.second]}
        for number, gathering in enumerate(nearness.gatherings, 1):
            for student in gathering.students:
                yield "gatherings", {"gathering": number, **vars(gathering), "student": names[student]}
