"""Detectron2's Mask R-CNN and Keypoint R-CNN as a detector. Only its own environment imports this."""

import threading
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from detectron2.data.transforms import ResizeShortestEdge, ResizeTransform
from detectron2.modeling import detector_postprocess
from scipy.optimize import linear_sum_assignment
from threadpoolctl import ThreadpoolController

from reid.geometry.boxes import from_corners, iou
from reid.models.details import KEYPOINTS, Details
from reid.models.detectron_files import load_network
from reid.models.detectron_settings import Choice
from reid.models.interfaces import DetailedDetector

PERSON = 0
SAME_PERSON = 0.8
# The scale that a scan asks for suits a network that is made for images of this size, as the zoo's are.
USUAL_SHORT_SIDE, USUAL_LONG_SIDE = 750, 1333
SMALLEST_SIDE = 32


class Detectron2Detector(DetailedDetector):
    """With both modes, the mask network finds the people, and the other runs only for `details`."""

    is_cheaper_on_windows = True

    def __init__(self, choices: Sequence[Choice], device: str) -> None:
        self._networks = [_Network(choice, device) for choice in choices]
        self._lock = threading.Lock()  # A network is altered for each run, and takes all the cores.
        self.runtime = f"Detectron2 {device}"
        self.name = "detectron2:" + "+".join(network.name for network in self._networks)

    def __call__(self, images: list[np.ndarray], scale: float) -> list[tuple[np.ndarray, np.ndarray]]:
        with self._lock:
            found = [self._networks[0].boxes(image, scale) for image in images]
        return [(each.boxes, each.scores) for each in found]

    def details(self, frame: np.ndarray) -> Details:
        """Of a whole RGB frame, seen at the size that the config gives."""
        found = [network.details(frame) for network in self._networks]
        return matched(*found) if len(found) > 1 else found[0]


def matched(masked: Details, posed: Details) -> Details:
    """`masked` with the keypoints of the same people. Whoever has no match gets keypoints that score 0."""
    overlaps = iou(masked.boxes, posed.boxes)
    rows, columns = linear_sum_assignment(np.where(overlaps >= SAME_PERSON, overlaps, 0), maximize=True)
    close = overlaps[rows, columns] >= SAME_PERSON
    keypoints = np.zeros((len(masked), KEYPOINTS, 3), np.float32)
    keypoints[rows[close]] = np.asarray(posed.keypoints)[columns[close]]
    return replace(masked, keypoints=keypoints)


class _Network:
    def __init__(self, choice: Choice, device: str) -> None:
        self._model, config, digest = load_network(choice, device)
        self._mode, self._input = choice.mode, config.INPUT
        self._pools = ThreadpoolController()
        self.name = f"{choice.mode}@{digest}"

    def boxes(self, frame: np.ndarray, scale: float) -> Details:
        if short_side := self._input.MIN_SIZE_TEST:
            scale *= min(short_side / USUAL_SHORT_SIDE, self._input.MAX_SIZE_TEST / USUAL_LONG_SIDE)
        height, width = (max(round(side * scale), SMALLEST_SIDE) for side in frame.shape[:2])
        return self._run(frame, ResizeTransform(*frame.shape[:2], height, width), head="")

    def details(self, frame: np.ndarray) -> Details:
        resize = ResizeShortestEdge(self._input.MIN_SIZE_TEST, self._input.MAX_SIZE_TEST, "choice")
        return self._run(frame, resize.get_transform(frame), head=self._mode)

    @torch.no_grad()
    def _run(self, frame: np.ndarray, resize: Any, head: str) -> Details:
        pixels = resize.apply_image(frame)[..., :: -1 if self._input.FORMAT == "BGR" else 1]
        image = torch.from_numpy(pixels.transpose(2, 0, 1).astype(np.float32, order="C"))
        # In a crowd these heads cost more than all the rest, and a scan reads neither.
        self._model.roi_heads.mask_on, self._model.roi_heads.keypoint_on = head == "mask", head == "keypoints"
        # A scan holds NumPy to one thread, and in this environment PyTorch shares its library.
        threads = self._pools.limit(limits=torch.get_num_threads(), user_api="blas")
        with threads, warnings.catch_warnings(action="ignore"):
            [found] = self._model.inference([{"image": image}], do_postprocess=False)
            people = detector_postprocess(found[found.pred_classes == PERSON], *frame.shape[:2]).to("cpu")
        return Details(
            from_corners(people.pred_boxes.tensor.numpy().astype(float)),
            people.scores.numpy(),
            people.pred_masks.numpy() if head == "mask" else None,
            people.pred_keypoints.numpy().reshape(-1, KEYPOINTS, 3) if head == "keypoints" else None,
        )
