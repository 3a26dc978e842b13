"""Takes one person's look from a photo or a short clip, if it is good enough to go by."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from reid.errors import PhotoError, VideoError
from reid.geometry.boxes import areas
from reid.models.interfaces import CROP_HEIGHT
from reid.scanning import appearance
from reid.scanning.scan import Models
from reid.scanning.tiled_detection import boxes_of, detect
from reid.video.reading import frame_at, probe

MOST_PIXELS = 100_000_000
LONGEST_CLIP_SECONDS = 60
CLIP_FRAMES = 6
LONGEST_SIDE = 2000
LOWEST_HEIGHT = 100
SURE = 0.8
# Someone else at less than this share of the subject's area is only in the background.
BYSTANDER = 0.4
DARKEST, BRIGHTEST = 50, 215
# The share of a picture's edges that a blur of a few pixels would take away.
LEAST_SHARPNESS = 0.2


@dataclass(frozen=True, eq=False)
class EmbeddedPhoto:
    embeddings: np.ndarray  # one row per usable picture
    portrait: np.ndarray


def embed_photo(path: Path, models: Models) -> EmbeddedPhoto:
    """A clip counts if any of its frames does. Messages do not name the file, whose name may be a child's."""
    embeddings, portraits, faults = [], [], []
    for picture in _images(path):
        try:
            box = _subject(picture, models)
        except PhotoError as fault:
            faults.append(fault)
            continue
        embeddings.append(appearance.embed(picture, box[None], models.embedder)[0])
        portraits.append(appearance.crop(picture, box))
    if not embeddings:
        raise faults[len(faults) // 2]
    return EmbeddedPhoto(np.array(embeddings), portraits[len(portraits) // 2])


def _images(path: Path) -> list[np.ndarray]:
    too_large = PhotoError("This picture is larger than the limit of 100 megapixels. Save it smaller.")
    try:
        with Image.open(path, formats=["JPEG", "PNG", "WEBP", "BMP", "TIFF"]) as photo:
            if photo.width * photo.height > MOST_PIXELS:
                raise too_large
            photo.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
            ImageOps.exif_transpose(photo, in_place=True)
            return [_shrunk(photo if photo.mode == "RGB" else photo.convert("RGB"))]
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        pass
    except (OSError, ValueError, SyntaxError):
        raise PhotoError("This picture is damaged or cut off. Copy it from the camera again.") from None
    try:
        duration = probe(path, name="This file").duration
    except VideoError as error:
        raise PhotoError(f"Give a JPEG or PNG photo, or a clip. {error}") from None
    if duration > LONGEST_CLIP_SECONDS:
        raise PhotoError("This clip is longer than the limit of a minute. A few seconds are enough.")
    times = (duration * (index + 0.5) / CLIP_FRAMES for index in range(CLIP_FRAMES))
    return [_shrunk(Image.fromarray(frame_at(path, time))) for time in times]


def _shrunk(picture: Image.Image) -> np.ndarray:
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return np.asarray(picture)


def _subject(picture: np.ndarray, models: Models) -> np.ndarray:
    boxes = boxes_of([person for person in detect(models.detector, picture) if person.score >= SURE])
    box = boxes[areas(boxes).argmax()] if len(boxes) else np.array([0, 0, *picture.shape[1::-1]])
    grey = cv2.cvtColor(appearance.crop(picture, box), cv2.COLOR_RGB2GRAY)
    darkest, brightest = np.percentile(grey, [3, 97])
    if brightest < DARKEST or darkest > BRIGHTEST:
        raise PhotoError("This is too dark or too bright. Take it in the classroom's own light.")
    if not len(boxes):
        raise PhotoError("Nobody was found in this. Show one person, from the waist up or in full.")
    if (areas(boxes) > BYSTANDER * areas(box)).sum() > 1:
        raise PhotoError("This shows more than one person. Crop it to the one that it is of.")
    if box[3] < LOWEST_HEIGHT:
        raise PhotoError(f"The person is under {LOWEST_HEIGHT} pixels high in this. Take it from closer.")
    if _sharpness(grey) < LEAST_SHARPNESS:
        raise PhotoError("This is blurred. Hold the camera still, and take it again.")
    return box


def _sharpness(grey: np.ndarray) -> float:
    """At the size that the embedder sees, where a large photo's slight softness does not matter."""
    scale = CROP_HEIGHT / len(grey)
    small = cv2.resize(grey.astype(np.float32), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    edges, softened = (
        np.square(np.gradient(each)).sum() for each in (small, cv2.GaussianBlur(small, (0, 0), 1.5))
    )
    return float(1 - np.sqrt(softened / max(edges, 1e-9)))
