"""JPEGs of a video: whole frames, the small crops on the review page, and the empty-looking room."""

import io
import zipfile

import cv2
import numpy as np
from django.core.exceptions import ValidationError
from django.db.models.fields.files import FieldFile
from django.http import Http404

from classroom.core.storage import seekable
from classroom.models.videos import CROP_SIDE, Video
from reid.errors import VideoError
from reid.geometry.boxes import grown
from reid.scanning import appearance
from reid.video.stills import frame_apart, jpeg

FRAME_SIDE = 1920


def frame(file: FieldFile, time: float) -> bytes:
    try:
        return frame_apart(seekable(file), time, FRAME_SIDE)
    except VideoError as error:
        raise ValidationError(str(error)) from None


def backdrop(picture: np.ndarray, boxes: np.ndarray) -> bytes:
    picture = picture.copy()
    for box in grown(boxes, 0.15):
        person = appearance.crop(picture, box)
        person[:] = cv2.resize(cv2.resize(person, (2, 3), interpolation=cv2.INTER_AREA), person.shape[1::-1])
    return jpeg(picture, FRAME_SIDE)


class Crops:
    """Collects a segment's crops as they are embedded."""

    def __init__(self) -> None:
        self.jpegs: list[tuple[float, bytes]] = []

    def add(self, time: float, picture: np.ndarray, box: np.ndarray) -> None:
        self.jpegs.append((time, jpeg(appearance.crop(picture, grown(box, 0.06)), CROP_SIDE)))

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            for number, (_time, each) in enumerate(sorted(self.jpegs, key=lambda timed: timed[0])):
                archive.writestr(str(number), each)
        return file.getvalue()


def stored_crop(video: Video, number: int) -> bytes:
    """Crops are numbered through the whole video."""
    for segment in video.segments.only("video", "crops", "crop_count"):
        if number < segment.crop_count:
            with segment.crops.open("rb") as file, zipfile.ZipFile(file) as archive:
                return archive.read(str(number))
        number -= segment.crop_count
    raise Http404
