"""What time and place say about pairs of runs, whatever they look like."""

import itertools

import numpy as np
from scipy import sparse

from reid.arrays import Groups, pairs_within
from reid.geometry.boxes import anchors, paired_iou, sizes
from reid.tracking.tracks import Tracks

LONGEST_DASH_SECONDS = 4.0
# In box sizes a second: a run.
FASTEST_SPEED = 2.5
# Two boxes that lie on one another may be one person, found twice.
DOUBLE_WEIGHT = 0.1
HIDDEN_DOUBT = 0.6
GAP_EDGE_SECONDS = 2.1
LEAP = 2.0
LONGEST_LEAP_FRAMES = 60
BOND_WEIGHT = 2
MOST_BOND = 4.0


def clashes(tracks: Tracks, runs: Groups) -> sparse.csr_array:
    """For each pair of runs, the frames in which one person would have to be in two places."""
    times, boxes = tracks.times, tracks.stabilised_boxes
    frames = np.cumsum(np.diff(times, prepend=times[0]) > 0)
    # A doubtful or half-hidden box is poor proof of where someone was.
    proof = tracks.scores * (1 - HIDDEN_DOUBT * tracks.occlusions)
    presence = sparse.csr_array((proof, (frames, runs.numbers)))
    first, second = runs.numbers[tracks.duplicates].T
    together = presence.T @ presence - _symmetric(
        proof[tracks.duplicates].prod(axis=1) * (1 - DOUBLE_WEIGHT), first, second, runs
    )

    ends = times[runs.lasts]
    earlier, later = pairs_within(ends, ends + LONGEST_DASH_SECONDS, times[runs.firsts])
    before, after = boxes[runs.lasts[earlier]], boxes[runs.firsts[later]]
    reach = (1 + FASTEST_SPEED * (times[runs.firsts[later]] - ends[earlier])) * np.maximum(
        sizes(before), sizes(after)
    )
    too_far = np.linalg.norm(anchors(after) - anchors(before), axis=1) > reach
    total = sparse.csr_array(together + _symmetric(too_far * 1.0, earlier, later, runs))
    total.setdiag(0)
    total.eliminate_zeros()
    return total


def bonds(tracks: Tracks, runs: Groups, is_cut: np.ndarray) -> sparse.csr_array:
    """For each pair of runs, the evidence that one carries on from the other."""
    rows, chances = tracks.associations[:, :2].astype(int), tracks.associations[:, 2]
    earlier, later = runs.numbers[rows].T
    kept = (earlier != later) & ~is_cut[rows[:, 1]]
    evidence = -np.log1p(-chances[kept].clip(max=0.99)) * BOND_WEIGHT
    return _symmetric(evidence.clip(max=MOST_BOND), earlier[kept], later[kept], runs)


def gaps_filled(tracks: Tracks, groups: Groups, may_join: np.ndarray) -> Groups:
    """Whoever appears just where somebody vanished, and vanishes where they return, is them, half hidden."""
    times, points, owners = tracks.times, anchors(tracks.stabilised_boxes), np.arange(len(groups))

    def beside(row: int, start: float, end: float) -> np.ndarray:
        near = np.arange(*np.searchsorted(times, [start, end]))
        reach = (0.4 + 0.3 * np.abs(times[near] - times[row])) * sizes(tracks.stabilised_boxes[row])
        return groups.numbers[near[np.linalg.norm(points[near] - points[row], axis=1) < reach]]

    for short in np.flatnonzero(may_join & (groups.lengths >= 3)):
        first, last = groups.firsts[short], groups.lasts[short]
        hosts = [
            host
            for host in np.intersect1d(
                beside(first, times[first] - GAP_EDGE_SECONDS, times[first]),
                beside(last, times[last] + 1e-3, times[last] + GAP_EDGE_SECONDS),
            )
            if groups.lengths[host] > groups.lengths[short]
            and np.isin(times[groups.rows[short]], times[groups.rows[host]]).mean() < 0.25
        ]
        if len(hosts) == 1:
            owners[short] = hosts[0]
    return Groups(owners[owners][groups.numbers])


def leaps(tracks: Tracks, people: np.ndarray, is_marked: np.ndarray) -> np.ndarray:
    """Sightings across the room of someone who sat in one place before and after, and was not seen to go."""
    is_leap = np.zeros(len(tracks), bool)
    for rows in Groups(people).rows:
        if people[rows[0]] < 0:
            continue
        boxes = tracks.stabilised_boxes[rows]
        steps = np.linalg.norm(np.diff(anchors(boxes), axis=0), axis=1)
        jumps = np.flatnonzero(steps > LEAP * np.maximum(sizes(boxes[:-1]), sizes(boxes[1:]))) + 1
        for start, end in itertools.pairwise(jumps):
            around, away = rows[[start - 1, end]], rows[start:end]
            stayed = (
                tracks.is_stationary[around].any() and paired_iou(boxes[[start - 1]], boxes[[end]])[0] > 0.2
            )
            is_leap[away] = (
                stayed and len(away) < min(LONGEST_LEAP_FRAMES, len(rows) / 4) and not is_marked[away].any()
            )
    return is_leap


def _symmetric(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, runs: Groups) -> sparse.csr_array:
    matrix = sparse.csr_array((values, (rows, columns)), shape=(len(runs), len(runs)))
    return matrix + matrix.T
