"""Sightings linked into tracks by motion and place alone: all that can be done without knowing a name.

It is stored, so that naming can be redone in a moment.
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
from reid.tracking.association import both_ends, find_handovers
from reid.tracking.linking import link
from reid.tracking.stationary import join_stays, resting
from reid.tracking.whitening import centred, sameness, share_alone, whitened

FORMAT = 1
STORED_AS = {
    "stabilised_boxes": "steady_boxes",
    "occlusions": "covered",
    "is_stationary": "rests",
    "embedding_rows": "feature_rows",
    "embeddings": "features",
    "ids": "trails",
    "associations": "handovers",
    "duplicates": "doubles",
    "solo_share": "solitude",
}
PER_SIGHTING = [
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
    "link_chances",
]
SURE_HANDOVER = 0.995
# The chance of a link that the tracker found clear, and of one within a stay.
LINKED, STAYED = 0.9995, 0.998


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
    embeddings: np.ndarray  # per description: its main directions in this video
    basis: np.ndarray  # the mean of the full embeddings, then those directions
    tracklets: np.ndarray
    ids: np.ndarray
    link_chances: np.ndarray  # that this is the same person as the track's previous detection
    associations: np.ndarray  # per likely link between tracklets: the earlier row, the later row, the chance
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
            **{name: getattr(self, name)[kept] for name in PER_SIGHTING},
            associations=associations,
            duplicates=renumbered[self.duplicates[kept[self.duplicates].all(axis=1)]],
        )

    def to_bytes(self) -> bytes:
        return pack(FORMAT, **renamed(vars(self), STORED_AS))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Tracks":
        return cls(**restored(unpack(FORMAT, data), STORED_AS))


def link_tracks(detections: Detections, views: list[View]) -> Tracks:
    times, rows, count = detections.times, detections.embedding_rows, len(detections)
    boxes = stabilised(views, times, detections.boxes)
    hidden = np.zeros(count, np.float32)
    duplicates = [np.empty((0, 2), int)]
    for frame in detections.frames():
        shares = covered(detections.boxes[frame])
        hidden[frame] = shares.max(axis=1)
        duplicates.append(frame.start + np.argwhere(np.triu(np.maximum(shares, shares.T) > 0.7)))
    embeddings, basis = centred(detections.embeddings)
    linked = numbers = pieces_of = np.zeros(count, int)
    is_stationary, chances = np.zeros(count, bool), np.zeros(count)
    links, alone = np.empty((0, 3)), 0.0
    if count:
        # The first detection of each description stands for it, however long it was carried.
        described = np.unique(rows, return_index=True)[1]
        alone = share_alone(times, detections.scores)
        looks = whitened(embeddings, np.arange(len(embeddings)), alone)
        for _ in range(2):
            linked, velocities = link(detections, boxes, looks)
            looks = whitened(embeddings, linked[described], alone)
        alone *= sameness(embeddings, linked[described])
        looks = whitened(embeddings, linked[described], alone)
        tracklets = Groups(linked)
        is_stationary = resting(boxes, tracklets)
        pieces = tracklets.cut_before(is_stationary != is_stationary[tracklets.previous()])
        stays = join_stays(
            times, boxes, is_stationary, pieces, unit(sums_by(pieces.numbers, looks[rows], len(pieces)))
        )
        associations = find_handovers(
            *both_ends(
                stays,
                times=times,
                boxes=boxes,
                scores=detections.scores,
                arrivals=velocities,
                is_stationary=is_stationary,
                tracklets=linked,
                looks=looks,
                embedding_rows=rows,
                frame_size=detections.frame_size,
            )
        )
        sure = associations.chances > SURE_HANDOVER
        pairs = (np.ones(sure.sum()), (associations.earlier[sure], associations.later[sure]))
        joined = connected_components(sparse.coo_array(pairs, shape=(len(stays), len(stays))))[1]
        numbers, pieces_of = Groups(joined[stays.numbers]).numbers, pieces.numbers
        chances = np.full(count, LINKED)
        chances[pieces.firsts] = STAYED
        chances[stays.firsts[associations.later[sure]]] = associations.chances[sure].clip(max=STAYED)
        links = np.column_stack(
            [stays.lasts[associations.earlier], stays.firsts[associations.later], associations.chances]
        )
    return Tracks(
        times=times,
        boxes=detections.boxes,
        stabilised_boxes=boxes.astype(np.float32),
        scores=detections.scores,
        motions=detections.motions,
        occlusions=hidden,
        is_stationary=is_stationary,
        embedding_rows=rows,
        embeddings=embeddings.astype(np.float32),
        basis=basis.astype(np.float16),
        tracklets=pieces_of.astype(np.int32),
        ids=numbers.astype(np.int32),
        link_chances=chances.astype(np.float32),
        associations=links[links[:, 2] > 0.05],
        duplicates=np.vstack(duplicates),
        solo_share=np.array(alone),
        frame_size=np.array(detections.frame_size),
    )
