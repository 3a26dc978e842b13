"""The adapter against the real library. Every figure here is of simulated people."""

import numpy as np
import pytest
from detectron2.config import get_cfg
from detectron2.engine import DefaultPredictor

from reid.geometry.boxes import corners, iou
from reid.models.details import Details
from reid.models.detectron import matched
from reid.models.interfaces import MIN_SCORE
from reid.scanning.tiled_detection import boxes_of, detect
from tests.detectron.frames import labelled_frames


@pytest.fixture(scope="module")
def frames():
    """Classes that the network never saw."""
    return [frame for seed in range(1, 5) for frame in labelled_frames(seed, 5, (1280, 720))]


@pytest.mark.parametrize("mode", ["mask", "keypoints"])
def test_details_are_what_the_librarys_own_predictor_gives(load, trained, frames, mode):
    config, prefix = get_cfg(), f"DESKROUND_DETECTRON2_{mode.upper()}"
    config.merge_from_file(trained[f"{prefix}_CONFIG"])
    config.MODEL.WEIGHTS, config.MODEL.ROI_HEADS.SCORE_THRESH_TEST = trained[f"{prefix}_WEIGHTS"], MIN_SCORE
    picture = frames[0][0]
    theirs, ours = DefaultPredictor(config)(picture[..., ::-1])["instances"], load(mode).details(picture)
    assert len(ours) > 4
    assert corners(ours.boxes) == pytest.approx(theirs.pred_boxes.tensor.numpy(), abs=0.01)
    assert ours.scores == pytest.approx(theirs.scores.numpy(), abs=1e-4)
    if mode == "mask":
        assert ours.keypoints is None and (ours.masks != theirs.pred_masks.numpy()).sum() < 10
    else:
        assert ours.masks is None
        assert ours.keypoints == pytest.approx(theirs.pred_keypoints.numpy(), abs=0.01)


def test_both_modes_find_simulated_people_with_their_masks_and_keypoints(load, frames):
    detector, overlaps, errors, has_points, count = load("both"), [], [], [], 0
    for picture, truth in frames:
        found = detector.details(picture)
        count += len(found)
        for row, fits in enumerate(iou(truth.boxes, found.boxes)):
            if fits.max(initial=0) >= 0.5:
                mask, points = found.masks[fits.argmax()], found.keypoints[fits.argmax()]
                overlaps.append((mask & truth.masks[row]).sum() / (mask | truth.masks[row]).sum())
                has_points.append(points[:, 2].any())
                distances = np.linalg.norm((points - truth.keypoints[row])[:, :2], axis=1)
                errors.extend(distances[truth.keypoints[row, :, 2] * points[:, 2] > 0] / truth.boxes[row, 3])
    people = sum(len(truth) for _, truth in frames)
    print(
        f"Of {people} simulated people, {len(overlaps) / people:.3f} found, at a precision of "
        f"{len(overlaps) / count:.3f}. Mask IoU {np.mean(overlaps):.3f}. Matched with keypoints "
        f"{np.mean(has_points):.3f}, whose median error is {np.median(errors):.3f} of the height."
    )
    assert len(overlaps) > 0.85 * people and len(overlaps) > 0.75 * count
    assert np.mean(overlaps) > 0.65
    assert np.mean(has_points) > 0.6 and np.median(errors) < 0.08


@pytest.mark.parametrize("mode", ["mask", "keypoints"])
def test_a_scan_finds_people_in_a_frame_and_in_a_window_of_it(load, frames, mode):
    detector, whole, windowed = load(mode), [], []
    for picture, truth in frames:
        whole.extend(iou(truth.boxes, boxes_of(detect(detector, picture))).max(axis=1, initial=0) >= 0.5)
        box = truth.boxes[-1:]
        window = np.hstack([(box[:, :2] - 120).clip(0), box[:, 2:] + 240])
        windowed.append(iou(box, boxes_of(detect(detector, picture, window))).max(initial=0) >= 0.5)
    print(f"Simulated people found: {np.mean(whole):.3f} in frames, {np.mean(windowed):.3f} in windows.")
    assert np.mean(whole) > 0.8 and np.mean(windowed) > 0.7


@pytest.mark.parametrize("size", [(90, 160), (5, 300)])
def test_an_empty_picture_has_nobody(load, size):
    detector, picture = load("both"), np.full((*size, 3), 128, np.uint8)
    found = detector.details(picture)
    assert (found.masks.shape, found.keypoints.shape) == ((0, *size), (0, 17, 3))
    assert detect(detector, picture) == []


def test_keypoints_go_to_one_box_that_overlaps_theirs_by_four_fifths():
    masked = np.array([[0, 0, 10, 100], [50, 0, 10, 100], [0, 0, 10, 99], [90, 0, 10, 100]], float)
    posed = np.array([[90, 0, 10, 80], [50, 0, 10, 79], [0, 0, 10, 90]], float)
    points = np.ones((3, 17, 3)) * np.array([1, 2, 3])[:, None, None]
    both = matched(Details(masked, np.ones(4)), Details(posed, np.ones(3), keypoints=points))
    assert both.keypoints[:, 0, 2].tolist() == [0, 0, 3, 1]
