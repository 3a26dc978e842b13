"""Fits the shipped coefficients: `python -m reid.posture.training FOLDER`, where FOLDER holds ClaBehavior."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
import torch
from torch.nn import functional

from reid.errors import ReidError
from reid.models import store
from reid.models.loading import DEFAULT_EMBEDDER
from reid.posture.augmentation import augmented_crops, choose_examples, crop_counts, graft_heads, grafted
from reid.posture.backbone import BATCH, GRID, Backbone
from reid.posture.classifier import PoseClassifier
from reid.posture.dataset import Example
from reid.posture.head import COEFFICIENTS, Head, Pooling
from reid.posture.kinds import Pose

POOLS, VALUES = 8, 96
STEPS, CROPS_A_STEP, LEARNING_RATE = 500, 64, 2e-3
# Backs are few, and nearly all in one uniform, so they get less of each step than a pose does.
BACK_WEIGHT = 0.4
# Taken off the score for "down", which a new room otherwise gets too often, at a pupil's cost.
DOWN_CAUTION = 0.5
# The variance by which a room's labels are expected to move a crop's scores.
ROOM_VARIANCE = 8


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """A row for each view of each example."""

    tokens: np.ndarray
    poses: np.ndarray
    rooms: np.ndarray
    unaltered: np.ndarray  # for each example, its first row
    backbone_digest: str

    @classmethod
    def of(cls, examples: Sequence[Example], backbone: Backbone) -> "TrainingSet":
        counts, pairs = crop_counts(examples), graft_heads(examples)
        shown = [
            *(examples[row] for row in np.repeat(range(len(examples)), counts)),
            *(face for face, _ in pairs),
        ]
        return cls(
            tokens_of(itertools.chain(augmented_crops(examples), grafted(pairs)), len(shown), backbone),
            np.array([example.pose for example in shown]),
            np.array([example.room for example in shown]),
            np.cumsum(counts) - counts,
            backbone.digest,
        )


def tokens_of(crops: Iterator[np.ndarray], count: int, backbone: Backbone) -> np.ndarray:
    tokens = np.empty((count, GRID**2, backbone.channels), np.float16)
    for start in range(0, count, BATCH):
        tokens[start : start + BATCH] = backbone.tokens(list(itertools.islice(crops, BATCH)))
    return tokens


def features_of(pooling: Pooling, tokens: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.vstack(
        [pooling(tokens[rows[at : at + BATCH]].astype(np.float32)) for at in range(0, len(rows), BATCH)]
    )


class _Network(torch.nn.Module):
    """`Pooling` and `PoseClassifier`, with channels, patches and features dropped at random."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mixing = torch.nn.Linear(channels, POOLS + VALUES)
        self.classifier = torch.nn.Linear(POOLS * VALUES, len(Pose))
        # The pools start as blobs down the middle of the crop.
        down, across = torch.cartesian_prod(*[(torch.arange(GRID) + 0.5) / GRID] * 2).T[..., None]
        self.places = torch.nn.Parameter(
            -8 * ((down - torch.linspace(0.2, 0.75, POOLS)) ** 2 + (across - 0.5) ** 2)
        )

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        mixed = self.mixing(tokens.mul_(functional.dropout(torch.ones_like(tokens[:, :1]), 0.2)))
        is_hidden = torch.rand(*tokens.shape[:2], 1) < 0.2
        shares = (mixed[..., :POOLS] + self.places - 20 * is_hidden).softmax(dim=1)
        features = (shares.transpose(1, 2) @ mixed[..., POOLS:].relu()).flatten(1)
        return self.classifier(functional.dropout(features, 0.3))


def fit(training_set: TrainingSet, rows: np.ndarray) -> Head:
    torch.manual_seed(0)
    network = _Network(training_set.tokens.shape[2])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, STEPS, pct_start=0.15)
    chances = _chances(training_set.poses[rows], training_set.rooms[rows])
    batches = np.random.RandomState(0).choice(rows, (STEPS, CROPS_A_STEP), p=chances)
    for batch in batches:
        scores = network(torch.from_numpy(training_set.tokens[batch]).float())
        optimiser.zero_grad()
        functional.cross_entropy(
            scores, torch.from_numpy(training_set.poses[batch]), label_smoothing=0.1
        ).backward()
        optimiser.step()
        schedule.step()
    fitted = {name: values.numpy() for name, values in network.state_dict().items()}
    pooling = Pooling(fitted["mixing.weight"].T, fitted["mixing.bias"], fitted["places"])
    variance = features_of(pooling, training_set.tokens, batches[:8].ravel()).var(axis=0).sum()
    freedom = float(np.sqrt(ROOM_VARIANCE / variance))
    fitted["classifier.bias"][Pose.DOWN] -= DOWN_CAUTION
    classifier = PoseClassifier(fitted["classifier.weight"].T, fitted["classifier.bias"], freedom)
    return Head(pooling, classifier, training_set.backbone_digest)


def _chances(poses: np.ndarray, rooms: np.ndarray) -> np.ndarray:
    """Poses are drawn equally often, and within a pose a room with few examples is drawn above its share."""
    cells = np.unique(rooms, return_inverse=True)[1] * len(Pose) + poses
    chances = np.bincount(cells)[cells] ** -0.5
    chances *= np.where(poses == Pose.CANNOT_TELL, BACK_WEIGHT, 1) / np.bincount(poses, chances)[poses]
    return chances / chances.sum()


@click.command()
@click.argument("folder", type=click.Path(path_type=Path, exists=True, file_okay=False))
@click.option("--out", type=click.Path(path_type=Path, dir_okay=False), default=COEFFICIENTS)
def main(folder: Path, out: Path) -> None:
    """Fit Deskround's posture model on ClaBehavior, and replace the shipped coefficients."""
    try:
        examples = choose_examples(folder)
        click.echo(f"Embedding {len(examples):,} examples.", err=True)
        training_set = TrainingSet.of(examples, Backbone(store.named(DEFAULT_EMBEDDER, "DESKROUND_EMBEDDER")))
    except ReidError as error:
        raise click.ClickException(str(error)) from error
    out.write_bytes(fit(training_set, np.arange(len(training_set.poses))).to_bytes())
    click.echo(f"Wrote {out}.", err=True)


if __name__ == "__main__":
    main()
