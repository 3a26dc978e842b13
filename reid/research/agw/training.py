"""Fine-tunes AGW on a split, keeping the epoch that is best on its validation people."""

import hashlib
import itertools
import math
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from reid.models import best_device
from reid.models.conventions import IMAGENET
from reid.research.agw.batches import augmented, balanced, by_person
from reid.research.agw.files import read_model
from reid.research.agw.folder import RunFolder
from reid.research.agw.forms import check_form, shaped
from reid.research.agw.imagenet import shrink_filters, wake_outputs
from reid.research.agw.learner import Learner, rate_share
from reid.research.agw.model import AgwModel, precision
from reid.research.agw.settings import CPU_HEIGHT, FULL_HEIGHT, Settings, TrainingError
from reid.research.agw.validation import chosen_for_validation, validation_scores
from reid.research.samples import Form, Sample, Split

FORMAT = 1
CPU_FROZEN_STAGES = 1
LEAST_SHARE = 0.5  # of pictures with the mask or keypoints that a form needs


def train(
    split: Split,
    out: Path,
    settings: Settings,
    *,
    start: Path | None = None,
    on_progress: Callable[[float], None],
) -> dict[str, Any]:
    """Makes `out` a model folder, and returns what its model.json holds.

    `on_progress` gets the share done, and may raise to end the run. The same call then resumes it.
    """
    groups, checks = by_person(split.training), chosen_for_validation(split.validation, settings.seed)
    _check(split, groups, checks, settings.form)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        model = read_model(start)
        if start is None:
            shrink_filters(model.network.base)
            wake_outputs(model.network.base)
        settings = _settled(settings, model, is_imagenet=start is None)
        _adapt(model, settings)
        learner = Learner(model, len(groups))
    folder = RunFolder(out, _fingerprint([*groups, checks], model, settings, lambda: on_progress(0)))
    with folder.claimed():
        if not (summary := folder.summary()):
            folder.restore(learner)
            while not _is_over(learner.history, settings):
                _epoch(learner, groups, checks, settings, on_progress)
                folder.save(learner)
            model.network.load_state_dict(learner.best)
            summary = folder.finish(model, _card(split, settings, learner))
    on_progress(1)
    return summary


def _check(split: Split, groups: list[list[Sample]], checks: list[Sample], form: Form) -> None:
    for part, count in ("training", len(groups)), ("validation", len(by_person(checks))):
        if count < 2:
            raise TrainingError(
                f"The {part} part needs at least two people with two pictures each, and has {count}. "
                "Label more people: a set takes about ten."
            )
    check_form(split.training, form, LEAST_SHARE)
    check_form(split.validation, form, LEAST_SHARE)


def _settled(settings: Settings, model: AgwModel, is_imagenet: bool) -> Settings:
    if model.form == Form.MASK and settings.form != Form.MASK:
        raise TrainingError("The starting weights take a mask, so they can only be trained in the mask form.")
    is_cpu = best_device() == "cpu"
    height = CPU_HEIGHT if is_cpu and is_imagenet else model.height
    frozen = CPU_FROZEN_STAGES if is_cpu and settings.form != Form.MASK else 0
    return replace(
        settings,
        height=FULL_HEIGHT if settings.form == Form.KEYPOINTS else settings.height or height,
        frozen_stages=frozen if settings.frozen_stages is None else settings.frozen_stages,
    )


def _adapt(model: AgwModel, settings: Settings) -> None:
    if settings.form == Form.MASK and model.form != Form.MASK:
        model.network.add_mask_channel()
    model.form, model.height = settings.form, settings.height or model.height
    model.network.base.freeze(settings.frozen_stages or 0)
    model.place(best_device())


def _fingerprint(
    groups: list[list[Sample]], model: AgwModel, settings: Settings, on_group: Callable[[], None]
) -> str:
    """Of all that decides the result. It reads every picture, so a damaged one is found at once."""
    digest = hashlib.sha256(repr((model.name, asdict(settings), [len(group) for group in groups])).encode())
    for group in groups:
        for sample in group:
            digest.update(shaped(sample, model.form, model.height).tobytes())
        on_group()
    return digest.hexdigest()[:16]


def _epoch(
    learner: Learner,
    groups: list[list[Sample]],
    checks: list[Sample],
    settings: Settings,
    on_progress: Callable[[float], None],
) -> None:
    """Epoch 0 only scores the starting weights, which are kept if training never beats them."""
    model, epoch = learner.model, len(learner.history)
    size = min(settings.batch_people, len(groups)) * settings.batch_pictures
    count = min(settings.epoch_batches, math.ceil(sum(map(len, groups)) / size))
    steps, done = count * settings.epochs, count * max(epoch - 1, 0)
    # An epoch's draws depend on its number alone, so a resumed run repeats them.
    random = np.random.default_rng([settings.seed, epoch])
    batches = balanced(groups, settings.batch_people, settings.batch_pictures, random)
    losses = []
    for samples, people in itertools.islice(batches, count if epoch else 0):
        on_progress(done / (steps + 1))
        pictures = np.stack([augmented(picture, random) for picture in model.inputs(samples)])
        losses.append(learner.step(pictures, people, settings.learning_rate * rate_share(done, steps)))
        done += 1
    embeddings = model.embeddings(checks, lambda: on_progress(done / (steps + 1)))
    if not np.isfinite(embeddings).all():
        raise TrainingError(
            f"Training diverged in epoch {epoch}. Try a lower learning rate, in a new folder."
        )
    loss = float(torch.stack(losses).nanmean()) if losses else None
    learner.history.append({"epoch": epoch, "loss": loss, **validation_scores(embeddings, checks)._asdict()})
    if _best_epoch(learner.history) == epoch:
        learner.keep_as_best()


def _best_epoch(history: list[dict[str, Any]]) -> int:
    return max(history, key=lambda row: (row["mean_ap"], row["epoch"]))["epoch"]


def _is_over(history: list[dict[str, Any]], settings: Settings) -> bool:
    # Warming up can dip below good starting weights, so patience counts from the best trained epoch.
    scores = [row["mean_ap"] for row in history[1:]]
    if not scores:
        return False
    return len(scores) >= settings.epochs or len(scores) - 1 - int(np.argmax(scores)) >= settings.patience


def _card(split: Split, settings: Settings, learner: Learner) -> dict[str, Any]:
    model = learner.model
    parts = {"training": split.training, "validation": split.validation, "test": split.test}
    sizes = {
        name: {"people": len({sample.person for sample in part}), "pictures": len(part)}
        for name, part in parts.items()
    }
    return {
        "format": FORMAT,
        "form": model.form,
        "height": model.height,
        "width": model.height // 2,
        "mean": IMAGENET["mean"],
        "std": IMAGENET["std"],
        "length": model.network.length,
        "started_from": model.name,
        "settings": asdict(settings),
        "device": f"{model.device} {str(precision(model.device)).removeprefix('torch.')}",
        "split": {"by": split.by, **sizes},
        "history": learner.history,
        "best_epoch": _best_epoch(learner.history),
        "stopped_early": len(learner.history) <= settings.epochs,
    }
