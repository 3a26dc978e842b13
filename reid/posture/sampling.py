"""The moments at which posture is read."""

import numpy as np

from reid.posture.kinds import STEP_SECONDS
from reid.scanning import detections
from reid.video.reading import TICK


def moments(times: np.ndarray) -> np.ndarray:
    """The number of the step that each time falls in."""
    return np.floor((np.asarray(times) + TICK) / STEP_SECONDS).astype(int)


def sample_rows(times: np.ndarray) -> np.ndarray:
    """Of one person's detections, in order of time, those in the first scanned frame of each step.

    Someone who is not in that frame is not read in that step.
    """
    steps = moments(times)
    rows = np.flatnonzero(times + TICK - steps * STEP_SECONDS < detections.STEP_SECONDS)
    return rows[np.unique(steps[rows], return_index=True)[1]]
