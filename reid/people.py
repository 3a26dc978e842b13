"""The whole answer for a video: who was where when. It runs no model, and takes a moment."""

import enum
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reid.boxes import areas, intersections
from reid.identity import Identities, identify
from reid.marks import Mark
from reid.placing import Placing, Scene, Setup, rows_by_number
from reid.polish import NOBODY
from reid.seating import Presence, find_walker, match_seats
from reid.trails import Trails
from reid.views import View, views_at

# A teacher in front of a screen reaches below it. Someone shown on it does not.
IGNORED_SHARE = 0.9
STIRRING = 0.03


class Basis(enum.StrEnum):
    """What a figure's key rests on."""

    NOTHING = ""
    MARKS = "marks"
    SEAT = "seat"
    THING = "thing"  # a poster, a coat or somebody's arm, and no person


@dataclass(frozen=True, eq=False)
class Figure:
    rows: np.ndarray
    key: str
    basis: Basis
    denied: set[str]


@dataclass(frozen=True, eq=False)
class People:
    """Arrays have a row for each sighting in `trails`, which lacks those in ignored areas."""

    trails: Trails
    identities: Identities
    figures: list[Figure]
    places: np.ndarray  # metres, or NaN
    confidences: np.ndarray
    walker: int | None = None  # the figure without a key who is probably the teacher


def find_people(
    trails: Trails,
    views: Sequence[View],
    *,
    marks: Sequence[Mark] = (),
    setups: Mapping[int, Setup] | None = None,
    seats: Mapping[str, tuple[float, float]] | None = None,
    nameless_keys: Collection[str] = (),
) -> People:
    """`setups` is by view number, and `seats` by the key of whoever should sit there.

    Marks with one of the `nameless_keys` hold a figure together, and leave its name to the seats.
    """
    setups, seats = setups or {}, seats or {}
    trails = trails.only(~_is_ignored(trails, views, setups))
    identities = identify(trails, marks)
    rows, keys = identities.rows(), ["" if key in nameless_keys else key for key in identities.keys]
    # A stray box is placed with the rest of its tracklet.
    strays = np.flatnonzero((identities.figures == NOBODY) & (trails.covered < 0.5))
    scene = Scene(views, setups, seats, trails.frame_size.tolist())
    placing = Placing(
        scene, trails.times, trails.boxes, trails.rests, rows, rows_by_number(strays, identities.tracklets)
    )
    places, sits = placing.places, placing.sits
    is_thing = _things(trails, rows) & np.array([not key for key in identities.keys], bool)
    assumed = np.where(sits[:, None], placing.if_seated, places)
    free = {
        number: Presence(trails.times[placed], assumed[placed], sits[placed])
        for number, own in enumerate(rows)
        if not keys[number] and not is_thing[number] and len(placed := own[~np.isnan(places[own, 0])])
    }
    free_seats = {
        key: seat for key, seat in zip(seats, placing.seeming_seats, strict=True) if key not in keys
    }
    seated = match_seats(free, free_seats, identities.denied)

    figures, confidences = [], identities.confidences.copy()
    for number, own in enumerate(rows):
        key, basis = keys[number], Basis.MARKS
        if number in seated:
            (key, fit), basis = seated[number], Basis.SEAT
            confidences[own] *= fit
        elif not key:
            basis = Basis.THING if is_thing[number] else Basis.NOTHING
        figures.append(Figure(own, key, basis, identities.denied[number]))
        if key in seats:
            placing.put_on_seats(own, trails.steady_boxes)
    walker = find_walker({number: each for number, each in free.items() if number not in seated})
    return People(trails, identities, figures, places, confidences, walker)


def _is_ignored(trails: Trails, views: Sequence[View], setups: Mapping[int, Setup]) -> np.ndarray:
    ignored, numbers = np.zeros(len(trails), bool), views_at(views, trails.times)
    for number, setup in setups.items():
        boxes = trails.boxes[numbers == number]
        inside = intersections(boxes, np.reshape(setup.ignored, (-1, 4))).max(axis=1, initial=0)
        ignored[numbers == number] = inside >= IGNORED_SHARE * areas(boxes)
    return ignored


def _things(trails: Trails, figures: list[np.ndarray]) -> np.ndarray:
    """What never stirs while others do, and doubtful boxes that hardly stir or lie on somebody else."""
    clear = [rows[trails.covered[rows] < 0.05] for rows in figures]
    stirring = np.array([(trails.motions[rows] > STIRRING).mean() if len(rows) else 1 for rows in clear])
    scores = np.array([trails.scores[rows].mean() for rows in figures])
    lengths = np.array([len(rows) for rows in clear])
    is_frozen = (stirring == 0) & (lengths > 600)
    is_still = (is_frozen | ((stirring < 0.08) & (scores < 0.8))) & (stirring.max(initial=0) > 0.08)
    return is_still | (
        (scores < 0.8) & np.array([trails.covered[rows].mean() > 0.45 for rows in figures], bool)
    )
