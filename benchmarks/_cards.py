"""Whether each person has one card, and each card one person, over a whole lesson."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks._report import Report
from deskround.simulation import TEACHER, random_scenario
from reid.geometry.boxes import anchors, iou, sizes
from reid.geometry.views import find_views
from reid.identity.assignment import unsettled_tracks
from reid.identity.people import Basis, find_people
from reid.identity.settling import settle
from reid.identity.thresholds import IDENTITY
from reid.scanning.detections import STEP_SECONDS, Detections

# Model-labelled, from stills. In each: 31 pupils and the teacher. At the edge of `white` sits one more.
PRESENT = {"white": 33, "yellow-group-work": 32}
# Model-labelled: the woman nearest the camera in the exam clip, who stays in her place.
NEAREST_WOMAN = np.array([[15.0, 350, 140, 115]])
LOOPED_SECONDS, LESSON_SECONDS = 600, 2700
# The method was tuned on seeds 0 to 11.
LESSON_SEEDS = range(100, 112)
# A card is a wrong merge where it holds this share of a second person's boxes.
MERGED_SHARE = 0.2


@dataclass(frozen=True)
class CardScores:
    extra_cards: int
    people_without_card: int
    wrong_merges: int
    on_wrong_card: float
    on_own_card: float
    teacher_cards: int
    teacher_on_own_card: float

    @classmethod
    def of(cls, cards: list[np.ndarray], people: np.ndarray) -> "CardScores":
        """`cards` has each one's rows of `people`. A card belongs to whoever has the most boxes on it."""
        counts = pd.DataFrame([pd.Series(people[rows]).value_counts() for rows in cards])
        totals = pd.Series(people).value_counts()
        counts = counts.reset_index(drop=True).reindex(columns=totals.index).fillna(0)
        owners = counts.idxmax(axis=1)
        own = counts.where(owners.to_numpy()[:, None] == counts.columns.to_numpy(), 0)
        others = counts - own
        return cls(
            extra_cards=len(cards) - owners.nunique(),
            people_without_card=len(set(totals.index[totals >= IDENTITY.min_frames]) - set(owners)),
            wrong_merges=int((others >= MERGED_SHARE * totals).to_numpy().sum()),
            on_wrong_card=others.to_numpy().sum() / counts.to_numpy().sum(),
            on_own_card=own.max().sum() / len(people),
            teacher_cards=int((owners == TEACHER).sum()),
            teacher_on_own_card=own[TEACHER].max() / totals[TEACHER],
        )


def cards_before_and_after(detections: Detections) -> list[list[np.ndarray]]:
    """The rows of each card that a review would show as a person: without settling, and with it."""
    views = find_views(detections.shots, detections.times[-1] + STEP_SECONDS)
    tracks, identities = unsettled_tracks(detections, views)
    return [
        [identity.rows for identity in find_people(each, views).identities if identity.basis != Basis.THING]
        for each in (tracks, settle(tracks, identities))
    ]


def looped(detections: Detections, seconds: float) -> Detections:
    length = detections.times[-1] + STEP_SECONDS
    repeats = [
        replace(detections, times=detections.times + turn * length, shots=[])
        for turn in range(1, math.ceil(seconds / length))
    ]
    return Detections.joined([detections, *repeats])


def score_time_lapses(report: Report, scans: Mapping[str, Detections]) -> None:
    """`scans` is by view."""
    for view, scan in scans.items():
        report.heading(f"Cards in the time-lapse `{view}`, of {PRESENT[view]} people (model-labelled)")
        for label, detections in (("once", scan), ("looped for ten minutes", looped(scan, LOOPED_SECONDS))):
            before, after = cards_before_and_after(detections)
            report.at_most(f"Cards beyond the people present, {label}", len(after) - PRESENT[view], 2)
            report.figure("  without settling", len(before) - PRESENT[view])
            away, away_before = (_away_from_seat(cards, detections.boxes) for cards in (after, before))
            report.figure("  pupils' boxes away from their card's seat", away, f"without: {away_before:.3f}")


def score_exam(report: Report, scan: Detections) -> None:
    report.heading("The exam clip")
    is_hers = iou(scan.boxes, NEAREST_WOMAN)[:, 0] > 0.35
    most = max(is_hers[rows].sum() for rows in cards_before_and_after(scan)[1])
    report.figure("Frames with the nearest woman boxed, on one card", most / len(scan.frames()))


def score_simulated_lessons(report: Report) -> None:
    rows = []
    for scenario in map(random_scenario, LESSON_SEEDS):
        found = scenario.detections(scenario.lesson(LESSON_SECONDS))
        rows.append(
            [CardScores.of(cards, found.people) for cards in cards_before_and_after(found.detections)]
        )
    before, after = (pd.DataFrame(list(column)) for column in zip(*rows, strict=True))
    report.heading(f"Cards in {len(rows)} lessons of 45 minutes, from simulated detections")
    report.at_most("Cards beyond one a person, worst lesson", after.extra_cards.max(), 2)
    report.figure("  without settling", before.extra_cards.max())
    for label, column, summary in (
        ("People seen who have no card, in all", "people_without_card", "sum"),
        ("Wrong merges, in all", "wrong_merges", "sum"),
        ("Boxes on someone else's card, mean", "on_wrong_card", "mean"),
        ("Boxes on someone else's card, worst", "on_wrong_card", "max"),
        ("Boxes on their person's main card, mean", "on_own_card", "mean"),
        ("The teacher's cards, most", "teacher_cards", "max"),
        ("The teacher's boxes on their main card, worst", "teacher_on_own_card", "min"),
    ):
        report.figure(
            label, after[column].agg(summary), f"without settling: {before[column].agg(summary):.3f}"
        )


def _away_from_seat(cards: list[np.ndarray], boxes: np.ndarray) -> float:
    """Where a seat is an identity, these are on the wrong card. The teacher's card strays the most."""
    away = []
    for rows in cards:
        seat = np.median(boxes[rows], axis=0)
        away.append(np.linalg.norm(anchors(boxes[rows]) - anchors(seat), axis=1) > sizes(seat))
    return float(np.concatenate(sorted(away, key=np.mean)[:-1]).mean())
