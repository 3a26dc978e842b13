"""What a detector with masks or keypoints says of the people in one frame."""

from dataclasses import dataclass

import numpy as np

KEYPOINTS = 17


@dataclass(frozen=True, eq=False)
class Details:
    """A row for each person, in the frame's pixels."""

    boxes: np.ndarray  # (n, 4) left, top, width, height
    scores: np.ndarray  # (n,)
    masks: np.ndarray | None = None  # (n, frame height, frame width) bool
    keypoints: np.ndarray | None = None  # (n, 17, 3) x, y and score, in COCO's order

    def __post_init__(self) -> None:
        count = len(self.scores)
        if self.boxes.shape != (count, 4):
            raise ValueError("Every person needs one box and one score.")
        if self.masks is not None and (self.masks.shape[:-2] != (count,) or self.masks.dtype != bool):
            raise ValueError("Every person needs one mask of true and false.")
        if self.keypoints is not None and self.keypoints.shape != (count, KEYPOINTS, 3):
            raise ValueError(f"Every person needs {KEYPOINTS} keypoints, each with x, y and a score.")

    def __len__(self) -> int:
        return len(self.scores)
