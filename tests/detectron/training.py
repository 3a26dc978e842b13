"""Trains the small network, and saves each head as users would have it."""

import pickle
from pathlib import Path

import cv2
import numpy as np
import torch
import yaml
from detectron2.checkpoint import DetectionCheckpointer
from detectron2.config import get_cfg
from detectron2.modeling import build_model
from detectron2.structures import BitMasks, Boxes, Instances, Keypoints
from detectron2.utils.events import EventStorage

from reid.geometry.boxes import corners
from tests.detectron.frames import labelled_frames

CONFIG = Path(__file__).with_name("small.yaml")
SEEDS = range(100, 130)
STEPS, BATCH = 500, 2
SHOWN = (384, 216)


def small_config():
    config = get_cfg()
    config.merge_from_file(str(CONFIG))
    return config


def train(folder):
    torch.manual_seed(0)
    random, network = np.random.default_rng(0), build_model(small_config())
    frames = [frame for seed in SEEDS for frame in labelled_frames(seed, 5, (640, 360))]
    optimiser = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=STEPS, pct_start=0.1)
    with EventStorage():
        for _ in range(STEPS):
            batch = [_example(*frames[index], random) for index in random.integers(len(frames), size=BATCH)]
            optimiser.zero_grad()
            losses = network(batch)
            (sum(losses.values()) - 0.7 * losses["loss_keypoint"]).backward()
            optimiser.step()
            schedule.step()
    _save(network, folder)


def _example(picture, truth, random):
    """A part of the frame, a little larger or smaller, as the windows of a scan are."""
    scale = SHOWN[0] / picture.shape[1] * random.uniform(0.85, 1.2)
    shift = random.uniform(-1, 0, 2) * (np.multiply(picture.shape[1::-1], scale) - SHOWN + 40) + 20
    move = np.column_stack([scale * np.eye(2), shift + (scale - 1) / 2])
    picture = cv2.warpAffine(cv2.GaussianBlur(picture, (0, 0), 0.6), move, SHOWN, borderValue=(128,) * 3)
    masks = np.array([cv2.warpAffine(mask.view(np.uint8), move, SHOWN) > 0 for mask in truth.masks])
    boxes = Boxes(torch.tensor(corners(truth.boxes) * scale + np.tile(shift, 2)))
    boxes.clip(SHOWN[::-1])
    points = torch.tensor(truth.keypoints * [scale, scale, 2] + [*shift, 0])
    people = Instances(
        SHOWN[::-1],
        gt_boxes=boxes,
        gt_classes=torch.zeros(len(truth), dtype=torch.int64),
        gt_masks=BitMasks(torch.from_numpy(masks)),
        gt_keypoints=Keypoints(points),
    )
    image = torch.from_numpy(picture[..., ::-1].transpose(2, 0, 1).astype(np.float32, order="C"))
    return {"image": image, "instances": people[boxes.nonempty(4)]}


def _save(network, folder):
    """Masks in the zoo's format, and keypoints in the trainer's."""
    weights = {key: value.numpy() for key, value in network.state_dict().items() if "keypoint" not in key}
    weights["proposal_generator.anchor_generator.cell_anchors.0"] = np.zeros((6, 4), np.float32)
    (folder / "mask.pkl").write_bytes(pickle.dumps({"model": weights, "__author__": "A test"}, protocol=2))
    (folder / "mask.yaml").write_text(yaml.dump({"_BASE_": str(CONFIG), "MODEL": {"KEYPOINT_ON": False}}))
    config = small_config()
    # At another size, so that the two modes' boxes differ.
    config.merge_from_list(["MODEL.MASK_ON", False, "INPUT.MIN_SIZE_TEST", 208])
    (folder / "keypoints.yaml").write_text(config.dump())
    del network.roi_heads.mask_head
    DetectionCheckpointer(network, str(folder), save_to_disk=True).save("keypoints", iteration=STEPS)
