"""He et al.'s retrieval methods beside ours on PETS, and spectral clustering's cost on a whole lesson."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from benchmarks._report import Report, test_data
from benchmarks.identity import read_truth
from reid.arrays import unit
from reid.models.loading import load_detector
from reid.research.cutting import DEFAULT_IOU, add_video
from reid.research.evaluation import evaluate
from reid.research.labels import Labels
from reid.research.models import DefaultModel
from reid.research.pages import variance_bands
from reid.research.report import METHODS
from reid.research.sets import read_set
from reid.research.spectral import spectral_embedding
from reid.scanning.appearance import LENGTH
from reid.scanning.detections import STEP_SECONDS

DRAWS = 30
# PETS's boxes were not drawn on a detector's, as the paper's were, so few reach its IoU.
LOOSE_IOU = 0.5
PEOPLE, FRAMES = 30, 5400


def main(arguments: list[str]) -> int:
    report, pets = Report(), test_data() / "pets"
    if pets.is_dir():
        with tempfile.TemporaryDirectory() as folder:
            score_pets(report, pets, Path(folder))
    else:
        report.absent(f"PETS 2009, which is not in {pets}. Set DESKROUND_TEST_DATA.")
    measure_lesson(report)
    return report.status


def score_pets(report: Report, pets: Path, folder: Path) -> None:
    truth, model = read_truth(pets), DefaultModel()
    labels = Labels.of(
        truth.boxes[truth.scored], truth.people[truth.scored].tolist(), times=truth.times[truth.scored]
    )
    report.heading("PETS 2009 S2L1, twice a second")
    for iou in (DEFAULT_IOU, LOOSE_IOU):
        added = add_video(
            folder / str(iou),
            pets / "video.avi",
            labels,
            school_class="PETS",
            video_name="S2L1",
            detector=load_detector()[0],
            every_seconds=STEP_SECONDS,
            iou=iou,
        )
        report.figure(
            f"Labelled boxes matched at IoU {iou}",
            added.matched / added.labelled,
            f"{added.matched} of {added.labelled}",
        )
    samples = read_set(folder / str(LOOSE_IOU))
    for seconds in (STEP_SECONDS, 2):
        found = evaluate([each for each in samples if each.time % seconds < 0.01], [model], draws=DRAWS)
        report.heading(
            f"A frame every {seconds:g} s: {found.selection['scored']} people, {found.selection['queries']} "
            f"queries. Percent over {DRAWS} draws, galleries of 1, 3 and 5"
        )
        lines = [(title, method, "rank1") for method, (title, _) in METHODS.items()]
        for title, method, key in [*lines, ("Nearest neighbour's mAP", "nearest", "mean_ap")]:
            rows = [row for row in found.results if row["method"] == method]
            cells = [f"{100 * row[key]:7.1f} ±{100 * row[f'{key}_sd']:4.1f}" for row in rows]
            print(f"  {title:<40}{''.join(cells) or 'not run: the frames are too far apart'}")
        for band in variance_bands(found):
            report.figure(
                f"Nearest neighbour, 1 box, variance {band['least']:.3f} to {band['most']:.3f}",
                band["rank1"][0],
            )

    features, times = model.embed(samples), np.array([sample.time for sample in samples])
    dense, sparse = (
        spectral_embedding(features, times, 10, alpha=0, most_dense=most) for most in (len(times), 0)
    )
    report.heading("Spectral clustering of PETS by landmarks, against the dense form")
    report.figure("Adjusted Rand index", adjusted_rand_score(clusters(dense, 10), clusters(sparse, 10)))


def measure_lesson(report: Report) -> None:
    random = np.random.default_rng(0)
    looks = random.standard_normal((PEOPLE, LENGTH), np.float32)
    features = np.empty((FRAMES, PEOPLE, LENGTH), np.float32)
    for frame in features:
        frame[:] = unit(looks + 1.5 * random.standard_normal(looks.shape, np.float32))
    frames, people = np.divmod(np.arange(FRAMES * PEOPLE), PEOPLE)
    tracemalloc.start()
    start = time.perf_counter()
    found = clusters(spectral_embedding(features.reshape(-1, LENGTH), frames, PEOPLE, alpha=0), PEOPLE)
    seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    report.heading(
        f"Constrained spectral clustering of {len(people):,} simulated features of {PEOPLE} people"
    )
    report.figure("The features, GB", features.nbytes / 1e9)
    report.at_most("Memory beyond them, GB", peak / 1e9, 2)
    report.figure("Seconds", seconds)
    report.figure("Adjusted Rand index with the truth", adjusted_rand_score(people, found))


def clusters(points: np.ndarray, count: int) -> np.ndarray:
    return KMeans(count, n_init=10, random_state=0).fit_predict(points)
