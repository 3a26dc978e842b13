"""A simulated classroom with known truth, for the demo school and for tests.

The same arguments and seed always give the same result.
"""

from .habits import Habits
from .lesson import simulate_lesson
from .logs import observation_log, position_log
from .plan import plan_image
from .room import Desk, Room, Seat, rows_room, tables_room
from .truth import TEACHER, Errand, Phase, SimulatedLesson, TruePath, TrueStop, TrueVisit
from .video.film import RenderedVideo, render_video

__all__ = [
    "TEACHER",
    "Desk",
    "Errand",
    "Habits",
    "Phase",
    "RenderedVideo",
    "Room",
    "Seat",
    "SimulatedLesson",
    "TruePath",
    "TrueStop",
    "TrueVisit",
    "observation_log",
    "plan_image",
    "position_log",
    "render_video",
    "rows_room",
    "simulate_lesson",
    "tables_room",
]
