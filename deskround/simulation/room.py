"""Furnished rooms, in metres from the plan's top left: x to the right, y down, the board at y = 0."""

import math
from dataclasses import dataclass, replace
from string import ascii_uppercase

SEAT_PITCH = 0.7
SEAT_TO_DESK = 0.22
DESK_DEPTH = 0.5
DESK_HEIGHT = 0.7
TABLE_DEPTH = 1.0
AISLE = 1.1
ROW_PITCH = 1.55
TEACHING_AREA = 2.4


@dataclass(frozen=True)
class Seat:
    label: str
    x: float
    y: float
    group: str = ""
    facing: float = -math.pi / 2
    """Radians from +x towards +y. The default faces the board."""


@dataclass(frozen=True)
class Desk:
    left: float
    top: float
    right: float
    bottom: float
    seats: tuple[str, ...]


@dataclass(frozen=True)
class Room:
    width: float
    depth: float
    seats: list[Seat]
    desks: list[Desk]
    desk_height: float = DESK_HEIGHT

    @property
    def board(self) -> tuple[float, float]:
        """From x to x along the top wall."""
        half = min(1.8, self.width * 0.3)
        return self.width / 2 - half, self.width / 2 + half

    @property
    def teaching_spot(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom of the floor that the whole class is taught from."""
        return self.width / 2 - 0.3, 0.9, self.board[1], 1.5

    @property
    def door(self) -> tuple[float, float]:
        """From y to y along the right wall."""
        return 0.9, 1.8


def rows_room(rows: int, columns: int) -> Room:
    """`rows` of `columns` seats at paired desks, labelled in reading order. An odd seat has its own desk."""
    if rows < 1 or columns < 1:
        raise ValueError("A room needs at least one row and one column.")
    seats: list[Seat] = []
    desks = []
    for row in range(rows):
        top = TEACHING_AREA + row * ROW_PITCH
        left = AISLE
        for column in range(0, columns, 2):
            pair = [
                _seat(len(seats) + place, left + (place + 0.5) * SEAT_PITCH, top + DESK_DEPTH + SEAT_TO_DESK)
                for place in range(min(2, columns - column))
            ]
            right = left + len(pair) * SEAT_PITCH
            desks.append(Desk(left, top, right, top + DESK_DEPTH, tuple(seat.label for seat in pair)))
            seats += pair
            left = right + AISLE
    return _enclose(seats, desks)


def tables_room(tables: int, seats_per_table: int) -> Room:
    """Group tables "A", "B"... in reading order, with pupils facing each other across them."""
    if not 1 <= tables <= len(ascii_uppercase) or seats_per_table < 1:
        raise ValueError("A room needs 1 to 26 tables and at least one seat at each.")
    across = math.ceil(math.sqrt(tables))
    length = math.ceil(seats_per_table / 2) * SEAT_PITCH
    seats: list[Seat] = []
    desks = []
    for table, group in enumerate(ascii_uppercase[:tables]):
        left = AISLE + SEAT_TO_DESK * 2 + table % across * (TABLE_DEPTH + AISLE + SEAT_TO_DESK * 4)
        top = TEACHING_AREA + table // across * (length + AISLE)
        sides = [(left - SEAT_TO_DESK, 0.0), (left + TABLE_DEPTH + SEAT_TO_DESK, math.pi)]
        members = []
        for place in range(seats_per_table):
            x, facing = sides[place % 2]
            members.append(_seat(len(seats) + place, x, top + (place // 2 + 0.5) * SEAT_PITCH, group, facing))
        desks.append(Desk(left, top, left + TABLE_DEPTH, top + length, tuple(seat.label for seat in members)))
        seats += members
    return _enclose(seats, desks)


def horseshoe_room(across: int, along: int) -> Room:
    """A U that opens to the board, with `along` seats down each arm and `across` at its back."""
    if across < 3 or along < 1:
        raise ValueError("A horseshoe needs three seats across and one along each arm.")
    left = AISLE + 2 * SEAT_TO_DESK + DESK_DEPTH
    right, back = left + across * SEAT_PITCH, TEACHING_AREA + along * SEAT_PITCH
    reach = DESK_DEPTH + SEAT_TO_DESK
    arm = [TEACHING_AREA + (place + 0.5) * SEAT_PITCH for place in range(along)]
    sides = [
        ((left - DESK_DEPTH, TEACHING_AREA, left, back), [(left - reach, y) for y in arm], 0.0),
        (
            (left, back, right, back + DESK_DEPTH),
            [(left + (place + 0.5) * SEAT_PITCH, back + reach) for place in range(across)],
            Seat.facing,
        ),
        ((right, TEACHING_AREA, right + DESK_DEPTH, back), [(right + reach, y) for y in arm], math.pi),
    ]
    seats: list[Seat] = []
    desks = []
    for edges, places, facing in sides:
        members = [_seat(len(seats) + index, x, y, facing=facing) for index, (x, y) in enumerate(places)]
        desks.append(Desk(*edges, tuple(seat.label for seat in members)))
        seats += members
    return _enclose(seats, desks)


def with_seats_swapped(room: Room, first: str, second: str) -> Room:
    """A label is its pupil's, so each of the two takes theirs to the other's place."""
    seats, other = {seat.label: seat for seat in room.seats}, {first: second, second: first}
    return replace(
        room,
        seats=[replace(seats[other.get(label, label)], label=label) for label in seats],
        desks=[
            replace(desk, seats=tuple(other.get(label, label) for label in desk.seats)) for desk in room.desks
        ],
    )


def _seat(index: int, x: float, y: float, group: str = "", facing: float = Seat.facing) -> Seat:
    return Seat(f"S{index + 1:02}", round(x, 2), round(y, 2), group, facing)


def _enclose(seats: list[Seat], desks: list[Desk]) -> Room:
    right = max([desk.right for desk in desks] + [seat.x + SEAT_TO_DESK for seat in seats])
    bottom = max([desk.bottom for desk in desks] + [seat.y + SEAT_TO_DESK for seat in seats])
    return Room(round(right + AISLE, 1), round(bottom + AISLE, 1), seats, desks)
