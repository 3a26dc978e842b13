"""A simulated classroom with known truth, for the demo school and for tests.

The same arguments and seed always give the same result.
"""

from .habits import Habits
from .lesson import simulate_lesson
from .logs import observation_log, position_log
from .plan import plan_image
from .room import Desk, Room, Seat, horseshoe_room, rows_room, tables_room
from .scenario import Scenario, random_scenario
from .truth import TEACHER, Errand, Phase, SimulatedLesson, TruePath, TrueStop, TrueVisit
from .video.camera import Mount
from .video.detections import SimulatedDetections, simulate_detections
from .video.film import RenderedVideo, render_video
from .video.looks import Cast

__all__ = [
    "TEACHER",
    "Cast",
    "Desk",
    "Errand",
    "Habits",
    "Mount",
    "Phase",
    "RenderedVideo",
    "Room",
    "Scenario",
    "Seat",
    "SimulatedDetections",
    "SimulatedLesson",
    "TruePath",
    "TrueStop",
    "TrueVisit",
    "horseshoe_room",
    "observation_log",
    "plan_image",
    "position_log",
    "random_scenario",
    "render_video",
    "rows_room",
    "simulate_detections",
    "simulate_lesson",
    "tables_room",
]
