"""Gallery enrolment: one person's embedding from a photo or a short clip, after checks of its quality."""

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


@dataclass(frozen=True)
class PhotoThresholds:
    # The detector's score. A portrait's subject is easy to find, so a lower one is on something else.
    min_score: float = 0.8
    # Pixels. A lower person would be enlarged for the embedder, and look blurred.
    min_height: int = 100
    # Share of the subject's area. Someone smaller is only in the background.
    bystander_area: float = 0.4
    # Levels of 255. Clothes have no colour left in a crop that is all darker, or all brighter.
    darkest: int = 50
    brightest: int = 215
    # The share of the crop's edges that a blur of a few pixels takes away. A blurred crop loses less.
    min_sharpness: float = 0.2


PHOTOS = PhotoThresholds()


@dataclass(frozen=True, eq=False)
class EmbeddedPhoto:
    embeddings: np.ndarray  # one row per usable image
    portrait: np.ndarray


def embed_photo(path: Path, models: Models) -> EmbeddedPhoto:
    """A clip counts if any of its frames does. Messages do not name the file, whose name may be a child's."""
    embeddings, portraits, faults = [], [], []
    for image in _images(path):
        try:
            box = _subject(image, models)
        except PhotoError as fault:
            faults.append(fault)
            continue
        embeddings.append(appearance.embed(image, box[None], models.embedder)[0])
        portraits.append(appearance.crop(image, box))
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


def _shrunk(image: Image.Image) -> np.ndarray:
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return np.asarray(image)


def _subject(image: np.ndarray, models: Models) -> np.ndarray:
    boxes = boxes_of([each for each in detect(models.detector, image) if each.score >= PHOTOS.min_score])
    box = boxes[areas(boxes).argmax()] if len(boxes) else np.array([0, 0, *image.shape[1::-1]])
    grey = cv2.cvtColor(appearance.crop(image, box), cv2.COLOR_RGB2GRAY)
    darkest, brightest = np.percentile(grey, [3, 97])
    if brightest < PHOTOS.darkest or darkest > PHOTOS.brightest:
        raise PhotoError("This is too dark or too bright. Take it in the classroom's own light.")
    if not len(boxes):
        raise PhotoError("Nobody was found in this. Show one person, from the waist up or in full.")
    if (areas(boxes) > PHOTOS.bystander_area * areas(box)).sum() > 1:
        raise PhotoError("This shows more than one person. Crop it to the one that it is of.")
    if box[3] < PHOTOS.min_height:
        raise PhotoError(f"The person is under {PHOTOS.min_height} pixels high in this. Take it from closer.")
    if _sharpness(grey) < PHOTOS.min_sharpness:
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
