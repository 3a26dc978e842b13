"""Scores named boxes against labelled ones. Boxes match at IoU 0.5."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from reid.geometry.boxes import iou

MATCH = 0.5


@dataclass(frozen=True)
class Truth:
    """One row per labelled box. One that is not `scored` counts neither for nor against."""

    times: np.ndarray
    people: np.ndarray
    boxes: np.ndarray
    places: np.ndarray
    scored: np.ndarray

    def at(self, time: float) -> np.ndarray:
        return np.flatnonzero(np.abs(self.times - time) < 0.02)


class Matching:
    """Found boxes paired with labelled ones, frame by frame, whatever their names."""

    def __init__(self, truth: Truth, times: np.ndarray, boxes: np.ndarray) -> None:
        self.truth = truth
        self.partners = np.full(len(times), -1)
        self._frames = []
        for time in np.unique(times):
            found, labelled = np.flatnonzero(times == time), truth.at(time)
            overlaps = iou(boxes[found], truth.boxes[labelled])
            rows, columns = linear_sum_assignment(np.where(overlaps >= MATCH, overlaps, 0), maximize=True)
            close = overlaps[rows, columns] >= MATCH
            self.partners[found[rows[close]]] = labelled[columns[close]]
            counted = (self.partners[found] < 0) | truth.scored[self.partners[found]]
            scored = truth.scored[labelled]
            self._frames.append((found[counted], labelled[scored], overlaps[counted][:, scored]))
        self.is_matched = (self.partners >= 0) & truth.scored[self.partners]
        self.true_people = np.where(self.is_matched, truth.people[self.partners], "")

    def recall(self) -> float:
        return float(self.is_matched.sum() / sum(len(labelled) for _, labelled, _ in self._frames))

    def named_correctly(self, people: np.ndarray, among: np.ndarray | bool = True) -> float:
        return float((people == self.true_people)[self.is_matched & among].mean())

    def floor_errors(self, places: np.ndarray) -> np.ndarray:
        """A box with no place counts as infinitely far off."""
        errors = np.linalg.norm(places - self.truth.places[self.partners], axis=1)[self.is_matched]
        return np.nan_to_num(errors, nan=np.inf)

    def idf1(self, people: np.ndarray) -> float:
        """Over the boxes that have a name, with the best one-to-one map of names to people."""
        frames, names, persons = self._numbered(people)
        together = np.zeros((names, persons))
        for found, labelled, overlaps in frames:
            rows, columns = np.nonzero(overlaps >= MATCH)
            np.add.at(together, (found[rows], labelled[columns]), 1)
        agreed = together[linear_sum_assignment(together, maximize=True)].sum()
        return float(2 * agreed / sum(len(found) + len(labelled) for found, labelled, _ in frames))

    def trackeval_idf1(self, people: np.ndarray) -> float:
        from trackeval.metrics import Identity

        frames, names, persons = self._numbered(people)
        found, labelled, overlaps = zip(*frames, strict=True)
        sequence = {
            "tracker_ids": found,
            "gt_ids": labelled,
            "similarity_scores": [each.T for each in overlaps],
            "num_tracker_ids": names,
            "num_gt_ids": persons,
            "num_tracker_dets": sum(map(len, found)),
            "num_gt_dets": sum(map(len, labelled)),
        }
        return float(Identity({"PRINT_CONFIG": False}).eval_sequence(sequence)["IDF1"])

    def _numbered(self, people: np.ndarray) -> tuple[list[tuple[np.ndarray, ...]], int, int]:
        names, name_of = np.unique(people.astype(str), return_inverse=True)
        persons, person_of = np.unique(self.truth.people, return_inverse=True)
        frames: list[tuple[np.ndarray, ...]] = [
            (name_of[found[people[found] != ""]], person_of[labelled], overlaps[people[found] != ""])
            for found, labelled, overlaps in self._frames
        ]
        return frames, len(names), len(persons)
