"""How well people are found, named and placed with the default settings, beside the baselines."""

import itertools
import json
import tempfile
from collections.abc import Mapping, Sequence
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.optimize import linear_sum_assignment

from analytics.detectors import Detector
from analytics.lessons import Lesson
from analytics.readers import read_enrolment, read_floor_points
from analytics.stops import Stop
from analytics.tracks import Track
from benchmarks import _baselines
from benchmarks._classroom import FilmedClass, film_class
from benchmarks._report import Report, test_data
from benchmarks._scores import Matching, Truth
from deskround.simulation import TEACHER
from reid.geometry.boxes import iou
from reid.geometry.camera import fit_camera
from reid.geometry.placing import Setup
from reid.geometry.views import find_views
from reid.identity.assignment import build_tracks
from reid.identity.marks import Mark
from reid.identity.people import find_people
from reid.scanning.detections import STEP_SECONDS, Detections
from reid.scanning.scan import Models, load_models, scan_video
from reid.scanning.tiled_detection import boxes_of, detect
from reid.table import Table, tabulate
from reid.video.reading import frame_at, probe

PETS_FPS = 10
# The method was tuned on seeds 1 to 4. Its results on 11 to 14 were seen while it was still being changed.
LONG_SEEDS, LONG_SECONDS, LONG_FPS = (11, 12, 13, 14), 180, 4
# ByteTrack needs the detector on every frame, so its classes are short. They are too short to settle.
SHORT_SEEDS, SHORT_SECONDS, SHORT_FPS = (21, 22), 40, 10


def main(arguments: list[str]) -> int:
    report, models, pets = Report(), load_models(), test_data() / "pets"
    if pets.is_dir():
        score_pets(report, pets, models)
        score_crowd_and_close_up(report, pets, models)
    else:
        report.absent(f"PETS 2009, which is not in {pets}. Set DESKROUND_TEST_DATA.")
    score_long_classes(report, models)
    score_short_classes(report, models)
    labels = sorted(Path(arguments[0]).rglob("instances_*2017.json")) if arguments else []
    if labels:
        score_stills(report, labels, models)
    else:
        report.absent("ClaBehavior. Give the folder that holds its dataset/coco.")
    return report.status


def read_marks(path: Path) -> list[Mark]:
    return [
        Mark(box.time, (box.left, box.top, box.width, box.height), box.person) for box in read_enrolment(path)
    ]


def read_truth(folder: Path) -> Truth:
    rows = pd.read_csv(folder / "truth.csv")
    boxes, places = rows[["left", "top", "width", "height"]].to_numpy(), rows[["x", "y"]].to_numpy()
    return Truth(rows.time.to_numpy(), rows.person.to_numpy(str), boxes, places, rows.scored.to_numpy(bool))


def score_pets(report: Report, folder: Path, models: Models) -> None:
    video, truth, marks = folder / "video.avi", read_truth(folder), read_marks(folder / "enrol-1.csv")
    duration = probe(video).duration
    detections = scan_video(video, duration, models)
    views = find_views(detections.shots, duration)
    tracks, camera = build_tracks(detections, views), fit_camera(*read_floor_points(folder / "floor.csv")[:2])
    table = tabulate(find_people(tracks, views, marks=marks, setups={0: Setup(camera)}), is_enrolled=True)
    matching = Matching(truth, table.times, table.boxes)
    report.heading("PETS 2009 S2L1, one enrolment box each")
    report.at_least("Labelled boxes found", matching.recall(), 0.85)
    report.at_least("Found boxes named correctly", matching.named_correctly(table.people), 0.97)
    report.at_least("IDF1 by person", matching.idf1(table.people), 0.9)
    difference = abs(matching.idf1(table.people) - matching.trackeval_idf1(table.people))
    report.at_most("Difference from TrackEval's IDF1", difference, 1e-9)
    report.at_most("Median floor error, m", float(np.median(matching.floor_errors(table.places))), 0.3)
    unenrolled = tabulate(find_people(tracks, views), is_enrolled=False)
    report.figure(
        "IDF1 with no enrolment", Matching(truth, unenrolled.times, unenrolled.boxes).idf1(unenrolled.people)
    )
    nearest = score_nearest_neighbour(report, video, detections, truth, marks, models)
    every_frame = _baselines.detect_every_frame(video, duration, PETS_FPS, models)
    score_bytetrack(report, every_frame, truth, marks, detections, nearest)

    marks, results = read_marks(folder / "enrol-5.csv"), []
    for strangers in itertools.combinations(sorted({mark.key for mark in marks}), 3):
        kept = [mark for mark in marks if mark.key not in strangers]
        table = tabulate(find_people(tracks, views, marks=kept), is_enrolled=True)
        matching = Matching(truth, table.times, table.boxes)
        is_stranger = np.isin(matching.true_people, strangers)
        results.append(
            ((table.people[is_stranger] != "").mean(), matching.named_correctly(table.people, ~is_stranger))
        )
    named, others = np.array(results).T
    report.heading(f"PETS, five boxes each, less three people: all {len(results)} choices")
    report.figure(
        "Their boxes given a name, mean", named.mean(), f"above 0.03 in {(named > 0.03).sum()} choices"
    )
    report.at_most("Their boxes given a name, worst", named.max(), 0.03)
    report.figure("The others named correctly, mean", others.mean())
    report.at_least("The others named correctly, worst", others.min(), 0.95)


def report_best(report: Report, label: str, trials: Sequence[tuple[str, Matching, np.ndarray]]) -> None:
    """Each figure is from the setting that is best for it on this very video, which favours the baseline."""
    for figure, measure in (("named correctly", Matching.named_correctly), ("IDF1", Matching.idf1)):
        scores = [(measure(matching, names), note) for note, matching, names in trials]
        report.figure(f"{label}: {figure}", *max(scores, key=itemgetter(0)))


def score_nearest_neighbour(
    report: Report, video: Path, detections: Detections, truth: Truth, marks: list[Mark], models: Models
) -> np.ndarray:
    """Also gives each detection's name."""
    names = _baselines.nearest_neighbour(video, detections, marks, models)
    matching = Matching(truth, detections.times, detections.boxes)
    report_best(report, "Nearest neighbour", [("", matching, names)])
    return names


def score_bytetrack(
    report: Report,
    found: _baselines.FullRate,
    truth: Truth,
    marks: list[Mark],
    detections: Detections,
    nearest: np.ndarray,
) -> None:
    """It tracks through every frame, and is scored on the frames that Deskround is scored on."""
    alone, with_appearance, unnamed = [], [], []
    is_scored = np.isin(found.frame_numbers(found.times), found.frame_numbers(detections.times))
    for note, tracks in _baselines.bytetrack(found):
        rows = is_scored & (tracks >= 0)
        matching = Matching(truth, found.times[rows], found.boxes[rows])
        note += f"; finds {matching.recall():.3f}"
        enrolled = _baselines.enrolled_tracks(found, tracks, marks)
        voted = _baselines.voted_tracks(found, tracks, detections, nearest)
        by_box, by_vote, by_both = (
            (note, matching, np.array([names.get(track, "") for track in tracks[rows]], object))
            for names in (enrolled, voted, voted | enrolled)
        )
        alone.append(by_box)
        with_appearance += [by_vote, by_both]
        unnamed.append((matching.idf1(tracks[rows].astype(str)), note))
    report_best(report, "ByteTrack", alone)
    report_best(report, "ByteTrack with appearance", with_appearance)
    report.figure("ByteTrack: IDF1 with no enrolment", *max(unnamed))


def score_crowd_and_close_up(report: Report, folder: Path, models: Models) -> None:
    """Single frames made from PETS, since no labelled video of a crowd or a close-up is at hand."""
    truth, times = read_truth(folder), np.arange(1.0, 73)
    frames = [
        (frame_at(folder / "video.avi", t), truth.boxes[truth.at(t)][truth.scored[truth.at(t)]])
        for t in times
    ]
    height, width = frames[0][0].shape[:2]
    crowds, close_ups = [], []
    for first in range(8):
        images, boxes = zip(*frames[first::8], strict=True)
        crowd = np.vstack([np.hstack(images[row : row + 3]) for row in (0, 3, 6)])
        offsets = [(index % 3 * width, index // 3 * height, 0, 0) for index in range(9)]
        crowds.append((crowd, np.vstack([own + offset for own, offset in zip(boxes, offsets, strict=True)])))
    for image, own in frames:
        left, top, across, down = own[own[:, 3].argmax()]
        window = np.array([left + across / 2 - down * 0.8, top - down * 0.05, down * 1.6, down * 0.9])
        enlarged = Image.fromarray(image).crop((*window[:2], *(window[:2] + window[2:]))).resize((1280, 720))
        box = np.array([[left - window[0], top - window[1], across, down * 0.85]]) * 1280 / window[2]
        close_ups.append((np.asarray(enlarged), box))
    report.heading("Single frames made from PETS")
    for label, stills in (
        ("nine frames side by side", crowds),
        ("one person enlarged to fill the frame", close_ups),
    ):
        counts = [count_found(image, own, 0.5, models) for image, own in stills]
        report.at_least(f"Found, {label}", sum(counts) / sum(len(own) for _, own in stills), 0.85)


def count_found(image: np.ndarray, labelled: np.ndarray, overlap: float, models: Models) -> int:
    matches = iou(boxes_of(detect(models.detector, image)), labelled) >= overlap
    return int(matches[linear_sum_assignment(matches, maximize=True)].sum())


def score_stills(report: Report, label_files: list[Path], models: Models) -> None:
    found = total = stills = 0
    for path in label_files:
        labels = json.loads(path.read_bytes())
        for image in labels["images"]:
            boxes = np.array(
                [each["bbox"] for each in labels["annotations"] if each["image_id"] == image["id"]]
            )
            with Image.open(
                path.parents[1] / path.stem.removeprefix("instances_") / image["file_name"]
            ) as still:
                found += count_found(np.asarray(still.convert("RGB")), boxes.reshape(-1, 4), 0.3, models)
            total, stills = total + len(boxes), stills + 1
    report.heading(f"ClaBehavior, {stills} stills with {total:,} labelled pupils")
    report.at_least("Pupils found, at IoU 0.3", found / total, 0.92)


def score_class(
    report: Report, film: FilmedClass, seconds: int, models: Models, bytetrack_fps: int | None = None
) -> tuple[Table, float]:
    """Deskround's table, and the share of its boxes that are named correctly."""
    detections = scan_video(film.path, seconds, models)
    rows = [
        (time, person, box, film.paths[person].at(time), True)
        for time in np.arange(0, seconds, STEP_SECONDS)
        for person, box in film.boxes_at(time).items()
    ]
    truth, views = Truth(*map(np.array, zip(*rows, strict=True))), find_views(detections.shots, seconds)
    points = np.array(film.halves[0].floor_points)
    camera = fit_camera(points[:, :2], points[:, 2:])
    people = find_people(build_tracks(detections, views), views, setups={0: Setup(camera)}, seats=film.seats)
    table = tabulate(people, is_enrolled=True, walker=TEACHER)
    matching = Matching(truth, table.times, table.boxes)
    share = matching.named_correctly(table.people)
    report.at_least("Labelled boxes found", matching.recall(), 0.85)
    report.figure("Found boxes named correctly", share)
    report.figure("IDF1 by person", matching.idf1(table.people))

    viewpoint = camera.viewpoint(detections.frame_size)
    by_seat = _baselines.nearest_seat(table.times, table.boxes, viewpoint, film.seats, TEACHER)
    report_best(report, "Nearest seat", [(note, matching, names) for note, names in by_seat])
    marks = [Mark(1, tuple(truth.boxes[row]), truth.people[row]) for row in truth.at(1)]
    nearest = score_nearest_neighbour(report, film.path, detections, truth, marks, models)
    if bytetrack_fps:
        every_frame = _baselines.detect_every_frame(film.path, seconds, bytetrack_fps, models)
        score_bytetrack(report, every_frame, truth, marks, detections, nearest)
    return table, share


def score_short_classes(report: Report, models: Models) -> None:
    shares = []
    for seed in SHORT_SEEDS:
        report.heading(f"Simulated class {seed}, {SHORT_SECONDS} s: 30 in uniform, four change seats")
        with tempfile.TemporaryDirectory() as folder:
            film = film_class(Path(folder), seconds=SHORT_SECONDS, fps=SHORT_FPS, seed=seed)
            shares.append(score_class(report, film, SHORT_SECONDS, models, SHORT_FPS)[1])
    report.heading(f"The {len(SHORT_SEEDS)} short classes together")
    report.at_least("Found boxes named correctly", float(np.mean(shares)), 0.95)


def score_long_classes(report: Report, models: Models) -> None:
    shares, counts = [], np.zeros(4)
    for seed in LONG_SEEDS:
        report.heading(f"Simulated class {seed}, {LONG_SECONDS} s: 30 in uniform, four change seats")
        with tempfile.TemporaryDirectory() as folder:
            film = film_class(Path(folder), seconds=LONG_SECONDS, fps=LONG_FPS, seed=seed)
            table, share = score_class(report, film, LONG_SECONDS, models)
        shares.append(share)
        seen = {
            name: Track.from_readings(table.times[own], table.places[own])
            for name, own in table.rows_by_person().items()
        }
        real = {name: Track.from_readings(*path) for name, path in film.paths.items()}
        ours, true = visits(seen, film.seats), visits(real, film.seats)
        counts += count_shared(ours, true), len(ours), count_shared(true, ours), len(true)
    precision, recall = counts[0] / counts[1], counts[2] / counts[3]
    report.heading(f"The {len(LONG_SEEDS)} long classes together, with {counts[3]:.0f} true visits")
    report.at_least("Found boxes named correctly", float(np.mean(shares)), 0.95)
    report.at_least("F1 of visits", 2 * precision * recall / (precision + recall), 0.9)


def visits(tracks: Mapping[str, Track], seats: Mapping[str, tuple[float, float]]) -> list[tuple[Stop, str]]:
    if TEACHER not in tracks:
        return []
    lesson = Lesson(
        "", tracks[TEACHER], seats, {name: track for name, track in tracks.items() if name in seats}
    )
    return [(stop, name) for stop, names in Detector().find_visits(lesson, lesson.teacher) for name in names]


def count_shared(these: list[tuple[Stop, str]], those: list[tuple[Stop, str]]) -> int:
    """How many of these visits overlap one of those, to the same student."""
    return sum(
        any(
            name == other and stop.start <= theirs.end and theirs.start <= stop.end for theirs, other in those
        )
        for stop, name in these
    )
