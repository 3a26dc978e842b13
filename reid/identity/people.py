"""Identities with their names and floor positions: the whole answer for a video. It runs no model."""

import enum
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reid.arrays import rows_by_number
from reid.geometry.boxes import areas, intersections
from reid.geometry.placing import Placing, Scene, Setup
from reid.geometry.views import View, views_at
from reid.identity.assignment import Assignment, assign_identities
from reid.identity.marks import Mark
from reid.identity.reassignment import NOBODY
from reid.identity.seating import Presence, find_walker, match_seats
from reid.identity.thresholds import IDENTITY
from reid.tracking.tracks import Tracks


class Basis(enum.StrEnum):
    """What an identity's key rests on."""

    NOTHING = ""
    MARKS = "marks"
    SEAT = "seat"
    THING = "thing"  # a poster, a coat or somebody's arm, and no person


@dataclass(frozen=True, eq=False)
class Identity:
    rows: np.ndarray
    key: str
    basis: Basis
    denied: set[str]


@dataclass(frozen=True, eq=False)
class People:
    """Arrays have a row for each detection in `tracks`, which lacks those in ignored areas."""

    tracks: Tracks
    assignment: Assignment
    identities: list[Identity]
    places: np.ndarray  # metres, or NaN
    confidences: np.ndarray
    walker: int | None = None  # the identity without a key who is probably the teacher


def find_people(
    tracks: Tracks,
    views: Sequence[View],
    *,
    marks: Sequence[Mark] = (),
    setups: Mapping[int, Setup] | None = None,
    seats: Mapping[str, tuple[float, float]] | None = None,
    nameless_keys: Collection[str] = (),
) -> People:
    """`setups` is by view number, and `seats` by the key of whoever should sit there.

    Marks with one of the `nameless_keys` hold an identity together, and leave its name to the seats.
    """
    setups, seats = setups or {}, seats or {}
    tracks = tracks.only(~_is_ignored(tracks, views, setups))
    assignment = assign_identities(tracks, marks)
    rows, keys = assignment.rows(), ["" if key in nameless_keys else key for key in assignment.keys]
    # A stray box is placed with the rest of its tracklet.
    strays = np.flatnonzero((assignment.identities == NOBODY) & (tracks.occlusions < 0.5))
    scene = Scene(views, setups, seats, tracks.frame_size.tolist())
    placing = Placing(
        scene,
        tracks.times,
        tracks.boxes,
        tracks.is_stationary,
        rows,
        rows_by_number(strays, assignment.tracklets),
    )
    places, sits = placing.places, placing.sits
    is_thing = _things(tracks, rows) & np.array([not key for key in assignment.keys], bool)
    assumed = np.where(sits[:, None], placing.if_seated, places)
    free = {
        number: Presence(tracks.times[placed], assumed[placed], sits[placed])
        for number, own in enumerate(rows)
        if not keys[number] and not is_thing[number] and len(placed := own[~np.isnan(places[own, 0])])
    }
    free_seats = {
        key: seat for key, seat in zip(seats, placing.apparent_seats, strict=True) if key not in keys
    }
    seated = match_seats(free, free_seats, assignment.denied)

    identities, confidences = [], assignment.confidences.copy()
    for number, own in enumerate(rows):
        key, basis = keys[number], Basis.MARKS
        if number in seated:
            (key, fit), basis = seated[number], Basis.SEAT
            confidences[own] *= fit
        elif not key:
            basis = Basis.THING if is_thing[number] else Basis.NOTHING
        identities.append(Identity(own, key, basis, assignment.denied[number]))
        if key in seats:
            placing.put_on_seats(own, tracks.stabilised_boxes)
    walker = find_walker({number: each for number, each in free.items() if number not in seated})
    return People(tracks, assignment, identities, places, confidences, walker)


def _is_ignored(tracks: Tracks, views: Sequence[View], setups: Mapping[int, Setup]) -> np.ndarray:
    ignored, numbers = np.zeros(len(tracks), bool), views_at(views, tracks.times)
    for number, setup in setups.items():
        boxes = tracks.boxes[numbers == number]
        inside = intersections(boxes, np.reshape(setup.ignored, (-1, 4))).max(axis=1, initial=0)
        ignored[numbers == number] = inside >= IDENTITY.ignored_share * areas(boxes)
    return ignored


def _things(tracks: Tracks, identities: list[np.ndarray]) -> np.ndarray:
    """What never stirs while others do, and doubtful boxes that hardly stir or lie on somebody else."""
    clear = [rows[tracks.occlusions[rows] < 0.05] for rows in identities]
    stirring = np.array(
        [(tracks.motions[rows] > IDENTITY.stirring_share).mean() if len(rows) else 1 for rows in clear]
    )
    scores = np.array([tracks.scores[rows].mean() for rows in identities])
    lengths = np.array([len(rows) for rows in clear])
    is_frozen = (stirring == 0) & (lengths > 600)
    is_still = (is_frozen | ((stirring < 0.08) & (scores < 0.8))) & (stirring.max(initial=0) > 0.08)
    return is_still | (
        (scores < 0.8) & np.array([tracks.occlusions[rows].mean() > 0.45 for rows in identities], bool)
    )
