import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

STILL_SIDE = 1920
PORTRAIT_HEIGHT = 180


def still(frame: np.ndarray) -> bytes:
    picture = Image.fromarray(frame)
    picture.thumbnail((STILL_SIDE, STILL_SIDE))
    return _jpeg(picture)


def crop(frame: np.ndarray, box: Sequence[float]) -> Image.Image:
    left, top, width, height = box
    picture = Image.fromarray(frame).crop((left, top, left + max(width, 2), top + max(height, 2)))
    return picture.resize((max(1, round(picture.width * PORTRAIT_HEIGHT / picture.height)), PORTRAIT_HEIGHT))


def side_by_side(crops: Sequence[Image.Image]) -> bytes:
    gap = 4
    strip = Image.new("RGB", (sum(each.width + gap for each in crops) - gap, PORTRAIT_HEIGHT), "white")
    left = 0
    for each in crops:
        strip.paste(each, (left, 0))
        left += each.width + gap
    return _jpeg(strip)


def _jpeg(picture: Image.Image) -> bytes:
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()
