"""The teacher's round: where they go next, and for how long."""

import math
from collections.abc import Collection, Iterator
from typing import Literal

import numpy as np

from .floor import Floor, seconds_along
from .habits import Habits
from .room import TEACHING_AREA, Room
from .truth import Phase, TruePath, TrueStop, TrueVisit

CLIP_VISIT_SECONDS = 12.5
_CLIP_WALK_SECONDS = 4.5
_SHORTEST_STOP = 4.0
_SHORTEST_MOVE = 1.5
_BESIDE = (0.5, 0.8)
_PAIR_REACH = 1.35
_GROUP_REACH = 1.8


class Round:
    """Builds the teacher's stops one after another, with the walks between them."""

    def __init__(
        self, room: Room, floor: Floor, habits: Habits, absent: Collection[str], rng: np.random.Generator
    ) -> None:
        self.stops: list[TrueStop] = []
        self.visits: list[TrueVisit] = []
        self._room, self._floor, self._habits, self._rng = room, floor, habits, rng
        self._seats = {seat.label: (seat.x, seat.y) for seat in room.seats if seat.label not in absent}
        self._gaps = {label: floor.distances(xy) for label, xy in self._seats.items()}
        self._appeal = {label: pull for label, pull in habits.appeal(room).items() if label in self._seats}
        self._sharers = {label: desk.seats for desk in room.desks for label in desk.seats}
        self._pace = rng.uniform(0.9, 1.1)
        self._now = 0.0
        self._place = floor.nearest((room.width / 2, 1.2))
        self._waypoints = [(np.zeros(1), floor.points[[self._place]])]

        x, y = floor.points.T
        left, top, right, bottom = room.teaching_spot
        self._at_board = (x > left) & (x < right) & (y > top) & (y < bottom)
        self._among_desks = y > TEACHING_AREA + 0.3
        self._welcome = np.ones(len(x))
        for label in set(habits.neglected_seats(room)) & set(self._gaps):
            self._welcome[self._gaps[label] < 1.3] = max(1 - habits.neglect, 1e-6) ** 2

    def path(self) -> TruePath:
        return TruePath(*(np.concatenate(column) for column in zip(*self._waypoints, strict=True)))

    def teach(self, phase: Phase) -> None:
        """Fill a phase of a full lesson."""
        while self._now < phase.end:
            if phase.kind == "whole_class":
                self._address_class(self._rng.uniform(25, 110), phase.end)
                continue
            seconds = max(_SHORTEST_STOP, self._habits.visit_seconds * self._rng.lognormal(0, 0.5))
            idle = self._rng.random() < self._habits.idle_share
            if idle or not self._visit(seconds, phase, arrive_by=phase.end - _SHORTEST_STOP):
                self._stand_about(self._rng.uniform(6, 30), phase.end)

    def teach_clip(self, phase: Phase) -> None:
        """Fill a lesson short enough to film with visits that are all long enough to be found."""
        while self._now < phase.end:
            # Until the first visit is over, keep time for a second.
            leave_by = phase.end - (0 if self.visits else CLIP_VISIT_SECONDS + _CLIP_WALK_SECONDS)
            arrive_by = leave_by - CLIP_VISIT_SECONDS
            seconds = CLIP_VISIT_SECONDS + self._rng.uniform(0, 4) * (phase.end >= 45)
            if self._visit(seconds, phase, arrive_by=arrive_by, may_start_there=phase.end < 45):
                continue
            if self.visits:
                self._linger(phase.end)
            else:
                self._address_class(phase.end, phase.end)

    def _visit(
        self, seconds: float, phase: Phase, *, arrive_by: float, may_start_there: bool = False
    ) -> bool:
        routes = self._floor.routes_from(self._place)
        for pupil, place in self._pupils_in_turn():
            if may_start_there and not self.stops:
                self._place, self._waypoints = place, [(np.zeros(1), self._floor.points[[place]])]
            elif not self._walk(routes.to(place), place, arrive_by):
                continue
            stop = self._stand(min(self._now + seconds, phase.end), "visit", self._seats[pupil])
            self.visits.append(TrueVisit(stop.start, stop.end, (pupil, *self._listeners(pupil, phase))))
            return True
        return False

    def _pupils_in_turn(self) -> Iterator[tuple[str, int]]:
        """Pupils in the order that the teacher thinks of them, each with a place to stand beside them."""
        pupils = [label for label, pull in self._appeal.items() if pull > 0]
        last = {label: visit.end for visit in self.visits for label in visit.students}
        chances = [
            self._appeal[label]
            * math.exp(-self._gaps[label][self._place] / 8)
            * min(1, 0.05 + (self._now - last.get(label, -math.inf)) / 120)
            for label in pupils
        ]
        a_walk_away = self._floor.distances(self._floor.points[self._place]) >= _SHORTEST_MOVE
        for index in np.argsort(self._rng.exponential(size=len(pupils)) / chances):
            gap = self._gaps[pupils[index]]
            places = np.flatnonzero((gap > _BESIDE[0]) & (gap < _BESIDE[1]) & a_walk_away & self._among_desks)
            if len(places):
                # The teacher tends to pick the side where they crowd nobody else.
                crowd = np.sum([other[places] < 1.05 for other in self._gaps.values()], axis=0)
                yield pupils[index], self._choose(places, 0.05**crowd * self._welcome[places])

    def _listeners(self, pupil: str, phase: Phase) -> list[str]:
        if phase.kind == "group_work":
            reach = _GROUP_REACH
        elif self._rng.random() < self._habits.pair_share:
            reach = _PAIR_REACH
        else:
            return []
        others = [label for label in self._sharers.get(pupil, ()) if label != pupil]
        near = [
            label for label in others if self._appeal.get(label) and self._gaps[label][self._place] < reach
        ]
        near.sort(key=lambda label: self._gaps[label][self._place])
        return near if phase.kind == "group_work" else near[:1]

    def _address_class(self, seconds: float, until: float) -> None:
        self._move_and_stand(self._at_board * 1.0, seconds, until, "board")

    def _stand_about(self, seconds: float, until: float) -> None:
        away = self._floor.distances(self._floor.points[self._place]) >= _SHORTEST_MOVE
        self._move_and_stand(self._among_desks * np.where(away, self._welcome, 1e-15), seconds, until, "idle")

    def _move_and_stand(
        self, chances: np.ndarray, seconds: float, until: float, kind: Literal["board", "idle"]
    ) -> None:
        if self.stops:
            place = self._choose(np.arange(len(chances)), chances)
            if not self._walk(self._floor.routes_from(self._place).to(place), place, until - _SHORTEST_STOP):
                self._linger(until)
                return
        else:
            kind = "board"
        self._stand(min(self._now + seconds, until), kind, (self._room.width / 2, self._room.depth / 2))

    def _walk(self, route: np.ndarray, place: int, arrive_by: float) -> bool:
        times = self._now + seconds_along(route, self._pace)
        if times[-1] > arrive_by:
            return False
        self._waypoints.append((times, route))
        self._now, self._place = float(times[-1]), place
        return True

    def _stand(
        self, until: float, kind: Literal["board", "visit", "idle"], towards: tuple[float, float]
    ) -> TrueStop:
        x, y = self._floor.points[self._place].tolist()
        self.stops.append(TrueStop(self._now, until, x, y, kind, math.atan2(towards[1] - y, towards[0] - x)))
        self._wait(until)
        return self.stops[-1]

    def _linger(self, until: float) -> None:
        """With no time left to go anywhere, the last stop runs on."""
        self.stops[-1] = self.stops[-1]._replace(end=until)
        if self.stops[-1].kind == "visit":
            self.visits[-1] = self.visits[-1]._replace(end=until)
        self._wait(until)

    def _wait(self, until: float) -> None:
        self._waypoints.append((np.array([until]), self._floor.points[[self._place]]))
        self._now = until

    def _choose(self, places: np.ndarray, chances: np.ndarray) -> int:
        return int(self._rng.choice(places, p=chances / chances.sum()))
