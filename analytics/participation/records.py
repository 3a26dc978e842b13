"""What a learning platform recorded of one student in one lesson."""

import enum
from dataclasses import dataclass


class Activity(enum.StrEnum):
    ATTENDANCE = "attendance"
    SEATWORK = "seatwork"
    TEST = "test"
    WITH_STUDENTS = "with_students"
    WITH_TEACHER = "with_teacher"


@dataclass(frozen=True)
class Record:
    """What is missing has no record. Marks are shown, but only taking part counts."""

    activity: Activity
    took_part: float  # 1 for yes, 0 for a recorded no, 0.5 for late
    time: float | None = None  # seconds from the lesson's start, for an event in a log
    item: str = ""  # empty in the record that a log holds no such event of theirs
    mark: float | None = None  # a share of full marks
