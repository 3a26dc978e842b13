"""Cuts the labelled people out of a video, and adds them to a set."""

import enum
import hashlib
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from reid.geometry import boxes
from reid.models.details import Details
from reid.models.interfaces import DetailedDetector, Detector
from reid.research.errors import LabelError
from reid.research.frames import exact_frames_at, read_frames
from reid.research.keys import person_key
from reid.research.labels import Labels
from reid.research.samples import Sample
from reid.research.sets import INDEX, adding, check_new, read_set
from reid.scanning.appearance import crop
from reid.scanning.thresholds import SCANNING
from reid.scanning.tiled_detection import boxes_of, detect
from reid.video.reading import TICK

DEFAULT_IOU = 0.8
DEFAULT_EVERY = 10.0
_NO_NAMES = {"person", "student", "pupil", "child", "boy", "girl", "adult", "teacher", "track"}


class Reach(enum.StrEnum):
    """Within what one label is one person."""

    VIDEO = "video"
    CLASS = "class"
    SET = "set"


@dataclass(frozen=True)
class Added:
    frames: int
    labelled: int  # boxes in those frames
    matched: int  # and so added
    people: int
    people_unmatched: int
    reach: Reach


def add_video(
    set_folder: Path,
    video_path: Path,
    labels: Labels,
    *,
    school_class: str,
    video_name: str,
    detector: Detector | None,
    every_seconds: float = DEFAULT_EVERY,
    iou: float = DEFAULT_IOU,
    reach: Reach | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Added:
    """Takes the first labelled frame of every `every_seconds`. With an `iou` of 0, no detector is used.

    Without a `reach`, names hold for the class, and numbers or codes for the video.
    """
    if not 0 <= iou <= 1 or not 0 < every_seconds < np.inf:
        raise LabelError("The IoU must be from 0 to 1, and the seconds between frames above 0.")
    if iou and detector is None:
        raise ValueError("Matching needs a detector.")
    school_class = _spelt_as_before(school_class, set_folder)
    check_new(set_folder, school_class=school_class, video=video_name)
    video = read_frames(video_path, name=video_name)
    labels = labels.fitted(video).only(labels.people != "")
    if not len(labels):
        raise LabelError(f"{labels.name}: no box says who it is of. Label tracks, and not single shapes.")
    reach = reach or reach_of(set(labels.people))
    keys = _keys(labels, school_class, video_name, reach)
    labels = _sampled(labels, every_seconds)
    times, starts = np.unique(labels.times, return_index=True)
    frames = zip(
        np.split(np.arange(len(labels)), starts[1:]),
        exact_frames_at(video_path, times, name=video_name),
        strict=True,
    )
    with adding(set_folder, school_class=school_class, video=video_name) as addition:
        for done, (rows, frame) in enumerate(frames, 1):
            labelled = _within(labels.boxes[rows], video.size)
            if iou and detector:
                found = _found(detector, frame)
                pairs = match(labelled, found.boxes, iou)
            else:
                found, pairs = (
                    Details(labelled, np.ones(len(rows))),
                    (np.arange(len(rows)), np.arange(len(rows))),
                )
            for row, index in zip(rows[pairs[0]], pairs[1], strict=True):
                box = _within(found.boxes[index], video.size)
                if box[2:].min() < SCANNING.min_box_side:
                    continue
                sample = Sample(
                    picture=video_path,
                    person=keys[labels.people[row]],
                    school_class=school_class,
                    video=video_name,
                    time=float(labels.times[row]),
                    box=tuple(box.round(2).tolist()),
                    frame_size=video.size,
                    role=labels.roles[row],
                    skin_tone=labels.skin_tones[row],
                    keypoints=None
                    if found.keypoints is None
                    else found.keypoints[index] - [*np.rint(box[:2]), 0],
                )
                addition.add(
                    sample, crop(frame, box), None if found.masks is None else crop(found.masks[index], box)
                )
            on_progress(done / len(times))
        if not addition.samples:
            raise LabelError(
                f"{labels.name}: none of {len(labels):,} labelled boxes matches a person in {video_name} at "
                f"IoU {iou:g}. Check that the labels are of this video, or lower the IoU."
            )
    people = len({sample.person for sample in addition.samples})
    return Added(len(times), len(labels), len(addition.samples), people, len(keys) - people, reach)


def match(labelled: np.ndarray, found: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """Rows of each, one to one: as many pairs as overlap by `least`, and of those the closest."""
    overlaps = boxes.iou(labelled, found)
    rows, columns = linear_sum_assignment(
        np.where(overlaps >= least, len(labelled) + overlaps, 0), maximize=True
    )
    kept = overlaps[rows, columns] >= least
    return rows[kept], columns[kept]


def reach_of(labels: Collection[str]) -> Reach:
    """The class, if everyone but a teacher has a name: not “7”, “track 7”, “S07”, “B” or “student B”."""
    others = [label for label in map(str.casefold, labels) if label != "teacher"]
    are_names = (
        not re.search(r"\d", label) and set(re.findall(r"[^\W_]{2,}", label)) - _NO_NAMES for label in others
    )
    return Reach.CLASS if all(are_names) else Reach.VIDEO


def _spelt_as_before(school_class: str, folder: Path) -> str:
    """“4b” after “4B” must not make a second class, with the same children."""
    if not (school_class := " ".join(school_class.split())):
        raise LabelError("The class needs a name.")
    known = {sample.school_class for sample in read_set(folder)} if (folder / INDEX).exists() else set()
    return next((name for name in known if name.casefold() == school_class.casefold()), school_class)


def _sampled(labels: Labels, every_seconds: float) -> Labels:
    firsts = np.unique((labels.times + TICK) // every_seconds, return_index=True)[1]
    return labels.only(np.isin(labels.frames, labels.frames[firsts]))


def _keys(labels: Labels, school_class: str, video: str, reach: Reach) -> dict[str, str]:
    # Labelled again, a video may number its people otherwise, and a trained model must not take them for new.
    digest = hashlib.sha256(labels.boxes.tobytes() + "\n".join(labels.people).encode()).hexdigest()[:8]
    prefixes = {Reach.VIDEO: [school_class, f"{video}@{digest}"], Reach.CLASS: [school_class], Reach.SET: []}
    spelt = str if reach == Reach.VIDEO else str.casefold
    return {label: person_key(*prefixes[reach], spelt(label)) for label in set(labels.people)}


def _found(detector: Detector, frame: np.ndarray) -> Details:
    if isinstance(detector, DetailedDetector):
        return detector.details(frame)
    found = detect(detector, frame)
    return Details(boxes_of(found), np.array([each.score for each in found]))


def _within(box: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return boxes.from_corners(boxes.corners(box.astype(float)).clip(0, np.tile(size, 2)))
