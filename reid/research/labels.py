"""Who is in which box of which frame, as somebody labelled it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from reid.geometry.boxes import intersections
from reid.packing import pack, unpack
from reid.research.errors import LabelError
from reid.research.frames import Frames

FORMAT = 1
UNKNOWN_FRAME = -1
MOST_OUTSIDE = 0.1
_NUMBERS = ("frames", "times", "boxes")
_TEXTS = ("people", "roles", "skin_tones")
Texts = Sequence[str] | np.ndarray


@dataclass(frozen=True, eq=False)
class Labels:
    """One row per box. A file gives frame numbers or times, and `fitted` adds the others."""

    frames: np.ndarray  # from 0, or UNKNOWN_FRAME
    times: np.ndarray  # seconds from the first frame, or NaN
    boxes: np.ndarray  # left, top, width, height in upright pixels
    people: np.ndarray  # "" where the box has no identity
    roles: np.ndarray
    skin_tones: np.ndarray
    name: str = "The labels"  # for messages
    frame_size: tuple[int, int] = (0, 0)  # where it is known
    frame_count: int = 0
    left_out: dict[str, int] = field(default_factory=dict)  # what else the file held, and how much of it

    def __post_init__(self) -> None:
        count = len(self.boxes)
        shapes = {getattr(self, name).shape for name in ("frames", "times", *_TEXTS)}
        if shapes != {(count,)} or self.boxes.shape != (count, 4):
            raise ValueError("Every box needs one frame, time, person, role and skin tone.")

    def __len__(self) -> int:
        return len(self.boxes)

    @classmethod
    def of(
        cls,
        boxes: np.ndarray,
        people: Texts,
        *,
        frames: np.ndarray | None = None,
        times: np.ndarray | None = None,
        roles: Texts | None = None,
        skin_tones: Texts | None = None,
        name: str = "The labels",
    ) -> "Labels":
        """From `frames` or `times`, in any order."""
        if frames is None and times is None:
            raise ValueError("Labels need frames or times.")
        count = len(people)
        people, roles, skin_tones = (
            np.array([""] * count if texts is None else texts, object)
            for texts in (people, roles, skin_tones)
        )
        labels = cls(
            np.full(count, UNKNOWN_FRAME) if frames is None else np.asarray(frames, np.int64),
            np.full(count, np.nan) if times is None else np.asarray(times, float),
            np.asarray(boxes, float).reshape(-1, 4),
            people,
            roles,
            skin_tones,
            name,
        )
        return labels.only(np.lexsort((labels.times, labels.frames)))._checked()

    def only(self, rows: np.ndarray) -> "Labels":
        return replace(self, **{name: getattr(self, name)[rows] for name in (*_NUMBERS, *_TEXTS)})

    def fitted(self, video: Frames) -> "Labels":
        """With both frames and times, unless the labels cannot be of this video."""
        count = len(video.times)
        is_by_frame = not (self.frames == UNKNOWN_FRAME).any()
        is_in_stored_pixels = self.frame_size == video.stored_size if any(self.frame_size) else is_by_frame
        if is_in_stored_pixels and video.stored_size != video.size:
            boxes = self.boxes * np.tile(np.divide(video.size, video.stored_size), 2)
            return replace(self, boxes=boxes, frame_size=video.size).fitted(video)
        if any(self.frame_size) and self.frame_size != video.size:
            raise self._misfit(
                video,
                "are for a picture of {}×{}, and the video is {}×{}".format(*self.frame_size, *video.size),
            )
        # Headers miscount by a few frames, and some programs go by the header.
        if self.frame_count and abs(self.frame_count - count) > 2 + 0.01 * count:
            raise self._misfit(video, f"are for {self.frame_count:,} frames, and the video has {count:,}")
        frames = self.frames
        if not is_by_frame:
            if self.times.max() > video.duration:
                raise self._misfit(
                    video, f"run to {self.times.max():g} s, and the video ends at {video.duration:g} s"
                )
            frames = np.searchsorted((video.times[1:] + video.times[:-1]) / 2, self.times)
        if frames.max(initial=0) >= count:
            raise self._misfit(video, f"run for {frames.max() + 1:,} frames, and the video has {count:,}")
        outside = np.count_nonzero(intersections(self.boxes, np.array([[0, 0, *video.size]])) == 0)
        if outside > MOST_OUTSIDE * len(self):
            raise self._misfit(
                video, "have {:,} of their boxes outside its picture of {}×{}".format(outside, *video.size)
            )
        timed = replace(self, frames=frames, times=video.times[frames])
        return replace(timed, frame_size=video.size, frame_count=count)._checked()

    def to_bytes(self) -> bytes:
        coded = {name: numbered(getattr(self, name)) for name in _TEXTS}
        notes = {name: getattr(self, name) for name in ("name", "frame_size", "frame_count", "left_out")}
        return pack(
            FORMAT,
            notes=json.dumps({**notes, **{name: texts for name, (_, texts) in coded.items()}}),
            **{name: getattr(self, name) for name in _NUMBERS},
            **{name: codes for name, (codes, _) in coded.items()},
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> "Labels":
        arrays = unpack(FORMAT, data)
        notes = json.loads(arrays.pop("notes").item())
        arrays |= {name: np.array(notes.pop(name), object)[arrays[name]] for name in _TEXTS}
        return cls(**{**arrays, **notes, "frame_size": tuple(notes["frame_size"])})

    def _checked(self) -> "Labels":
        people, moments = numbered(self.people)[0], np.where(self.frames < 0, self.times, self.frames)
        order = np.lexsort((people, moments))
        order = order[self.people[order] != ""]
        twice = order[1:][(np.diff(people[order]) == 0) & (np.diff(moments[order]) == 0)]
        if len(twice):
            row = twice[0]
            when = f"{self.times[row]:g} s" if self.frames[row] < 0 else f"frame {self.frames[row]} (from 0)"
            raise LabelError(
                f"{self.name}: {self.people[row]} has two boxes at {when}. Give each person a label of "
                "their own, and one box in a frame."
            )
        return self

    def _misfit(self, video: Frames, fault: str) -> LabelError:
        return LabelError(
            f"{self.name} does not fit {video.name}: the labels {fault}. "
            "Give the very video that was labelled, not a trimmed or resized copy."
        )


def numbered(texts: Texts) -> tuple[np.ndarray, list[str]]:
    """Each text's index into the different ones, by first appearance."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(text, len(numbers)) for text in texts], np.int32), list(numbers)
