"""How likely it is that one run of detections carries on from another, by place, time and look."""

from dataclasses import dataclass

import numpy as np

from reid.arrays import Groups, pairs_within, unit
from reid.geometry.boxes import anchors, corners, paired_iou, sizes
from reid.tracking.linking import look_evidence, motion_evidence

LONGEST_WALK_SECONDS = 6.0
LONGEST_HIDDEN_SECONDS = 90
# The detector can hold on to a box for a moment after its person has another.
LONGEST_OVERLAP_SECONDS = 1.6
END_FRAMES = 6
TURNING = 2.0
# Nobody vanishes in the middle of a room, so a solid run's end calls for a successor.
SOLID = 2.0
RISING = 1.5
# A still box changes little, so another look in the same seat counts the more.
OTHER_SITTER = 3.5
TRACKER_LINKED = 3.0


@dataclass(frozen=True)
class Ends:
    """One end of every run."""

    times: np.ndarray
    boxes: np.ndarray
    velocities: np.ndarray
    is_stationary: np.ndarray
    places: np.ndarray
    looks: np.ndarray
    tracklets: np.ndarray
    solidity: np.ndarray


@dataclass(frozen=True)
class Handovers:
    earlier: np.ndarray
    later: np.ndarray
    chances: np.ndarray


def find_handovers(ends: Ends, starts: Ends) -> Handovers:
    """Each end has one successor at most, and each start one predecessor."""
    reach = np.where(ends.is_stationary, LONGEST_HIDDEN_SECONDS, LONGEST_WALK_SECONDS)
    earlier, later = pairs_within(ends.times - LONGEST_OVERLAP_SECONDS, ends.times + reach, starts.times)
    ordered = (starts.times[earlier] < starts.times[later]) & (ends.times[earlier] < ends.times[later])
    earlier, later = earlier[ordered], later[ordered]
    seconds = starts.times[later] - ends.times[earlier]
    before, after, gap = ends.boxes[earlier], starts.boxes[later], seconds.clip(0.5)

    forwards = motion_evidence(before, after, ends.velocities[earlier], gap)
    backwards = motion_evidence(after, before, -starts.velocities[later], gap)
    walked = np.logaddexp(forwards, backwards) - np.log(2) - 0.4 * gap
    walked += (
        TURNING
        * _alignment(
            ends.velocities[earlier] / sizes(before)[:, None],
            starts.velocities[later] / sizes(after)[:, None],
        )
        / np.maximum(gap / 2, 1)
    )
    # Rising and sitting down change a box's size and move its top, by more than any step does.
    turned = ends.is_stationary[earlier] != starts.is_stationary[later]
    walked = np.where(turned, np.logaddexp(walked, _rising(before, after, gap)), walked)
    walked[seconds > LONGEST_WALK_SECONDS] = -np.inf
    overlap = paired_iou(ends.places[earlier], starts.places[later])
    is_stay = ends.is_stationary[earlier] & starts.is_stationary[later] & (overlap > 0.3)
    stayed = np.where(is_stay, 6 * overlap.clip(max=0.7) - np.log1p(gap), -np.inf)

    evidence = np.logaddexp(walked, stayed) - 3 * (seconds <= 0)
    # Whoever sits in a seat takes on its light and background, and nobody looks the same once they rise.
    look = look_evidence(np.einsum("ij,ij->i", ends.looks[earlier], starts.looks[later]))
    evidence += np.where(is_stay, OTHER_SITTER * look.clip(max=0), np.where(turned, look.clip(min=0), look))
    evidence += TRACKER_LINKED * (ends.tracklets[earlier] == starts.tracklets[later])
    evidence += SOLID * (ends.solidity[earlier] + starts.solidity[later])
    likely = evidence > -4
    earlier, later = earlier[likely], later[likely]
    return Handovers(earlier, later, _marginals(np.exp(evidence[likely]), earlier, later))


def both_ends(
    runs: Groups,
    *,
    times: np.ndarray,
    boxes: np.ndarray,
    scores: np.ndarray,
    arrivals: np.ndarray,
    is_stationary: np.ndarray,
    tracklets: np.ndarray,
    looks: np.ndarray,
    embedding_rows: np.ndarray,
    frame_size: tuple[int, int],
) -> tuple[Ends, Ends]:
    """The last end of each run, and the first. `arrivals` has the velocity that each box came with."""
    offsets = np.cumsum(runs.lengths) - runs.lengths
    steps = np.minimum(np.arange(END_FRAMES), runs.lengths[:, None] - 1)
    solid = np.minimum(runs.lengths / END_FRAMES, 1) * runs.mean(scores) ** 2

    def end(inwards: np.ndarray) -> Ends:
        outer, inner = inwards[:, 0], inwards[:, 2]
        seconds = times[outer] - times[inner]
        at_rest = is_stationary[inwards].any(axis=1)
        velocities = (anchors(boxes[outer]) - anchors(boxes[inner])) / np.where(seconds, seconds, 1)[:, None]
        velocities[seconds == 0] = arrivals[outer[seconds == 0]]
        margins = np.abs(corners(boxes[outer]) - [0, 0, *frame_size])[:, [0, 2, 3]].min(axis=1)
        return Ends(
            times=times[outer],
            boxes=boxes[outer],
            velocities=np.where(at_rest[:, None], 0, velocities),
            is_stationary=at_rest,
            places=np.median(boxes[inwards], axis=1),
            looks=unit(looks[embedding_rows[inwards]].sum(axis=1)),
            tracklets=tracklets[outer],
            solidity=solid * (at_rest | (margins > 0.4 * sizes(boxes[outer]))),
        )

    last = offsets + runs.lengths - 1
    return end(runs.order[last[:, None] - steps]), end(runs.order[offsets[:, None] + steps])


def _alignment(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """1 for walking on the same way, -1 for turning back, and near 0 where either hardly moves."""
    speeds = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
    return np.einsum("ij,ij->i", before, after) / (speeds + 0.05)


def _rising(before: np.ndarray, after: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    size = np.maximum(sizes(before), sizes(after))
    distance = np.linalg.norm(anchors(after) - anchors(before), axis=1) / size
    spread = 0.2 + 0.5 * seconds
    return np.log(RISING / spread**2) - distance**2 / (2 * spread**2) - 0.4 * seconds


def _marginals(weights: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each pair's chance in a one-to-one matching, by belief propagation."""
    backwards = np.ones(len(weights))
    for _ in range(60):
        pulls = weights * backwards
        forwards = weights / (1 + np.bincount(rows, pulls)[rows] - pulls)
        backwards = 1 / (1 + np.bincount(columns, forwards)[columns] - forwards)
    pulls = weights * backwards
    return pulls / (1 + np.bincount(rows, pulls)[rows])
