"""What a simulated teacher tends to do."""

import math
from dataclasses import dataclass

from .room import Room


@dataclass(frozen=True)
class Habits:
    favourites: tuple[str, ...] | None = None
    """Seats that draw the teacher. By default, the two nearest the front right."""
    favourite_pull: float = 4.0
    """How many times likelier a favourite is to be chosen than another pupil."""
    neglect: float = 0.9
    """At 0 the back left corner gets its share of visits; at 1 it gets none."""
    board_share: float = 0.3
    """The share of a full lesson that is taught from the board."""
    idle_share: float = 0.15
    """The share of stops among the desks at which the teacher talks to nobody."""
    pair_share: float = 0.2
    """How often a visit during seatwork takes in a neighbour at the same desk."""
    visit_seconds: float = 22.0
    """The median length of a visit."""
    crouch_share: float = 0.0
    """The share of visits for which the teacher crouches."""
    sit_share: float = 0.0
    """The share of stops at the board for which the teacher sits down."""

    def __post_init__(self) -> None:
        for name in ("neglect", "board_share", "idle_share", "pair_share", "crouch_share", "sit_share"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} must be between 0 and 1.")
        if self.favourite_pull <= 0 or self.visit_seconds <= 0:
            raise ValueError("favourite_pull and visit_seconds must be above 0.")

    def favourite_seats(self, room: Room) -> tuple[str, ...]:
        if self.favourites is not None:
            return self.favourites
        return _nearest_seats(room, (room.width * 0.75, 0), min(2, len(room.seats) // 3))

    def neglected_seats(self, room: Room) -> tuple[str, ...]:
        """The sixth of the class that sits nearest the back left corner."""
        return _nearest_seats(room, (0, room.depth), len(room.seats) // 6)

    def appeal(self, room: Room) -> dict[str, float]:
        """Each seat's relative chance of the next visit."""
        appeal = {seat.label: 1.0 for seat in room.seats}
        for label in self.favourite_seats(room):
            if label not in appeal:
                raise ValueError(f"The room has no seat {label}.")
            appeal[label] = self.favourite_pull
        for label in self.neglected_seats(room):
            appeal[label] *= 1 - self.neglect
        return appeal


def _nearest_seats(room: Room, point: tuple[float, float], count: int) -> tuple[str, ...]:
    nearest = sorted(room.seats, key=lambda seat: math.dist((seat.x, seat.y), point))[:count]
    return tuple(sorted(seat.label for seat in nearest))
