"""The scan with a learned seat detector and without, on real frames that it did not learn from."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks._phone_footage import FULL_HD, of_stills
from benchmarks._report import Report
from reid.geometry.boxes import iou
from reid.scanning.detections import Detections
from reid.scanning.scan import load_models, scan_segment
from reid.scanning.seat_learning import learn_seats
from reid.scanning.tiled_detection import boxes_of, detect
from reid.video.playback import write_video
from reid.video.reading import sample_frames

# Red, green and blue, as when the blinds come down.
LIGHTS = {"the same light": (1, 1, 1), "dim, blue light": (0.45, 0.5, 0.7)}
SURE_SCORE, TESTED_STILLS = 0.7, 18


def score(report: Report, views: Mapping[str, Sequence[Path]]) -> None:
    models = load_models()
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, "stills.mp4")
        for view, stills in views.items():
            write_video(video, FULL_HD, of_stills(stills[::2]))
            seats = learn_seats(video, len(stills[::2]), models.detector, min_seconds=0)
            for light, gains in LIGHTS.items():
                report.heading(
                    f"The other stills of '{view}' in {light}: agreement with a full search of each"
                )
                frames = of_stills(stills[1::2][:TESTED_STILLS])
                write_video(
                    video,
                    FULL_HD,
                    ((time, (frame * np.array(gains)).astype(np.uint8)) for time, frame in frames),
                )
                searched = {
                    time: boxes_of(
                        [each for each in detect(models.detector, frame) if each.score >= SURE_SCORE]
                    )
                    for time, frame in sample_frames(video, 0, TESTED_STILLS, 1)
                }
                ours, plain = (
                    _share_found(
                        scan_segment(video, 0, TESTED_STILLS, models, lambda time: None, seats=each), searched
                    )
                    for each in (seats, None)
                )
                report.figure("Baseline: people found by the gated scan alone", plain)
                report.at_least("People found with the seat detector", ours, round(plain - 0.02, 3))


def _share_found(detections: Detections, searched: Mapping[float, np.ndarray]) -> float:
    matches = [
        iou(boxes, detections.boxes[detections.times == time]) > 0.5 for time, boxes in searched.items()
    ]
    return float(
        sum(each[linear_sum_assignment(each, maximize=True)].sum() for each in matches)
        / sum(map(len, matches))
    )
