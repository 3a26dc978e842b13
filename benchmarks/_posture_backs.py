"""The shipped posture model on real backs that it never learned from: people in PETS who walk away."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks._report import Report, test_data
from reid.posture.kinds import Pose
from reid.posture.model import load_posture_model
from reid.posture.reading import read_video
from reid.posture.sequence import sure_poses

# What a desk would leave in view, and the least height for that part to be readable.
UPPER_BODY, LEAST_HEIGHT = 0.45, 90


def check_backs(report: Report) -> None:
    pets = test_data() / "pets"
    if not pets.is_dir():
        report.absent(f"PETS 2009, which is not in {pets.parent}. Set DESKROUND_TEST_DATA.")
        return
    report.heading('The shipped model on upper bodies in PETS 2009: share that get "cannot tell"')
    for label, direction in (("away from", -1), ("towards", 1)):
        is_refused = refusals(pets, direction)
        report.figure(f"Walking {label} the camera, of {len(is_refused)}", is_refused.mean())


def refusals(pets: Path, direction: int) -> np.ndarray:
    """For people whose feet go up the picture (-1) or down it (1), whether no pose is given."""
    rows = pd.read_csv(pets / "truth.csv").query("scored == 1")
    rows = rows.assign(across=rows.left + rows.width / 2, down=rows.top + rows.height)
    tracks = rows.groupby("track")[["across", "down"]]
    steps = tracks.shift(-4) - tracks.shift(4)
    is_straight = direction * steps.down > np.maximum(0.5 * steps.across.abs(), 8)
    rows = rows[is_straight & (rows.height >= LEAST_HEIGHT) & (rows.time % 0.5 == 0)].sort_values("time")
    boxes = rows[["left", "top", "width", "height"]].to_numpy() * [1, 1, 1, UPPER_BODY]
    model = load_posture_model()
    probabilities = model.classifier.probabilities(
        read_video(pets / "video.avi", rows.time.to_numpy(), boxes, model)
    )
    return sure_poses(probabilities) == Pose.CANNOT_TELL
