"""A lesson's postures and platform records, of the students whose consent covers them."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from analytics.participation import behaviours, features
from analytics.participation.behaviours import PostureSeries
from analytics.participation.records import Activity, Record
from classroom.models.consent import with_platform_records, with_posture
from classroom.models.lessons import Phase
from classroom.models.postures import Postures
from classroom.results.reflection import Reflection, Status, Student


@dataclass(frozen=True, eq=False)
class ParticipationEvidence:
    """Arrays and lists have a row for each of `students`: those present, with either consent."""

    students: list[Student]
    minutes: int
    postures: np.ndarray  # (student, moment)
    counted: np.ndarray  # the same, with what the phase asks for as looking forward
    records: list[list[Record]]
    made_with: list[dict[str, Any]]
    students_filmed: int

    @property
    def has_postures(self) -> bool:
        return bool(self.made_with)

    @property
    def has_records(self) -> bool:
        return any(self.records)

    @cached_property
    def behaviours(self) -> np.ndarray:
        return behaviours.by_minute(self.counted)

    @cached_property
    def events(self) -> np.ndarray:
        return features.events_by_moment(self.records, self.minutes)

    @cached_property
    def features(self) -> np.ndarray:
        return np.hstack([features.video_features(self.behaviours), features.platform_features(self.records)])


def gather_participation(reflection: Reflection) -> ParticipationEvidence:
    lesson, clock = reflection.lesson, reflection.clock
    present = {each.id: each for each in reflection.students if each.status != Status.ABSENT}
    agreeing = (with_posture() | with_platform_records()).filter(pk__in=present).values_list("pk", flat=True)
    students = [each for agreed in [set(agreeing)] for each in present.values() if each.id in agreed]

    series, made_with = defaultdict(list), []
    rows = Postures.objects.filter(source__in=list(clock.shifts), student__among=with_posture())
    for row in rows.filter(student__in=present).order_by("source"):
        stored = PostureSeries.from_bytes(bytes(row.packed))
        series[row.student_id].append(
            PostureSeries(stored.times + clock.shifts[row.source_id], stored.postures)
        )
        if row.made_with not in made_with:
            made_with.append(row.made_with)

    records, end = defaultdict(list), reflection.span.end
    rows_of_records = lesson.platform_records.filter(student__among=with_platform_records())
    for student, activity, took_part, time, item, mark in rows_of_records.values_list(
        "student", "activity", "took_part", "time", "item", "mark"
    ):
        if time is not None:
            time = -1 if clock.origin is None else time - clock.origin
            if not 0 <= time < clock.limit:
                continue  # the lesson's time has been changed since the import
            end = max(end, time + 1)
        records[student].append(Record(Activity(activity), took_part, time, item, mark))

    minutes = max(math.ceil(end / 60), 1)
    postures = np.array([behaviours.on_grid(series[each.id], minutes) for each in students], np.uint8)
    postures = postures.reshape(len(students), minutes * behaviours.MOMENTS_A_MINUTE)
    seatwork, group_work = (
        [(phase.start, phase.end) for phase in reflection.phases if phase.kind == kind]
        for kind in (Phase.Kind.SEATWORK, Phase.Kind.GROUP_WORK)
    )
    counted = behaviours.as_counted(postures, seatwork, group_work)
    own_records = [records[each.id] for each in students]
    return ParticipationEvidence(
        students, minutes, postures, counted, own_records, made_with, sum(map(bool, series.values()))
    )
