"""The fusion on top of the paper's network, or on top of another method's features."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from reid.posture.kinds import Pose
from reid.posture.paper.fusion import Fusion, Verdict
from reid.posture.paper.network import Network

NEVER_TRAINED = -30.0
_BATCH = 128


class Model(nn.Module):
    """Reads `preprocess`'s pictures or, given a number of `features`, rows of that many."""

    def __init__(self, poses: Sequence[int], subspaces: int, features: int | None = None) -> None:
        super().__init__()
        self.poses = [Pose(pose) for pose in poses]
        self.network = nn.Identity() if features else Network()
        self.fusion = Fusion(features or self.network.size, len(poses), subspaces)

    def forward(self, rows: torch.Tensor) -> Verdict:
        return self.fusion(self.network(rows))

    def features(self, rows: np.ndarray) -> np.ndarray:
        self.eval()
        with torch.no_grad():
            batches = torch.tensor(rows).split(_BATCH)
            return torch.cat([self.network(batch.float()) for batch in batches]).numpy()

    def log_probabilities(self, rows: np.ndarray) -> np.ndarray:
        answers = np.full((len(rows), len(Pose)), NEVER_TRAINED, np.float32)
        self.eval()
        with torch.no_grad():
            for start in range(0, len(rows), _BATCH):
                batch = torch.tensor(rows[start : start + _BATCH], dtype=torch.float32)
                answers[start : start + _BATCH, self.poses] = self(batch).answer.numpy()
        return answers
