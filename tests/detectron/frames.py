"""Simulated frames with each person's box, mask and keypoints."""

import cv2
import numpy as np

from deskround.simulation import rows_room, simulate_lesson
from deskround.simulation.video.body import build_body
from deskround.simulation.video.stage import Stage
from reid.models.details import Details

SECONDS = 60
FEWEST_PIXELS = 100


def labelled_frames(seed, count, size):
    """One class, whose looks follow from the seed. A hidden keypoint scores 0."""
    lesson = simulate_lesson(rows_room(2, 3), seconds=SECONDS, seed=seed)
    stage = Stage(lesson, size, uniform=False, seed=seed)
    for time in np.linspace(1, SECONDS - 1, count):
        picture, owner = stage.compose(time)
        shown = [index for index in range(len(stage.people)) if (owner == index).sum() >= FEWEST_PIXELS]
        masks = np.array([owner == index for index in shown])
        points = np.array([_keypoints(stage, index, time) for index in shown])
        x, y = np.moveaxis(points.astype(int).clip(0, np.subtract(size, 1)), 2, 0)
        is_seen = owner[y, x] == np.array(shown)[:, None]
        boxes = np.array([cv2.boundingRect(mask.view(np.uint8)) for mask in masks], float)
        yield picture, Details(boxes, np.ones(len(shown)), masks, np.dstack([points, is_seen]))


def _keypoints(stage, index, time):
    """The ends of the capsules that the renderer draws, in COCO's order."""
    person, place = stage.people[index], stage._places_at(time)[index]
    pose, x, y, heading = stage._stance(person, time, *place)
    body = build_body(stage._looks[person], pose, x, y, heading)
    head, arms, legs = body[8:18], body[18:-6], body[-6:]
    arms, legs = (arms[: len(arms) // 2], arms[len(arms) // 2 :]), (legs[:3], legs[3:])
    joints = [
        *[head[2].end, head[4].start, head[7].start, head[6].start, head[9].start],
        *[arm[0].start for arm in arms],
        *[arm[-2].start for arm in arms],
        *[arm[-2].end for arm in arms],
        *[leg[0].start for leg in legs],
        *[leg[1].start for leg in legs],
        *[leg[1].end for leg in legs],
    ]
    true, drawn = stage.camera.project(np.array([(*place, 0.8), (x, y, 0.8)]))
    return stage.camera.project(np.array(joints)) + np.rint(true - drawn) + 0.5
