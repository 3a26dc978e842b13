"""Fine-tunes AGW on Market-1501, and scores it on other people beside its start and the default embedder."""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from benchmarks._report import Report
from reid.research.agw.files import load_agw
from reid.research.agw.settings import Settings
from reid.research.agw.training import train
from reid.research.metrics import Scores, retrieval_scores
from reid.research.models import DefaultModel
from reid.research.samples import Sample, SampleModel, Split

PARTS = ("bounding_box_train", "query", "bounding_box_test")
NOBODY = ("-1", "0000")  # junk boxes and distractors
VALIDATION_PEOPLE, TEST_PEOPLE, SEED = 40, 200, 0
SETTINGS = Settings(epochs=4, seed=SEED)
GAIN_POINTS, MOST_MINUTES = 6, 30


def main(arguments: list[str]) -> int:
    report = Report()
    found = sorted(Path(arguments[0]).glob(f"**/{PARTS[0]}")) if arguments else []
    parts = [read_part(found[0].parent / name) for name in PARTS] if found else [[]]
    if not all(parts):
        report.absent(f"fine-tuning. Name the folder of Market-1501, which holds {', '.join(PARTS)}.")
        return report.status
    known, queries, gallery = parts
    checked, tested = some_people(known, VALIDATION_PEOPLE), some_people(queries, TEST_PEOPLE)
    queries, gallery = ([sample for sample in part if sample.person in tested] for part in (queries, gallery))
    split = Split(
        training=[sample for sample in known if sample.person not in checked],
        validation=[sample for sample in known if sample.person in checked],
        test=queries + gallery,
        by="person",
    )
    # Downloads are no part of the time.
    start, default = load_agw(None), DefaultModel()
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        with tqdm(total=1, bar_format="Training: {percentage:3.0f}% in {elapsed}", mininterval=20) as bar:
            summary = train(
                split, Path(folder), SETTINGS, on_progress=lambda share: bar.update(share - bar.n)
            )
        minutes = (time.perf_counter() - began) / 60
        tuned = load_agw(Path(folder))

    report.heading(
        f"Market-1501: trained on {summary['split']['training']['people']} people and validated on "
        f"{len(checked)} others, at {summary['width']}x{summary['height']} on {summary['device']}"
    )
    for row in summary["history"]:
        note = "kept" if row["epoch"] == summary["best_epoch"] else ""
        report.figure(f"Validation mAP after {row['epoch']} epochs", row["mean_ap"], note)
    report.at_most("Minutes of training", minutes, MOST_MINUTES)

    report.heading(
        f"A seeded subset of {len(tested)} test people: {len(queries)} queries, and a gallery of "
        f"{len(gallery)} with no distractors. Not comparable with figures on the whole gallery."
    )
    start.height = tuned.height
    models: dict[str, SampleModel] = {
        "Fine-tuned": tuned,
        "Starting weights": start,
        "Default embedder": default,
    }
    rank1 = {}
    for name, model in models.items():
        rank1[name], mean_ap = score(model, queries, gallery)
        report.figure(f"{name}: rank-1", rank1[name])
        report.figure(f"{name}: mAP", mean_ap)
    best = rank1.pop("Fine-tuned")
    for name, other in rank1.items():
        report.at_least(f"Points of rank-1 over the {name.lower()}", 100 * (best - other), GAIN_POINTS)
    return report.status


def read_part(folder: Path) -> list[Sample]:
    """A name starts with the person and the camera: 0002_c1s1_000451_03.jpg."""
    names = {path: path.name.split("_") for path in sorted(folder.glob("*_c*.jpg"))}
    return [Sample(path, name[0], video=name[1][:2]) for path, name in names.items() if name[0] not in NOBODY]


def some_people(samples: Sequence[Sample], count: int) -> set[str]:
    people = sorted({sample.person for sample in samples})
    return set(np.random.RandomState(SEED).permutation(people)[:count].tolist())


def score(model: SampleModel, queries: Sequence[Sample], gallery: Sequence[Sample]) -> Scores:
    return retrieval_scores(
        model.embed(queries),
        [sample.person for sample in queries],
        model.embed(gallery),
        [sample.person for sample in gallery],
        query_cameras=[sample.video for sample in queries],
        gallery_cameras=[sample.video for sample in gallery],
    )
