"""Floor positions for a whole video, view by view, with seated people snapped to their seats."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reid.geometry.camera import Camera
from reid.geometry.floor import floor_positions
from reid.geometry.seats import apparent_seats, seats_taken
from reid.geometry.thresholds import GEOMETRY
from reid.geometry.views import View, views_at


@dataclass(frozen=True)
class Setup:
    """What is known of one view."""

    camera: Camera | None = None
    ignored: Sequence[Sequence[float]] = ()  # left, top, width, height


@dataclass(frozen=True)
class Scene:
    views: Sequence[View]
    setups: Mapping[int, Setup]  # by view number
    seats: Mapping[str, tuple[float, float]]  # by the key of whoever should sit there
    frame_size: tuple[int, int]


class Placing:
    """Arrays have a row for each box. Places are in metres, or NaN."""

    def __init__(
        self,
        scene: Scene,
        times: np.ndarray,
        boxes: np.ndarray,
        is_stationary: np.ndarray,
        identities: Sequence[np.ndarray],
        strays: Sequence[np.ndarray] = (),
    ) -> None:
        """`identities` and `strays` hold the rows of each person, and of each tracklet that is nobody's."""
        self.places, self.if_seated = _on_floor(scene, times, boxes, [*identities, *strays])
        is_upright = boxes[:, 3] > GEOMETRY.standing_aspect * boxes[:, 2]
        self.sits = ~np.isnan(self.places + self.if_seated).any(axis=1) & is_stationary & ~is_upright
        self._seats = self.apparent_seats = np.reshape(list(scene.seats.values()), (-1, 2))
        if camera := next((setup.camera for setup in scene.setups.values() if setup.camera), None):
            sitters = [
                np.median(self.if_seated[own[self.sits[own]]], axis=0)
                for own in identities
                if self.sits[own].mean() > 0.5
            ]
            position = camera.viewpoint(scene.frame_size).position
            self.apparent_seats = apparent_seats(np.array(sitters), self._seats, position[:2])

    def put_on_seats(self, rows: np.ndarray, stabilised_boxes: np.ndarray) -> None:
        taken = seats_taken(
            stabilised_boxes[rows], self.if_seated[rows], self.sits[rows], self.apparent_seats
        )
        is_shown = (taken >= 0) & ~np.isnan(self.places[rows, 0])
        self.places[rows[is_shown]] = self._seats[taken[is_shown]]


def _on_floor(scene: Scene, times: np.ndarray, boxes: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """The likeliest places, and the places if seated."""
    places, numbers = np.full((2, len(times), 2), np.nan), views_at(scene.views, times)
    for number, setup in scene.setups.items():
        in_view = [own for rows in groups if len(own := rows[numbers[rows] == number])]
        if setup.camera and in_view:
            seen = [(times[own], boxes[own]) for own in in_view]
            for own, found in zip(
                in_view, floor_positions(setup.camera, seen, scene.frame_size), strict=True
            ):
                places[:, own] = found
    return places
