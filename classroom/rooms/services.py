import shutil
import tempfile
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils.translation import gettext as _

from analytics.errors import InputError
from analytics.readers import UNITS, ReadOptions, read_seats
from classroom.deletion import delete_files_on_commit
from classroom.jobs.queue import reread_logs
from classroom.rooms.models import Room, Seat
from classroom.rooms.plans import clean_plan
from classroom.school.services import seat_by_code
from classroom.sources.models import Unit
from classroom.writes import check_row

MOST_SEATS = 500
# Seats may stand against a wall, and a plan is seldom cropped exactly.
WALL_MARGIN = 0.5


@transaction.atomic
def save_room(room: Room, *, plan: IO[bytes] | None = None) -> Room:
    png = None
    if plan:
        png, room.plan_pixels_across, room.plan_pixels_down = clean_plan(plan)
    if room.plan_pixels_across and room.plan_pixels_down:
        room.depth = round(room.width * room.plan_pixels_down / room.plan_pixels_across, 4)
    if not room.depth:
        raise ValidationError(_("Give the room's depth, or a plan."))
    check_row(room)
    if png:
        delete_files_on_commit([room.plan.name])
        room.plan.save(f"plans/{uuid.uuid4()}.png", ContentFile(png), save=False)
    room.save()
    reread_logs(room.lessons.all())
    return room


@transaction.atomic
def delete_room(room: Room) -> None:
    if room.classes.exists() or room.lessons.exists():
        raise ValidationError(_("Classes or lessons still use this room."))
    delete_files_on_commit([room.plan.name])
    room.delete()


@transaction.atomic
def set_seats(room: Room, seats: Sequence[Seat]) -> None:
    """Replace the room's seats. One that keeps its id or its label keeps its students."""
    if len(seats) > MOST_SEATS:
        raise ValidationError(_("A room can have at most %d seats.") % MOST_SEATS)
    labels: set[str] = set()
    for seat in seats:
        check_row(seat, exclude=["id", "room"])
        if seat.label.casefold() in labels:
            raise ValidationError(_("Two seats have the label %s.") % seat.label)
        labels.add(seat.label.casefold())
        if not is_inside(room, seat.x, seat.y, margin=WALL_MARGIN):
            raise ValidationError(
                _(
                    "Seat %(label)s, at %(x).4g, %(y).4g m, is outside the room. "
                    "Check the unit and the room's size."
                )
                % {"label": seat.label, "x": seat.x, "y": seat.y}
            )
    existing = {seat.label.casefold(): seat.pk for seat in room.seats.all()}
    kept = {seat.pk for seat in seats} & set(existing.values())
    unclaimed = {label: pk for label, pk in existing.items() if pk not in kept}
    for seat in seats:
        seat.room = room
        if seat.pk in kept:
            kept.remove(seat.pk)
        else:
            seat.pk = unclaimed.pop(seat.label.casefold(), None)
    room.seats.filter(pk__in=unclaimed.values()).delete()
    # Labels are unique, so two seats can swap theirs only by way of a third.
    for pk in existing.values():
        room.seats.filter(pk=pk).update(label=uuid.uuid4().hex)
    for seat in seats:
        seat.save()
    for school_class in room.classes.all():
        seat_by_code(school_class)


def import_seats(room: Room, *, file: IO[bytes], name: str, unit: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "seats")
        with path.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        try:
            rows = read_seats(path, ReadOptions(metres_per_unit=metres_per_unit(room, unit)), name=name)
        except InputError as error:
            raise ValidationError(str(error)) from None
    if len({row.lesson for row in rows}) > 1:
        raise ValidationError(_("%s holds the seats of several lessons. Keep one lesson's rows.") % name)
    set_seats(room, [Seat(label=row.student, x=row.x, y=row.y, group=row.group) for row in rows])


def metres_per_unit(room: Room, unit: str) -> float | None:
    if unit != Unit.PLAN_PIXELS:
        return UNITS.get(unit)
    if not room.plan_pixels_across:
        raise InputError(_("The room has no plan to count pixels on. Add its plan, or choose another unit."))
    return room.width / room.plan_pixels_across


def is_inside(room: Room, x: float, y: float, *, margin: float) -> bool:
    return (
        -margin <= x - room.min_x <= room.width + margin and -margin <= y - room.min_y <= room.depth + margin
    )
