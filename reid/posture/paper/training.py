"""Trains the paper's model, drawing every pose equally often. Training is seeded."""

import copy
import math
from collections.abc import Callable

import numpy as np
import torch
from sklearn.utils.class_weight import compute_sample_weight
from torch import nn

from reid.posture.paper import DEFAULT_SUBSPACES
from reid.posture.paper.model import Model

EPOCHS = 30
PICTURES_A_STEP, FEATURES_A_STEP = 64, 256
# In an epoch, so that a small set is learnt too.
FEWEST_STEPS = 10
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.05
ADAPTING_DRAWS = 12_800


def train(
    rows: np.ndarray,
    poses: np.ndarray,
    subspaces: int = DEFAULT_SUBSPACES,
    after_epoch: Callable[[Model], object] = lambda model: None,
    epochs: int | None = None,
) -> Model:
    """Pictures from `preprocess` train the network and the fusion together; features, the fusion alone."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = Model(np.unique(poses).tolist(), subspaces, rows.shape[1] if rows.ndim == 2 else None)
        weights = compute_sample_weight("balanced", poses)
        _descend(model, rows, poses, weights, epochs or EPOCHS, len(rows), after_epoch)
    return model


def train_further(model: Model, rows: np.ndarray, poses: np.ndarray, weights: np.ndarray) -> Model:
    """A copy that has learnt on, from rows drawn by their weights. Poses new to the model are left out."""
    model, known = copy.deepcopy(model), np.isin(poses, model.poses)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        _descend(model, rows[known], poses[known], weights[known], 1, ADAPTING_DRAWS, lambda model: None)
    return model


def _descend(
    model: Model,
    rows: np.ndarray,
    poses: np.ndarray,
    weights: np.ndarray,
    epochs: int,
    draws: int,
    after_epoch: Callable[[Model], object],
) -> None:
    inputs, truth = torch.tensor(rows), torch.tensor(np.searchsorted(model.poses, poses))
    size = PICTURES_A_STEP if rows.ndim == 3 else FEATURES_A_STEP
    steps = max(math.ceil(draws / size), FEWEST_STEPS)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, epochs * steps, pct_start=0.15)
    for _ in range(epochs):
        model.train()
        for drawn in torch.multinomial(torch.tensor(weights), steps * size, replacement=True).split(size):
            batch = inputs[drawn].float()
            verdict = model(_varied(batch) if batch.ndim == 3 else batch)
            optimiser.zero_grad()
            verdict.loss(truth[drawn]).backward()
            optimiser.step()
            schedule.step()
            model.fusion.update_templates(verdict.salient, truth[drawn])
        after_epoch(model)


def _varied(pictures: torch.Tensor) -> torch.Tensor:
    """Mirrored, scaled, sheared, shifted and lit at random, as another room's camera might."""
    count = len(pictures)
    noise = 2 * torch.rand(count, 2, 3) - 1
    warps = torch.eye(2, 3) * (0.8 + 0.3 * torch.rand(count, 1, 1)) + 0.12 * noise
    warps[:, 0] *= 2 * torch.randint(2, (count, 1)) - 1
    grid = nn.functional.affine_grid(warps, [count, 1, *pictures.shape[1:]], align_corners=False)
    moved = nn.functional.grid_sample(pictures[:, None], grid, padding_mode="border", align_corners=False)
    return 255 * (moved[:, 0] / 255) ** (torch.rand(count, 1, 1) - 0.5).exp()
