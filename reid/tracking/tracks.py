"""Offline multi-object tracking: detections to tracklets to tracks, without knowing any name.

The result is stored, so that naming can be redone in a moment.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from reid.arrays import Groups, sums_by, unit
from reid.geometry.boxes import covered
from reid.geometry.views import View, stabilised
from reid.packing import pack, renamed, restored, unpack
from reid.scanning.detections import Detections
from reid.tracking.association import associate, both_ends
from reid.tracking.linking import link
from reid.tracking.stationary import find_stationary, join_stays
from reid.tracking.thresholds import TRACKING
from reid.tracking.whitening import pca, sameness, share_alone, whitened

FORMAT = 1
STORED_AS = {
    "stabilised_boxes": "steady_boxes",
    "occlusions": "covered",
    "is_stationary": "rests",
    "embedding_rows": "feature_rows",
    "embeddings": "features",
    "components": "basis",
    "ids": "trails",
    "link_probabilities": "link_chances",
    "associations": "handovers",
    "duplicates": "doubles",
    "solo_share": "solitude",
}
PER_DETECTION = [
    "times",
    "boxes",
    "stabilised_boxes",
    "scores",
    "motions",
    "occlusions",
    "is_stationary",
    "embedding_rows",
    "tracklets",
    "ids",
    "link_probabilities",
    "is_stray",
]


@dataclass(frozen=True, eq=False)
class Tracks:
    """One row per detection, in order of time, unless a comment says otherwise."""

    times: np.ndarray
    boxes: np.ndarray
    stabilised_boxes: np.ndarray  # with the camera's moves taken out
    scores: np.ndarray
    motions: np.ndarray
    occlusions: np.ndarray  # the share of the box that another overlaps
    is_stationary: np.ndarray
    embedding_rows: np.ndarray
    embeddings: np.ndarray  # per embedding: projected on this video's principal components
    components: np.ndarray  # the mean of the full embeddings, then those components
    tracklets: np.ndarray
    ids: np.ndarray  # the number of its track
    link_probabilities: np.ndarray  # that this is the same person as the track's previous detection
    is_stray: np.ndarray  # probably on a part of someone or on a group, and so no reason for an identity
    associations: np.ndarray  # per likely pair of tracklets: the earlier row, the later, the probability
    duplicates: np.ndarray  # pairs of rows whose boxes lie on one another, and may be one person
    solo_share: np.ndarray  # one number: how far the video seems to be of one person
    frame_size: np.ndarray

    def __len__(self) -> int:
        return len(self.times)

    def only(self, kept: np.ndarray) -> "Tracks":
        renumbered = np.cumsum(kept) - 1
        associations = self.associations[kept[self.associations[:, :2].astype(int)].all(axis=1)]
        associations[:, :2] = renumbered[associations[:, :2].astype(int)]
        return replace(
            self,
            **{name: getattr(self, name)[kept] for name in PER_DETECTION},
            associations=associations,
            duplicates=renumbered[self.duplicates[kept[self.duplicates].all(axis=1)]],
        )

    def to_bytes(self) -> bytes:
        return pack(FORMAT, **renamed(vars(self), STORED_AS))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Tracks":
        arrays = restored(unpack(FORMAT, data), STORED_AS)
        # Tracks from before strays were flagged must give the identities that they always gave.
        return cls(**{"is_stray": np.zeros(len(arrays["times"]), bool), **arrays})


def link_tracks(detections: Detections, views: list[View]) -> Tracks:
    count = len(detections)
    boxes = stabilised(views, detections.times, detections.boxes)
    occlusions, duplicates = np.zeros(count, np.float32), [np.empty((0, 2), int)]
    for frame in detections.frames():
        shares = covered(detections.boxes[frame])
        occlusions[frame] = shares.max(axis=1)
        is_duplicate = np.triu(np.maximum(shares, shares.T) > TRACKING.duplicate_share)
        duplicates.append(frame.start + np.argwhere(is_duplicate))
    embeddings, components = pca(detections.embeddings)
    unlinked = Tracks(
        times=detections.times,
        boxes=detections.boxes,
        stabilised_boxes=boxes.astype(np.float32),
        scores=detections.scores,
        motions=detections.motions,
        occlusions=occlusions,
        is_stationary=np.zeros(count, bool),
        embedding_rows=detections.embedding_rows,
        embeddings=embeddings.astype(np.float32),
        components=components.astype(np.float16),
        tracklets=np.arange(count, dtype=np.int32),
        ids=np.arange(count, dtype=np.int32),
        link_probabilities=np.zeros(count, np.float32),
        is_stray=np.zeros(count, bool),
        associations=np.empty((0, 3)),
        duplicates=np.vstack(duplicates),
        solo_share=np.array(0.0),
        frame_size=np.array(detections.frame_size),
    )
    return _linked(unlinked, detections, boxes) if count else unlinked


def _linked(tracks: Tracks, detections: Detections, boxes: np.ndarray) -> Tracks:
    times, rows = tracks.times, tracks.embedding_rows
    # The first detection with each embedding stands for it, however long it was carried over.
    embedded = np.unique(rows, return_index=True)[1]
    solo_share = share_alone(times, tracks.scores)
    embeddings = whitened(tracks.embeddings, np.arange(len(tracks.embeddings)), solo_share)
    for _ in range(TRACKING.rounds):
        linked, velocities = link(detections, boxes, embeddings)
        embeddings = whitened(tracks.embeddings, linked[embedded], solo_share)
    solo_share *= sameness(tracks.embeddings, linked[embedded])
    embeddings = whitened(tracks.embeddings, linked[embedded], solo_share)

    tracklets = Groups(linked)
    is_stationary = find_stationary(boxes, tracklets)
    tracklets = tracklets.cut_before(is_stationary != is_stationary[tracklets.previous()])
    means = unit(sums_by(tracklets.numbers, embeddings[rows], len(tracklets)))
    stays = join_stays(times, boxes, is_stationary, tracklets, means)

    ends, starts = both_ends(
        stays,
        times=times,
        boxes=boxes,
        scores=tracks.scores,
        arrivals=velocities,
        is_stationary=is_stationary,
        embeddings=embeddings,
        embedding_rows=rows,
        frame_size=detections.frame_size,
    )
    pairs = associate(ends, starts)
    sure = pairs.probabilities > TRACKING.sure_probability
    edges = (np.ones(sure.sum()), (pairs.earlier[sure], pairs.later[sure]))
    joined = connected_components(sparse.coo_array(edges, shape=(len(stays), len(stays))))[1]

    links = np.full(len(tracks), TRACKING.tracklet_link_probability, np.float32)
    links[tracklets.firsts] = TRACKING.stay_link_probability
    links[stays.firsts[pairs.later[sure]]] = pairs.probabilities[sure].clip(0, TRACKING.stay_link_probability)
    associations = np.column_stack(
        [stays.lasts[pairs.earlier], stays.firsts[pairs.later], pairs.probabilities]
    )
    return replace(
        tracks,
        is_stationary=is_stationary,
        tracklets=tracklets.numbers.astype(np.int32),
        ids=Groups(joined[stays.numbers]).numbers.astype(np.int32),
        link_probabilities=links,
        associations=associations[pairs.probabilities > TRACKING.min_probability],
        solo_share=np.array(solo_share),
    )
