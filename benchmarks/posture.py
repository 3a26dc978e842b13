"""Posture on ClaBehavior in FOLDER, each room left out in turn. `ours` skips the baselines and the timing."""

import itertools
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks._posture_backs import check_backs
from benchmarks._posture_splits import (
    DRAWS,
    LABELS_A_POSE,
    POSES,
    Room,
    balanced_accuracy,
    columns,
    halves,
    labels_from,
    leave_out,
)
from benchmarks._report import Report
from reid.geometry.boxes import iou
from reid.models.loading import find_sources
from reid.posture import training
from reid.posture.augmentation import choose_examples, read_image
from reid.posture.backbone import Backbone
from reid.posture.baselines import load_baselines
from reid.posture.crops import square_crop
from reid.posture.dataset import DatasetError, Example
from reid.posture.kinds import Pose
from reid.posture.learning import most_useful
from reid.posture.sequence import sure_poses
from reid.scanning.scan import load_models
from reid.scanning.tiled_detection import boxes_of, detect

# The detector looks at one still in so many.
DETECTED_EVERY = 4
ROUNDS, CROPS_A_ROUND = 5, 20
UNSEEN, ADAPTED = "In a room left out", f"With {LABELS_A_POSE} labels a pose, from other scenes"


def main(arguments: list[str]) -> int:
    if not arguments:
        print("usage: python -m benchmarks posture FOLDER [ours]", file=sys.stderr)
        return 2
    report = Report()
    try:
        examples = choose_examples(Path(arguments[0]))
    except DatasetError as error:
        report.absent(str(error))
        return report.status
    backbone = Backbone(find_sources()[1])
    rooms = list(leave_out(examples, training.TrainingSet.of(examples, backbone)))
    ours = measure_ours(report, rooms)
    measure_choice(report, rooms)
    measure_on_detections(report, rooms, backbone)
    check_backs(report)
    if "ours" not in arguments:
        measure_baselines(report, examples, rooms, ours)
    return report.status


def measure_ours(report: Report, rooms: list[Room]) -> dict[str, float]:
    def by_room(label: str, scores: list) -> float:
        for room, score in zip(rooms, scores, strict=True):
            report.figure(f"{label}: {room.name}", np.mean(score))
        return float(np.mean(scores))

    def adapted(room: Room, splits: list[tuple[np.ndarray, np.ndarray]]) -> list[float]:
        return [room.score(room.learned(labels_from(pool, room.poses)), tested) for pool, tested in splits]

    report.heading("Deskround's model: balanced accuracy over four poses")
    ours = {UNSEEN: by_room(UNSEEN, [room.score(room.head.classifier) for room in rooms])}
    report.at_least(UNSEEN, ours[UNSEEN], 0.70)
    ours[ADAPTED] = by_room(ADAPTED, [adapted(room, room.splits) for room in rooms])
    report.at_least(ADAPTED, ours[ADAPTED], 0.80)
    for label, grouping in (
        ("other stills", lambda own: np.array([each.image.name for each in own])),
        ("other columns of the picture", columns),
    ):
        splits = (
            [halves(grouping(room.examples), room.poses, seed) for seed in range(DRAWS)] for room in rooms
        )
        report.figure(f"With labels from {label}", float(np.mean(list(map(adapted, rooms, splits)))))

    report.heading("In a room left out: the rooms together")
    probabilities = np.vstack([room.head.classifier.probabilities(room.features) for room in rooms])
    poses, answers = np.concatenate([room.poses for room in rooms]), probabilities.argmax(axis=1)
    for pose in POSES:
        report.figure(f"Recall of {pose.name.lower()}", (answers[poses == pose] == pose).mean())
    is_told = sure_poses(probabilities) != Pose.CANNOT_TELL
    is_back = poses == Pose.CANNOT_TELL
    report.figure("Labelled pupils who get an answer", is_told[~is_back].mean())
    report.figure("Balanced accuracy of those answers", balanced_accuracy(answers[is_told], poses[is_told]))
    report.figure(f"Model-labelled backs that get none, of {is_back.sum()}", 1 - is_told[is_back].mean())
    return ours


def measure_choice(report: Report, rooms: list[Room]) -> None:
    report.heading(f"Labelling {CROPS_A_ROUND} crops at a time")
    scores = defaultdict(list)
    for room in rooms:
        for rows, tested in room.splits:
            pool, chosen = rows[room.poses[rows] != Pose.CANNOT_TELL], rows[:0]
            classifier = room.head.classifier
            for _ in range(ROUNDS):
                left = np.setdiff1d(pool, chosen)
                offered = most_useful(classifier, room.features[left], room.features[chosen], CROPS_A_ROUND)
                chosen = np.append(chosen, left[offered])
                classifier, by_chance = room.learned(chosen), room.learned(pool[: len(chosen)])
                scores[len(chosen)].append([room.score(each, tested) for each in (classifier, by_chance)])
    for count, pairs in scores.items():
        useful, random = np.mean(pairs, axis=0)
        report.figure(f"After the {count} most useful", useful, f"at random: {random:.3f}")


def measure_on_detections(report: Report, rooms: list[Room], backbone: Backbone) -> None:
    """A labeller's box is drawn knowing the pose, and a detector's is not."""
    detector, scores, found, labelled = load_models().detector, [], 0, 0
    for room in rooms:
        rows, crops = [], []
        for image in sorted({example.image for example in room.examples})[::DETECTED_EVERY]:
            own = np.flatnonzero([each.image == image and each.pose in POSES for each in room.examples])
            picture = read_image(image)
            boxes = boxes_of(detect(detector, picture))
            overlaps = iou(np.array([room.examples[row].box for row in own]).reshape(-1, 4), boxes)
            for ours, theirs in zip(*linear_sum_assignment(overlaps, maximize=True), strict=True):
                if overlaps[ours, theirs] > 0.3:
                    rows.append(own[ours])
                    crops.append(square_crop(picture, boxes[theirs]))
            labelled += len(own)
        found += len(rows)
        tokens = training.tokens_of(iter(crops), len(crops), backbone)
        features = training.features_of(room.head.pooling, tokens, np.arange(len(crops)))
        answers = room.head.classifier.probabilities(features).argmax(axis=1)
        scores.append(
            [balanced_accuracy(answers, room.poses[rows]), room.score(room.head.classifier, np.array(rows))]
        )
    report.heading(f"In a room left out: the {found:,} of {labelled:,} pupils that the detector found")
    for label, score in zip(("the detector's", "the labellers'"), np.mean(scores, axis=0), strict=True):
        report.figure(f"On {label} boxes", score)


def measure_baselines(
    report: Report, examples: list[Example], rooms: list[Room], ours: dict[str, float]
) -> None:
    """They learn the four poses alone, from unaltered crops."""
    baselines, poses = load_baselines(), np.array([example.pose for example in examples])
    extracted = defaultdict(list)
    for image, group in itertools.groupby(examples, lambda example: example.image):
        picture = read_image(image)
        crops = [square_crop(picture, np.array(example.box)) for example in group]
        for baseline in baselines:
            extracted[baseline.name].append(baseline.features(crops))
    for baseline in baselines:
        features, scores = np.concatenate(extracted.pop(baseline.name)), defaultdict(list)
        for room in rooms:
            others, own = np.setdiff1d(np.flatnonzero(np.isin(poses, POSES)), room.rows), features[room.rows]
            fitted = baseline.fit(features[others], poses[others])
            scores[UNSEEN].append(balanced_accuracy(fitted.log_probabilities(own).argmax(axis=1), room.poses))
            for pool, tested in room.splits:
                labels = labels_from(pool, room.poses)
                answers = fitted.adapted(own[labels], room.poses[labels]).log_probabilities(own[tested])
                scores[ADAPTED].append(balanced_accuracy(answers.argmax(axis=1), room.poses[tested]))
        report.heading(f"{baseline.name} model, on the same splits")
        for label, own_scores in scores.items():
            report.figure(label, float(np.mean(own_scores)))
            report.at_least("  Deskround's lead", ours[label] - float(np.mean(own_scores)), 0)
