"""The seats of a stored survey."""

from dataclasses import asdict, dataclass

from classroom.models.surveys import RoomSurvey


@dataclass
class SurveyedSeat:
    x: float
    y: float
    table: int
    time: float  # with `box`, a detection of whoever sits there
    box: list[float]
    label: str = ""  # that of the room's seat
    is_teachers: bool = False  # they stood or sat there for long, and it is no child's
    in_room: list[float | str] | None = None  # that seat's x, y and group when the names were confirmed


def seats_of(survey: RoomSurvey) -> list[SurveyedSeat]:
    return [SurveyedSeat(**fields) for fields in survey.seats]


def stored(seats: list[SurveyedSeat]) -> list[dict[str, object]]:
    return list(map(asdict, seats))
