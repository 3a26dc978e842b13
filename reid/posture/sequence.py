"""From one person's poses, a step apart, to postures, which also take time and place into account."""

import numpy as np

from reid.posture.crops import is_readable
from reid.posture.kinds import Pose, Posture

LEAST_CONFIDENCE = 0.4
_PLAIN = np.array(
    [
        Posture.CANNOT_TELL,
        Posture.LOOKING_FORWARD,
        Posture.GLANCING_DOWN,
        Posture.LOOKING_AROUND,
        Posture.HAND_RAISED,
    ],
    np.uint8,
)


def postures_of(times: np.ndarray, boxes: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    is_clear = is_readable(boxes) & (probabilities.max(axis=1) >= LEAST_CONFIDENCE)
    return _PLAIN[np.where(is_clear, probabilities.argmax(axis=1), Pose.CANNOT_TELL)]
