"""Array-backed detections: the result of the costly stage, stored so that the later ones can be redone."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reid.errors import ModelError
from reid.geometry.landmarks import Landmarks
from reid.geometry.views import Shot
from reid.packing import pack, renamed, restored, unpack

FORMAT = 1
STORED_AS = {"embeddings": "features", "embedding_rows": "feature_rows"}
# From one scanned frame to the next.
STEP_SECONDS = 0.5


@dataclass(frozen=True, eq=False)
class Detections:
    """Rows in order of time.

    Someone who sits still is embedded once for many frames, so there are fewer `embeddings` than
    detections. `embedding_rows` says which one each detection has.
    """

    times: np.ndarray  # (n,) seconds from the first frame
    boxes: np.ndarray  # (n, 4) left, top, width, height in upright full-size pixels
    scores: np.ndarray  # (n,) the detector's confidence
    motions: np.ndarray  # (n,) the share of the box that changed since the previous frame
    embeddings: np.ndarray  # (m, d)
    embedding_rows: np.ndarray  # (n,)
    shots: list[Shot]  # where the camera may have moved
    frame_size: tuple[int, int]  # width, height
    models: dict[str, str]  # the models and parameters that made this

    def __post_init__(self) -> None:
        for field, dtype in [
            ("times", np.float64),
            ("boxes", np.float32),
            ("scores", np.float32),
            ("motions", np.float32),
            ("embeddings", np.float16),
            ("embedding_rows", np.int32),
        ]:
            object.__setattr__(self, field, np.asarray(getattr(self, field), dtype))
        count = len(self.times)
        shapes = {array.shape for array in (self.times, self.scores, self.motions, self.embedding_rows)}
        if shapes != {(count,)} or self.boxes.shape != (count, 4) or self.embeddings.ndim != 2:
            raise ValueError("Every detection needs one time, box, score, motion and embedding row.")
        if not all(np.isfinite(array).all() for array in (self.times, self.boxes, self.embeddings)):
            raise ValueError("Times, boxes and embeddings must be finite.")
        if (np.diff(self.times) < 0).any():
            raise ValueError("Detections must be in order of time.")
        if (self.boxes[:, 2:] <= 0).any():
            raise ValueError("Boxes must have a width and a height.")
        if ((self.embedding_rows < 0) | (self.embedding_rows >= len(self.embeddings))).any():
            raise ValueError("An embedding row points outside the embeddings.")

    def __len__(self) -> int:
        return len(self.times)

    def frames(self) -> list[slice]:
        """The rows of each frame in which somebody was seen."""
        starts = np.flatnonzero(np.diff(self.times, prepend=-np.inf)).tolist()
        return [slice(*pair) for pair in itertools.pairwise([*starts, len(self)])]

    def to_bytes(self) -> bytes:
        landmarks = [shot.landmarks for shot in self.shots]
        return pack(
            FORMAT,
            **{
                **renamed(vars(self), STORED_AS),
                "models": json.dumps(self.models),
                "shots": np.array([(shot.time, len(shot.landmarks.points)) for shot in self.shots]),
                "points": np.vstack([np.empty((0, 2), np.float32), *(each.points for each in landmarks)]),
                "descriptors": np.vstack(
                    [np.empty((0, 32), np.uint8), *(each.descriptors for each in landmarks)]
                ),
            },
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> "Detections":
        arrays = restored(unpack(FORMAT, data), STORED_AS)
        width, height = arrays.pop("frame_size").tolist()
        models = json.loads(arrays.pop("models").item())
        times, counts = arrays.pop("shots").reshape(-1, 2).T
        points, descriptors = (
            np.split(arrays.pop(name), np.cumsum(counts).astype(int))[:-1]
            for name in ("points", "descriptors")
        )
        shots = [
            Shot(time, Landmarks(*each, (width, height)))
            for time, each in zip(times.tolist(), zip(points, descriptors, strict=True), strict=True)
        ]
        return cls(**arrays, shots=shots, frame_size=(width, height), models=models)

    @classmethod
    def joined(cls, parts: Sequence["Detections"]) -> "Detections":
        """The segments of one video as one, in whatever order they come."""
        first = parts[0]
        if any(part.models != first.models for part in parts):
            raise ModelError(
                "Parts of this video were processed with different models, whose results cannot be "
                "mixed. Process the whole video again."
            )
        if any(part.frame_size != first.frame_size for part in parts):
            raise ValueError("The parts have different frame sizes.")
        filled = sorted((part for part in parts if len(part)), key=lambda part: part.times[0]) or [first]
        offsets = np.cumsum([0] + [len(part.embeddings) for part in filled[:-1]])
        return cls(
            times=np.concatenate([part.times for part in filled]),
            boxes=np.concatenate([part.boxes for part in filled]),
            scores=np.concatenate([part.scores for part in filled]),
            motions=np.concatenate([part.motions for part in filled]),
            embeddings=np.concatenate([part.embeddings for part in filled]),
            embedding_rows=np.concatenate(
                [part.embedding_rows + offset for part, offset in zip(filled, offsets, strict=True)]
            ),
            shots=sorted((shot for part in parts for shot in part.shots), key=lambda shot: shot.time),
            frame_size=first.frame_size,
            models=first.models,
        )
