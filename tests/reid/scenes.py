"""Detections with known truth, as a faultless detector would give them, for testing what comes after it."""

import cv2
import numpy as np

from reid.arrays import unit
from reid.geometry.landmarks import Landmarks
from reid.geometry.views import Shot
from reid.scanning import appearance
from reid.scanning.detections import STEP_SECONDS, Detections

SIZE = (1280, 720)
MODELS = {"embedder": "made up"}
SEATS = {"1": (2, 2), "2": (6, 2), "3": (2, 5), "4": (6, 5)}


def to_picture(x, y, height=0.0):
    """A camera on the back wall, 2.8 m up, that embeddings down at the room."""
    tilt, right, ahead, down = np.radians(25), x - 4, 8.5 - y, 2.8 - height
    depth = ahead * np.cos(tilt) + down * np.sin(tilt)
    return 640 + 600 * right / depth, 360 + 600 * (down * np.cos(tilt) - ahead * np.sin(tilt)) / depth


FLOOR_POINTS = [[*to_picture(x, y), x, y] for x, y in [(1, 1), (7, 1), (6, 5), (2, 5), (4, 3)]]


def box_at(x, y, is_seated, seated_height=1.2):
    # A desk hides a seated pupil's legs.
    highest, lowest = (seated_height, seated_height - 0.6) if is_seated else (1.7, 0)
    (head_x, top), (foot_x, bottom) = to_picture(x, y, highest), to_picture(x, y, lowest)
    width = to_picture(x + 0.5, y, 1)[0] - to_picture(x, y, 1)[0]
    return (head_x + foot_x - width) / 2, top, width, bottom - top


def moments(start, end):
    return np.arange(start, end, STEP_SECONDS).tolist()


def sits(start, end, place, **options):
    return [(time, box_at(*place, True, **options)) for time in moments(start, end)]


def walks(start, end, origin, goal):
    return [
        (time, box_at(*(origin + np.subtract(goal, origin) * (time - start) / (end - start)), False))
        for time in moments(start, end)
    ]


def stands(start, end, place):
    return walks(start, end, place, place)


def look(name):
    return unit(np.random.default_rng(list(name.encode())).normal(size=appearance.LENGTH))


def room_picture(shift=0, seed=0):
    """Patches of colour with plenty of corners, seen `shift` pixels further to the right."""
    rng, picture = np.random.default_rng(seed), np.full((SIZE[1], SIZE[0] + 400, 3), 128, np.uint8)
    for left, top, width, height in rng.integers((0, 0, 15, 15), (1680, 720, 90, 90), (500, 4)).tolist():
        picture[top : top + height, left : left + width] = rng.integers(0, 255, 3)
    return picture[:, shift : shift + SIZE[0]].copy()


def landmarks(picture):
    thumbnail = cv2.resize(picture, (480, 270), interpolation=cv2.INTER_AREA)
    return Landmarks.of(thumbnail, np.empty((0, 4)), SIZE)


def scene(people, *, in_uniform=False, shifts=((0, 0),)):
    """`people` has rows of time and box by name, and `shifts` the camera's moves. Gives the names too."""
    rows = sorted((time, name, box) for name, own in people.items() for time, box in own)
    times, names, boxes = (np.array(column) for column in zip(*rows, strict=True))
    for start, shift in np.column_stack(
        [[start for start, _ in shifts], np.diff([0, *dict(shifts).values()])]
    ):
        boxes[times >= start, 0] -= shift
    noise = np.random.default_rng(0).normal(size=(len(rows), appearance.LENGTH)) * 0.01
    embeddings = {name: look("uniform" if in_uniform and name != "teacher" else name) for name in people}
    detections = Detections(
        times=times,
        boxes=boxes,
        scores=np.full(len(rows), 0.99),
        motions=np.full(len(rows), 0.1),
        embeddings=np.array([embeddings[name] for name in names]) + noise,
        embedding_rows=np.arange(len(rows)),
        shots=[Shot(start, landmarks(room_picture(shift))) for start, shift in shifts],
        frame_size=SIZE,
        models=MODELS,
    )
    return detections, names
