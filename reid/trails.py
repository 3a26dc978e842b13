"""Sightings linked into trails by motion and place alone: all that can be done without knowing a name.

It is stored, so that naming can be redone in a moment.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from reid.appearance import unit
from reid.boxes import covered
from reid.handovers import both_ends, find_handovers
from reid.packing import pack, unpack
from reid.runs import Runs
from reid.sightings import Sightings
from reid.stays import join_stays, resting
from reid.tracklets import link
from reid.views import View, steadied
from reid.whitening import centred, sameness, share_alone, sums_by, whitened

FORMAT = 1
PER_SIGHTING = [
    "times",
    "boxes",
    "steady_boxes",
    "scores",
    "motions",
    "covered",
    "rests",
    "feature_rows",
    "tracklets",
    "trails",
    "link_chances",
]
SURE_HANDOVER = 0.995
# The chance of a link that the tracker found clear, and of one within a stay.
LINKED, STAYED = 0.9995, 0.998


@dataclass(frozen=True, eq=False)
class Trails:
    """One row per sighting, in order of time, unless a comment says otherwise."""

    times: np.ndarray
    boxes: np.ndarray
    steady_boxes: np.ndarray  # with the camera's moves taken out
    scores: np.ndarray
    motions: np.ndarray
    covered: np.ndarray  # the share of the box that another overlaps
    rests: np.ndarray
    feature_rows: np.ndarray
    features: np.ndarray  # per description: its main directions in this video
    basis: np.ndarray  # the mean of the full features, then those directions
    tracklets: np.ndarray
    trails: np.ndarray
    link_chances: np.ndarray  # that this is the same person as the trail's previous sighting
    handovers: np.ndarray  # per likely link between tracklets: the earlier row, the later row, the chance
    doubles: np.ndarray  # pairs of rows whose boxes lie on one another, and may be one person
    solitude: np.ndarray  # one number: how far the video seems to be of one person
    frame_size: np.ndarray

    def __len__(self) -> int:
        return len(self.times)

    def only(self, kept: np.ndarray) -> "Trails":
        renumbered = np.cumsum(kept) - 1
        handovers = self.handovers[kept[self.handovers[:, :2].astype(int)].all(axis=1)]
        handovers[:, :2] = renumbered[handovers[:, :2].astype(int)]
        return replace(
            self,
            **{name: getattr(self, name)[kept] for name in PER_SIGHTING},
            handovers=handovers,
            doubles=renumbered[self.doubles[kept[self.doubles].all(axis=1)]],
        )

    def to_bytes(self) -> bytes:
        return pack(FORMAT, **vars(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Trails":
        return cls(**unpack(FORMAT, data))


def follow(sightings: Sightings, views: list[View]) -> Trails:
    times, rows, count = sightings.times, sightings.feature_rows, len(sightings)
    boxes = steadied(views, times, sightings.boxes)
    hidden = np.zeros(count, np.float32)
    doubles = [np.empty((0, 2), int)]
    for frame in sightings.frames():
        shares = covered(sightings.boxes[frame])
        hidden[frame] = shares.max(axis=1)
        doubles.append(frame.start + np.argwhere(np.triu(np.maximum(shares, shares.T) > 0.7)))
    features, basis = centred(sightings.features)
    linked = numbers = pieces_of = np.zeros(count, int)
    rests, chances = np.zeros(count, bool), np.zeros(count)
    links, alone = np.empty((0, 3)), 0.0
    if count:
        # The first sighting of each description stands for it, however long it was carried.
        described = np.unique(rows, return_index=True)[1]
        alone = share_alone(times, sightings.scores)
        looks = whitened(features, np.arange(len(features)), alone)
        for _ in range(2):
            linked, velocities = link(sightings, boxes, looks)
            looks = whitened(features, linked[described], alone)
        alone *= sameness(features, linked[described])
        looks = whitened(features, linked[described], alone)
        tracklets = Runs(linked)
        rests = resting(boxes, tracklets)
        pieces = tracklets.cut_before(rests != rests[tracklets.previous()])
        stays = join_stays(
            times, boxes, rests, pieces, unit(sums_by(pieces.numbers, looks[rows], len(pieces)))
        )
        handovers = find_handovers(
            *both_ends(
                stays,
                times=times,
                boxes=boxes,
                scores=sightings.scores,
                arrivals=velocities,
                rests=rests,
                tracklets=linked,
                looks=looks,
                feature_rows=rows,
                frame_size=sightings.frame_size,
            )
        )
        sure = handovers.chances > SURE_HANDOVER
        pairs = (np.ones(sure.sum()), (handovers.earlier[sure], handovers.later[sure]))
        joined = connected_components(sparse.coo_array(pairs, shape=(len(stays), len(stays))))[1]
        numbers, pieces_of = Runs(joined[stays.numbers]).numbers, pieces.numbers
        chances = np.full(count, LINKED)
        chances[pieces.firsts] = STAYED
        chances[stays.firsts[handovers.later[sure]]] = handovers.chances[sure].clip(max=STAYED)
        links = np.column_stack(
            [stays.lasts[handovers.earlier], stays.firsts[handovers.later], handovers.chances]
        )
    return Trails(
        times=times,
        boxes=sightings.boxes,
        steady_boxes=boxes.astype(np.float32),
        scores=sightings.scores,
        motions=sightings.motions,
        covered=hidden,
        rests=rests,
        feature_rows=rows,
        features=features.astype(np.float32),
        basis=basis.astype(np.float16),
        tracklets=pieces_of.astype(np.int32),
        trails=numbers.astype(np.int32),
        link_chances=chances.astype(np.float32),
        handovers=links[links[:, 2] > 0.05],
        doubles=np.vstack(doubles),
        solitude=np.array(alone),
        frame_size=np.array(sightings.frame_size),
    )
