"""The shipped posture model on adults whom it never learned from, seen from behind and from the front."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks._report import Report, test_data
from reid.posture.crops import square_crop
from reid.posture.kinds import Pose
from reid.posture.model import load_posture_model
from reid.posture.sequence import sure_poses
from reid.scanning.scan import load_models
from reid.scanning.tiled_detection import boxes_of, detect
from reid.video.reading import frame_at

# Model-labelled: seconds at which everyone in the clip faces that way.
BACKS = "one-by-one-person-detection.mp4", (12, 32, 60, 104, 130)
FRONTS = "classroom.gif", (0, 0.5, 1, 1.5, 2, 2.5)


def check_backs(report: Report) -> None:
    folder = test_data() / "video"
    if not folder.is_dir():
        report.absent(f"the clips of adults, which are not in {folder.parent}. Set DESKROUND_TEST_DATA.")
        return
    report.heading('The shipped model on adults: share of crops that get "cannot tell"')
    for label, (name, times) in (("From behind", BACKS), ("Seated, from the front", FRONTS)):
        is_refused = poses_at(folder / name, times) == Pose.CANNOT_TELL
        report.figure(f"{label}, of {len(is_refused)}", is_refused.mean())


def poses_at(video: Path, times: Sequence[float]) -> np.ndarray:
    model, detector = load_posture_model(), load_models().detector
    pictures = (frame_at(video, time) for time in times)
    crops = [square_crop(picture, box) for picture in pictures for box in boxes_of(detect(detector, picture))]
    return sure_poses(model.classifier.probabilities(model.features(crops)))
