"""One frame with the class in it, found before the scan, so that names can be given while that runs."""

from collections.abc import Callable

import numpy as np

from reid.lanes import in_lanes
from reid.models.interfaces import Detector
from reid.scanning.tiled_detection import boxes_of, detect
from reid.video.reading import frame_at
from reid.video.remote import VideoFile

# Shares of the video's length. At its ends, a class is still arriving or already leaving.
MOMENTS = (0.2, 0.4, 0.6, 0.8)
# A box with a lower score is too often a coat or an arm to ask for its name.
SURE_SCORE = 0.7


def first_look(
    path: str | VideoFile,
    duration: float,
    detector: Detector,
    on_progress: Callable[[float], None],
    *,
    name: str = "The video",
) -> tuple[float, np.ndarray]:
    """The time of the frame that shows most people, and their boxes from the top of the picture."""

    def search(time: float, report: Callable[[float], None]) -> tuple[float, np.ndarray]:
        found = detect(detector, frame_at(path, time, name=name))
        boxes = boxes_of([each for each in found if each.score >= SURE_SCORE])
        return time, boxes[boxes[:, 1].argsort()]

    times = [float(round(share * duration)) for share in MOMENTS]
    return max(in_lanes(search, times, on_progress), key=lambda look: len(look[1]))
