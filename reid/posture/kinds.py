"""The answers that posture can have. Their values are stored, so they never change."""

import enum

STEP_SECONDS = 5


class Pose(enum.IntEnum):
    """What one crop shows. A classifier's columns are in this order."""

    CANNOT_TELL = 0
    FORWARD = 1
    DOWN = 2
    TURNED = 3
    HAND_RAISED = 4


class Posture(enum.IntEnum):
    """What a pupil is doing at one moment, given the moments around it."""

    CANNOT_TELL = 0
    LOOKING_FORWARD = 1
    RAISING_HEAD = 2
    GLANCING_DOWN = 3
    HEAD_DOWN = 4
    BENT_OVER = 5
    LOOKING_AROUND = 6
    HAND_RAISED = 7
