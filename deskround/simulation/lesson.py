"""A whole lesson: its phases, the teacher's round and the pupils' movements."""

from collections.abc import Collection

import numpy as np
from scipy import ndimage

from .floor import Floor, seconds_along
from .habits import Habits
from .room import TEACHING_AREA, Room, Seat
from .teacher import Round
from .truth import Errand, Phase, SimulatedLesson, TruePath, TrueStop, TrueVisit

SAMPLES_PER_SECOND = 5
LONGEST_CLIP = 180
_SECONDS_PER_ERRAND = 500
_SECONDS_PER_SHIFT = 40
_USUAL_HABITS = Habits()


def simulate_lesson(
    room: Room,
    *,
    seconds: int,
    seed: int,
    habits: Habits = _USUAL_HABITS,
    absent: Collection[str] = (),
    restlessness: float = 0,
) -> SimulatedLesson:
    """Play out a lesson.

    One of up to `LONGEST_CLIP` seconds is a clip for filming: it is all seatwork, everyone stays seated,
    and the teacher goes from visit to visit. From 30 s, with four pupils or more, it holds at least two.

    `restlessness` is how far pupils shift in their seats: the spread in metres, such as 0.1.
    """
    if seconds < 1:
        raise ValueError("A lesson lasts at least a second.")
    if unknown := set(absent) - {seat.label for seat in room.seats}:
        raise ValueError(f"The room has no seat {', '.join(sorted(unknown))}.")
    rng = np.random.default_rng(seed)
    floor = Floor(room)
    teacher = Round(room, floor, habits, absent, rng)
    if seconds <= LONGEST_CLIP:
        phases = [Phase("Seatwork", "seatwork", 0, seconds)]
        teacher.teach_clip(phases[0])
    else:
        phases = _plan_phases(room, seconds, habits, rng)
        for phase in phases:
            teacher.teach(phase)

    times = np.arange(seconds * SAMPLES_PER_SECOND + 1) / SAMPLES_PER_SECOND
    present = [seat for seat in room.seats if seat.label not in absent]
    places = {seat.label: np.tile((seat.x, seat.y), (len(times), 1)) for seat in present}
    errands = []
    for index in rng.permutation(len(present))[: seconds // _SECONDS_PER_ERRAND]:
        seat = present[index]
        trip = _trip(room, floor, seat, rng)
        start = _free_moment(seat, trip.times[-1], phases, teacher.visits, rng)
        if start is not None:
            errands.append(Errand(start, start + float(trip.times[-1]), seat.label))
            places[seat.label] = trip.at(times - start)
    # A generator of their own, so that these options change nothing else in the lesson.
    extras = np.random.default_rng([seed, 1])
    if restlessness:
        places = {label: xy + _shifts(times, restlessness, extras) for label, xy in places.items()}
    return SimulatedLesson(
        room=room,
        seconds=seconds,
        teacher=TruePath(times, teacher.path().at(times) + _sway(times, 0.03, rng)),
        students={label: TruePath(times, xy + _sway(times, 0.025, rng)) for label, xy in places.items()},
        visits=teacher.visits,
        stops=[_with_stance(stop, habits, extras) for stop in teacher.stops],
        errands=sorted(errands),
        phases=phases,
        absent=frozenset(absent),
    )


def _plan_phases(room: Room, seconds: int, habits: Habits, rng: np.random.Generator) -> list[Phase]:
    at_board = seconds * habits.board_share
    opening = round(at_board * rng.uniform(0.6, 0.75))
    closing = opening + round(seconds - at_board)
    grouped = any(seat.group for seat in room.seats)
    regroup = round(opening + (closing - opening) * (rng.uniform(0.3, 0.45) + (0 if grouped else 0.3)))
    phases = [
        Phase("Introduction", "whole_class", 0, opening),
        Phase("Seatwork", "seatwork", opening, regroup),
        Phase("Group work" if grouped else "Pair work", "group_work", regroup, closing),
        Phase("Summing up", "whole_class", closing, seconds),
    ]
    return [phase for phase in phases if phase.end > phase.start]


def _trip(room: Room, floor: Floor, seat: Seat, rng: np.random.Generator) -> TruePath:
    """To the bin by the door or a shelf at the back, and home again."""
    goals = [(room.width, TEACHING_AREA), (room.width * rng.uniform(0.3, 0.9), room.depth)]
    home = (seat.x, seat.y)
    route = floor.routes_from(floor.nearest(home)).to(floor.nearest(goals[rng.integers(len(goals))]))
    route = np.vstack([home, route])
    out = seconds_along(route, rng.uniform(0.8, 1.1))
    back = 2 * out[-1] + rng.uniform(5, 25) - out[::-1]
    return TruePath(np.concatenate([out, back]), np.vstack([route, route[::-1]]))


def _free_moment(
    seat: Seat, seconds: float, phases: list[Phase], visits: list[TrueVisit], rng: np.random.Generator
) -> float | None:
    """When a pupil can be away for so long without missing the board or their own visit."""
    busy = [(phase.start, phase.end) for phase in phases if phase.kind == "whole_class"]
    busy += [(visit.start, visit.end) for visit in visits if seat.label in visit.students]
    for start in rng.uniform(0, phases[-1].end - seconds, size=20).tolist():
        if all(start + seconds < begins or start > ends for begins, ends in busy):
            return start
    return None


def _with_stance(stop: TrueStop, habits: Habits, rng: np.random.Generator) -> TrueStop:
    draw = rng.random()
    if stop.kind == "visit" and draw < habits.crouch_share:
        return stop._replace(stance="crouching")
    if stop.kind == "board" and draw < habits.sit_share:
        return stop._replace(stance="seated")
    return stop


def _shifts(times: np.ndarray, metres: float, rng: np.random.Generator) -> np.ndarray:
    """A new place on the chair now and then, reached in a second and held."""
    seconds = int(times[-1]) + 1
    held = np.cumsum(rng.random(seconds) < 1 / _SECONDS_PER_SHIFT)
    offsets = rng.normal(size=(held[-1] + 1, 2)).clip(-2, 2) * metres
    return TruePath(np.arange(seconds), offsets[held]).at(times)


def _sway(times: np.ndarray, metres: float, rng: np.random.Generator) -> np.ndarray:
    """Slow drift about a point, never beyond 2.5 times `metres` along an axis."""
    drift = ndimage.gaussian_filter1d(rng.normal(size=(int(times[-1]) + 1, 2)), 1.5, axis=0) * 2.3
    return TruePath(np.arange(len(drift)), drift.clip(-2.5, 2.5) * metres).at(times)
