"""Where a person can stand in a room, and the way from one place to another."""

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from .room import Room

CELL = 0.1
_BODY_RADIUS = 0.2
_CHAIR_RADIUS = 0.22
_WALL_MARGIN = 0.25
_DETOUR = 2.5


class Floor:
    """The free cells of a grid over the room. A place is an index into `points`."""

    def __init__(self, room: Room) -> None:
        x, y = np.meshgrid(np.arange(CELL / 2, room.width, CELL), np.arange(CELL / 2, room.depth, CELL))
        clearance = np.minimum.reduce([x, y, room.width - x, room.depth - y]) - _WALL_MARGIN
        for desk in room.desks:
            gap = np.hypot(x - x.clip(desk.left, desk.right), y - y.clip(desk.top, desk.bottom))
            clearance = np.minimum(clearance, gap)
        for seat in room.seats:
            clearance = np.minimum(clearance, np.hypot(x - seat.x, y - seat.y) - _CHAIR_RADIUS)
        regions, _ = ndimage.label(clearance >= _BODY_RADIUS)
        free = regions == np.bincount(regions[regions > 0]).argmax()
        self.points = np.column_stack([x[free], y[free]])
        self._steps = _steps_between(free, clearance[free])

    def distances(self, point: np.ndarray | tuple[float, float]) -> np.ndarray:
        """From every place, in a straight line."""
        return np.hypot(*(self.points - point).T)

    def nearest(self, point: np.ndarray | tuple[float, float]) -> int:
        return int(self.distances(point).argmin())

    def routes_from(self, start: int) -> "Routes":
        return Routes(self.points, dijkstra(self._steps, indices=start, return_predecessors=True)[1])


class Routes:
    """The ways from one place to all others."""

    def __init__(self, points: np.ndarray, previous: np.ndarray) -> None:
        self._points = points
        self._previous = previous

    def to(self, end: int) -> np.ndarray:
        places = [end]
        while self._previous[places[-1]] >= 0:
            places.append(self._previous[places[-1]])
        corners = self._points[places[::-1]]
        rounded = ndimage.uniform_filter1d(corners, 5, axis=0, mode="nearest")
        return np.vstack([corners[0], rounded, corners[-1]])


def seconds_along(route: np.ndarray, pace: float) -> np.ndarray:
    """When a walker passes each point of a route."""
    return np.concatenate([[0], np.hypot(*np.diff(route, axis=0).T).cumsum()]) / pace


def _steps_between(free: np.ndarray, clearance: np.ndarray) -> sparse.csr_array:
    """Steps to the eight neighbours, dearer close to furniture so that walkers keep to mid-aisle."""
    places = np.full(free.shape, -1)
    places[free] = np.arange(len(clearance))
    effort = 1 + (_DETOUR - 1) * np.clip((0.5 - clearance) / (0.5 - _BODY_RADIUS), 0, 1)
    starts, ends, costs = [], [], []
    for step in [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]:
        # The cells along the walls are never free, so nothing wraps around.
        neighbours = np.roll(places, step, axis=(0, 1))[free]
        starts.append(np.flatnonzero(neighbours >= 0))
        ends.append(neighbours[neighbours >= 0])
        costs.append(np.hypot(*step) * effort[ends[-1]])
    return sparse.csr_array((np.concatenate(costs), (np.concatenate(starts), np.concatenate(ends))))
