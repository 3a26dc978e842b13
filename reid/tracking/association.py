"""Tracklet association: the probability that one tracklet continues another, by belief propagation."""

from dataclasses import dataclass

import numpy as np

from reid.arrays import Groups, pairs_within, unit
from reid.geometry.boxes import anchors, corners, paired_iou, sizes
from reid.tracking.linking import appearance_evidence, motion_evidence
from reid.tracking.thresholds import TRACKING

PROPAGATION_ROUNDS = 60
PAIRS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Ends:
    """One end of every tracklet."""

    times: np.ndarray
    boxes: np.ndarray
    velocities: np.ndarray
    is_stationary: np.ndarray
    median_boxes: np.ndarray
    embeddings: np.ndarray
    persistence: np.ndarray  # 0 to 1: how unlikely it is that the person truly came or went here


@dataclass(frozen=True)
class Associations:
    earlier: np.ndarray
    later: np.ndarray
    probabilities: np.ndarray


def associate(ends: Ends, starts: Ends) -> Associations:
    """Each end has one successor at most, and each start one predecessor."""
    reach = np.where(ends.is_stationary, TRACKING.max_hidden_seconds, TRACKING.max_walk_gap_seconds)
    earlier, later = pairs_within(ends.times - TRACKING.max_overlap_seconds, ends.times + reach, starts.times)
    ordered = (starts.times[earlier] < starts.times[later]) & (ends.times[earlier] < ends.times[later])
    earlier, later = earlier[ordered], later[ordered]
    seconds = starts.times[later] - ends.times[earlier]
    before, after, gap = ends.boxes[earlier], starts.boxes[later], seconds.clip(0.5)

    walked = _walking_evidence(before, after, ends.velocities[earlier], starts.velocities[later], gap)
    rose_or_sat = ends.is_stationary[earlier] != starts.is_stationary[later]
    walked = np.where(rose_or_sat, np.logaddexp(walked, _rising_evidence(before, after, gap)), walked)
    walked[seconds > TRACKING.max_walk_gap_seconds] = -np.inf
    overlap = paired_iou(ends.median_boxes[earlier], starts.median_boxes[later])
    is_stay = ends.is_stationary[earlier] & starts.is_stationary[later] & (overlap > TRACKING.same_seat_iou)
    stayed = np.where(is_stay, 6 * overlap.clip(max=0.7) - np.log1p(gap), -np.inf)

    # In parts, since a long, lively lesson has millions of pairs.
    parts = np.array_split(np.column_stack([earlier, later]), len(earlier) // PAIRS_AT_ONCE + 1)
    similarities = [np.vecdot(ends.embeddings[part[:, 0]], starts.embeddings[part[:, 1]]) for part in parts]
    appearance = appearance_evidence(np.concatenate(similarities))
    # Whoever sits in a seat takes on its light and background, so there appearance can only speak against.
    appearance = np.where(is_stay, TRACKING.seated_appearance_factor * appearance.clip(max=0), appearance)
    # Nobody looks the same once they rise, so then it can only speak for.
    appearance = np.where(rose_or_sat, appearance.clip(min=0), appearance)

    evidence = np.logaddexp(walked, stayed) + appearance
    evidence += TRACKING.persistence_weight * (ends.persistence[earlier] + starts.persistence[later])
    likely = evidence > TRACKING.min_pair_evidence
    earlier, later = earlier[likely], later[likely]
    return Associations(earlier, later, _marginals(np.exp(evidence[likely]), earlier, later))


def both_ends(
    tracklets: Groups,
    *,
    times: np.ndarray,
    boxes: np.ndarray,
    scores: np.ndarray,
    arrivals: np.ndarray,
    is_stationary: np.ndarray,
    embeddings: np.ndarray,
    embedding_rows: np.ndarray,
    frame_size: tuple[int, int],
) -> tuple[Ends, Ends]:
    """The last end of each tracklet, and the first. `arrivals` has the velocity that each box came with."""
    offsets = np.cumsum(tracklets.lengths) - tracklets.lengths
    steps = np.minimum(np.arange(TRACKING.end_frames), tracklets.lengths[:, None] - 1)
    quality = np.minimum(tracklets.lengths / TRACKING.end_frames, 1) * tracklets.mean(scores) ** 2

    def end(inwards: np.ndarray) -> Ends:
        outer, inner = inwards[:, 0], inwards[:, 2]
        seconds = times[outer] - times[inner]
        at_rest = is_stationary[inwards].any(axis=1)
        velocities = (anchors(boxes[outer]) - anchors(boxes[inner])) / np.where(seconds, seconds, 1)[:, None]
        velocities[seconds == 0] = arrivals[outer[seconds == 0]]
        # People do come and go at the frame's sides and lower edge.
        margins = np.abs(corners(boxes[outer]) - [0, 0, *frame_size])[:, [0, 2, 3]].min(axis=1)
        return Ends(
            times=times[outer],
            boxes=boxes[outer],
            velocities=np.where(at_rest[:, None], 0, velocities),
            is_stationary=at_rest,
            median_boxes=np.median(boxes[inwards], axis=1),
            embeddings=unit(embeddings[embedding_rows[inwards]].sum(axis=1)),
            persistence=quality * (at_rest | (margins > 0.4 * sizes(boxes[outer]))),
        )

    last = offsets + tracklets.lengths - 1
    return end(tracklets.order[last[:, None] - steps]), end(tracklets.order[offsets[:, None] + steps])


def _walking_evidence(
    before: np.ndarray, after: np.ndarray, leaving: np.ndarray, arriving: np.ndarray, seconds: np.ndarray
) -> np.ndarray:
    """The motion model run forwards from `leaving` and backwards from `arriving`, which are velocities."""
    forwards = motion_evidence(before, after, leaving, seconds)
    backwards = motion_evidence(after, before, -arriving, seconds)
    heading = _alignment(leaving / sizes(before)[:, None], arriving / sizes(after)[:, None])
    either = np.logaddexp(forwards, backwards) - np.log(2) - TRACKING.gap_cost * seconds
    return either + TRACKING.heading_weight * heading / np.maximum(seconds / 2, 1)


def _alignment(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """1 for walking on the same way, -1 for turning back, and near 0 where either hardly moves."""
    speeds = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
    return np.vecdot(before, after) / (speeds + 0.05)


def _rising_evidence(before: np.ndarray, after: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    size = np.maximum(sizes(before), sizes(after))
    distance = np.linalg.norm(anchors(after) - anchors(before), axis=1) / size
    sigma = 0.2 + 0.5 * seconds
    density = np.log(TRACKING.rising_odds / sigma**2) - distance**2 / (2 * sigma**2)
    return density - TRACKING.gap_cost * seconds


def _marginals(weights: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each pair's probability in a one-to-one matching."""
    backwards = np.ones(len(weights))
    for _ in range(PROPAGATION_ROUNDS):
        pulls = weights * backwards
        forwards = weights / (1 + np.bincount(rows, pulls)[rows] - pulls)
        backwards = 1 / (1 + np.bincount(columns, forwards)[columns] - forwards)
    pulls = weights * backwards
    return pulls / (1 + np.bincount(rows, pulls)[rows])
