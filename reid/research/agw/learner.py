"""A network in training: a step of descent, and all that must be saved to go on after a kill."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import torch

from reid.research.agw.files import read_tensors, write_tensors
from reid.research.agw.losses import Objective
from reid.research.agw.model import AgwModel

WEIGHT_DECAY = 0.0005
WARM_UP = 0.1  # of the run


def rate_share(step: int, steps: int) -> float:
    """The learning rate rises in a line and falls in a cosine, whatever the run's length."""
    share = (step + 0.5) / steps
    return min(share / WARM_UP, (1 + math.cos(math.pi * share)) / 2)


class Learner:
    def __init__(self, model: AgwModel, people: int) -> None:
        self.model = model
        self.objective = Objective(people, model.network.length).to(model.device)
        self.parts = torch.nn.ModuleList([model.network, self.objective])
        trained = [weight for weight in self.parts.parameters() if weight.requires_grad]
        self.optimiser = torch.optim.Adam(trained, weight_decay=WEIGHT_DECAY, fused=True)
        self.scaler = torch.amp.GradScaler(model.device, enabled=model.device == "cuda")
        self.history: list[dict[str, Any]] = []
        self.best: dict[str, torch.Tensor] = {}

    def step(self, pictures: np.ndarray, labels: np.ndarray, rate: float) -> torch.Tensor:
        self.parts.train()
        self.optimiser.param_groups[0]["lr"] = rate
        people = torch.from_numpy(labels).to(self.model.device)
        with torch.backends.cudnn.flags(enabled=True, deterministic=True):
            pooled = self.model.pooled(pictures)
            loss = self.objective(pooled, self.model.network.bottleneck(pooled), people)
            self.scaler.scale(loss).backward()
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.optimiser.zero_grad()
        self.objective.move_centres(pooled, people)
        return loss.detach()

    def keep_as_best(self) -> None:
        self.best = {key: value.clone() for key, value in self.model.network.state_dict().items()}

    def save(self, path: Path) -> None:
        groups = {"parts": self.parts.state_dict(), "best": self.best, **self.optimiser.state_dict()["state"]}
        tensors = {f"{name}/{key}": value for name, group in groups.items() for key, value in group.items()}
        write_tensors(path, tensors, {"history": self.history, "scaler": self.scaler.state_dict()})

    def restore(self, path: Path) -> None:
        tensors, notes = read_tensors(path)
        groups: dict[str, dict[str, torch.Tensor]] = {}
        for key, value in tensors.items():
            name, _, rest = key.partition("/")
            groups.setdefault(name, {})[rest] = value
        self.parts.load_state_dict(groups.pop("parts"))
        self.best, self.history = groups.pop("best"), notes["history"]
        # The fused optimiser takes its moments to lie in memory as their weights do.
        weights = self.optimiser.param_groups[0]["params"]
        for index, moments in groups.items():
            self.optimiser.state[weights[int(index)]] = {
                key: torch.empty_like(weights[int(index)]).copy_(value)
                if value.ndim
                else value.to(self.model.device, copy=True)
                for key, value in moments.items()
            }
        if notes["scaler"]:
            self.scaler.load_state_dict(notes["scaler"])
