"""The seating chart that a survey implies: who sits in each seat, and where that is."""

from dataclasses import dataclass

import numpy as np

from reid.identity.people import People
from reid.identity.reassignment import NOBODY
from reid.survey.layout import find_tables
from reid.survey.sitting import gaps
from reid.survey.survey import FoundSeat, Survey
from reid.survey.thresholds import SURVEY


@dataclass(frozen=True, eq=False)
class TakenSeat:
    identity: int
    rows: np.ndarray  # that person's detections in this seat
    place: np.ndarray
    table: int


def taken_seats(survey: Survey, people: People, *, is_survey_plan: bool) -> list[TakenSeat]:
    """On the survey's own plan, or else on the one that `people` are placed on."""
    found = []
    for seat in survey.seats:
        rows = _rows_in(seat, people)
        if len(placed := rows[np.isfinite(people.places[rows, 0])]):
            place = np.array([seat.x, seat.y]) if is_survey_plan else np.median(people.places[placed], axis=0)
            found.append((int(people.assignment.identities[rows[0]]), placed, place, seat.table))
    tables = (
        [each[3] for each in found]
        if is_survey_plan
        else find_tables(np.array([each[2] for each in found])).tolist()
    )
    return [TakenSeat(*each[:3], table) for each, table in zip(found, tables, strict=True)]


def _rows_in(seat: FoundSeat, people: People) -> np.ndarray:
    tracks, identities = people.tracks, people.assignment.identities
    pictured = np.flatnonzero((tracks.times == seat.time) & (tracks.boxes == seat.box).all(axis=1))[:1]
    if not len(pictured) or identities[pictured[0]] == NOBODY:
        return np.empty(0, int)
    rows, boxes = people.identities[identities[pictured[0]]].rows, tracks.stabilised_boxes
    return rows[gaps(boxes[rows], boxes[pictured])[:, 0] < SURVEY.seat_reach]
