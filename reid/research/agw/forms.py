"""Turns a sample into a network's input: plain, with its mask, or aligned by its keypoints."""

from collections.abc import Sequence

import cv2
import numpy as np

from reid.errors import ReidError
from reid.models.conventions import IMAGENET
from reid.research.samples import Form, Sample
from reid.research.sets import read_picture

# The mask is the fourth channel.
MEAN, SPREAD = (255 * np.array([*IMAGENET[key], 0.5], np.float32) for key in ("mean", "std"))
HEAD, BODY, LEGS = 0.13, 0.37, 0.50
SHOULDERS, HIPS, KNEES_AND_ANKLES = slice(5, 7), slice(11, 13), slice(13, 17)
LEAST_CONFIDENCE = 0.05


class FormError(ReidError):
    """A sample cannot be given to a model in the form that the model needs."""


def check_form(samples: Sequence[Sample], form: Form, least_share: float = 0) -> None:
    if form == Form.PLAIN or not samples:
        return
    count = sum((sample.mask if form == Form.MASK else sample.keypoints) is not None for sample in samples)
    if not count or count < least_share * len(samples):
        needed = "masks" if form == Form.MASK else "keypoints"
        raise FormError(
            f"The {form} form needs {needed}, and {count} of these {len(samples)} pictures have them. "
            f"Make the set with a detector that gives {needed}, or choose the plain form."
        )


def shaped(sample: Sample, form: Form, height: int) -> np.ndarray:
    """Bytes (height, height / 2, channel). A sample with no mask counts as all person."""
    picture = read_picture(sample.picture)
    resized = _resized(picture, height)
    if form == Form.MASK:
        mask = _resized(read_picture(sample.mask), height) if sample.mask else np.full_like(resized, 255)
        return np.dstack([resized, np.uint8(255) * (mask[..., 0] > 127)])
    if form == Form.KEYPOINTS and sample.keypoints is not None:
        return _aligned(resized, sections(sample.keypoints, len(picture)))
    return resized


def normalised(pictures: np.ndarray) -> np.ndarray:
    channels = pictures.shape[-1]
    return (pictures - MEAN[:channels]) / SPREAD[:channels]


def sections(keypoints: np.ndarray, height: int) -> tuple[float, float, float]:
    """Where head, body and legs end, in heights of the picture. Past 1, a part is out of sight."""
    shoulders, hips, legs = (_level(keypoints[part], height) for part in (SHOULDERS, HIPS, KNEES_AND_ANKLES))
    if shoulders and not hips:
        hips = shoulders * (HEAD + BODY) / HEAD
    elif hips and not shoulders:
        shoulders = hips * HEAD / (HEAD + BODY)
    if not shoulders < hips:
        return HEAD, HEAD + BODY, 1
    return shoulders, hips, 1 if legs and hips < 1 else max(1, hips / (HEAD + BODY))


def _level(keypoints: np.ndarray, height: int) -> float:
    """The mean height of those that were seen, or 0."""
    levels = keypoints[:, 1] / height
    seen = levels[(keypoints[:, 2] >= LEAST_CONFIDENCE) & (levels > 0) & (levels <= 1)]
    return float(seen.mean()) if len(seen) else 0


def _aligned(picture: np.ndarray, ends: tuple[float, float, float]) -> np.ndarray:
    height, width = picture.shape[:2]
    levels = np.interp((np.arange(height) + 0.5) / height, np.cumsum([0, HEAD, BODY, LEGS]), [0, *ends])
    columns, rows = np.meshgrid(np.arange(width), levels * height - 0.5)
    aligned = cv2.remap(
        picture, columns.astype("f4"), rows.astype("f4"), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    aligned[levels > 1] = MEAN[:3].round()
    return aligned


def _resized(picture: np.ndarray, height: int) -> np.ndarray:
    interpolation = cv2.INTER_AREA if len(picture) > height else cv2.INTER_LINEAR
    return cv2.resize(picture, (height // 2, height), interpolation=interpolation)
