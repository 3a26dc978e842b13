"""Readers for the tables that users bring. docs/files.md describes the formats."""

from analytics.readers.camera import EnrolmentBox, read_enrolment, read_floor_points
from analytics.readers.labels import label_key, listed
from analytics.readers.observations import ObservationLog, read_observations
from analytics.readers.options import UNITS, ReadOptions
from analytics.readers.positions import PositionLog, read_positions
from analytics.readers.rows import left_out
from analytics.readers.seats import Seat, read_seats
from analytics.readers.times import Clock

__all__ = [
    "UNITS",
    "Clock",
    "EnrolmentBox",
    "ObservationLog",
    "PositionLog",
    "ReadOptions",
    "Seat",
    "label_key",
    "left_out",
    "listed",
    "read_enrolment",
    "read_floor_points",
    "read_observations",
    "read_positions",
    "read_seats",
]
