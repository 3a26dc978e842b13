"""Spatio-temporal constraints: cannot-link costs and link affinities, which ignore appearance."""

import itertools

import numpy as np
from scipy import sparse

from reid.arrays import Groups, pairs_within
from reid.geometry.boxes import anchors, paired_iou, sizes
from reid.identity.thresholds import IDENTITY
from reid.tracking.tracks import Tracks


def cannot_link_costs(tracks: Tracks, groups: Groups) -> sparse.csr_array:
    """For each pair of groups, the frames in which one person would have to be in two places."""
    times, boxes = tracks.times, tracks.stabilised_boxes
    frames = np.cumsum(np.diff(times, prepend=times[0]) > 0)
    # A doubtful or half-hidden box is poor proof of where someone was.
    proof = tracks.scores * (1 - IDENTITY.occlusion_discount * tracks.occlusions)
    presence = sparse.csr_array((proof, (frames, groups.numbers)))
    first, second = groups.numbers[tracks.duplicates].T
    excused = proof[tracks.duplicates].prod(axis=1) * (1 - IDENTITY.duplicate_weight)
    together = presence.T @ presence - _symmetric(excused, first, second, groups)

    ends = times[groups.lasts]
    earlier, later = pairs_within(ends, ends + IDENTITY.max_dash_seconds, times[groups.firsts])
    before, after = boxes[groups.lasts[earlier]], boxes[groups.firsts[later]]
    seconds = times[groups.firsts[later]] - ends[earlier]
    reach = (1 + IDENTITY.max_speed * seconds) * np.maximum(sizes(before), sizes(after))
    too_far = np.linalg.norm(anchors(after) - anchors(before), axis=1) > reach
    total = sparse.csr_array(together + _symmetric(too_far * 1.0, earlier, later, groups))
    total.setdiag(0)
    total.eliminate_zeros()
    return total


def link_affinities(tracks: Tracks, groups: Groups, is_cut: np.ndarray) -> sparse.csr_array:
    """For each pair of groups, the evidence that one carries on from the other."""
    rows, probabilities = tracks.associations[:, :2].astype(int), tracks.associations[:, 2]
    earlier, later = groups.numbers[rows].T
    kept = (earlier != later) & ~is_cut[rows[:, 1]]
    evidence = -np.log1p(-probabilities[kept].clip(max=0.99)) * IDENTITY.affinity_weight
    return _symmetric(evidence, earlier[kept], later[kept], groups)


def impossible_jumps(tracks: Tracks, identities: np.ndarray, is_marked: np.ndarray) -> np.ndarray:
    """Detections across the room of someone who sat in one place before and after, and was not seen to go."""
    is_jump = np.zeros(len(tracks), bool)
    for rows in Groups(identities).rows:
        if identities[rows[0]] < 0:
            continue
        boxes = tracks.stabilised_boxes[rows]
        steps = np.linalg.norm(np.diff(anchors(boxes), axis=0), axis=1)
        jumps = (
            np.flatnonzero(steps > IDENTITY.jump_sizes * np.maximum(sizes(boxes[:-1]), sizes(boxes[1:]))) + 1
        )
        for start, end in itertools.pairwise(jumps):
            around, away = rows[[start - 1, end]], rows[start:end]
            stayed = (
                tracks.is_stationary[around].any() and paired_iou(boxes[[start - 1]], boxes[[end]])[0] > 0.2
            )
            is_jump[away] = (
                stayed
                and len(away) < min(IDENTITY.max_jump_frames, len(rows) / 4)
                and not is_marked[away].any()
            )
    return is_jump


def _symmetric(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, groups: Groups) -> sparse.csr_array:
    matrix = sparse.csr_array((values, (rows, columns)), shape=(len(groups), len(groups)))
    return matrix + matrix.T
