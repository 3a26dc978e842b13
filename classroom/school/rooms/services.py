import uuid
from collections.abc import Sequence
from dataclasses import astuple
from typing import IO, Any

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _

from analytics.detectors import Detector
from analytics.errors import InputError
from analytics.readers import UNITS, listed
from classroom.core.writes import check_row
from classroom.models.doomed_files import delete_files_on_commit
from classroom.models.lessons import Placement
from classroom.models.rooms import DETECTOR_FIELDS, TUNED_FIELDS, Room, Seat, VisitMethod, Zone
from classroom.models.sources import Unit
from classroom.models.videos import CameraSetup
from classroom.school.lessons.facts import follow_school
from classroom.school.rooms.plans import clean_plan
from classroom.school.usual_seats import seat_by_code

MOST_ZONES = 100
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
    _check_seats_fit(room)
    _drop_stale_tuning(room)
    if png:
        delete_files_on_commit([room.plan.name])
        room.plan.save(f"plans/{uuid.uuid4()}.png", ContentFile(png), save=False)
    room.save()
    follow_school(room.lessons.all())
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
        check_seat(room, seat)
        if seat.label.casefold() in labels:
            raise ValidationError(_("Two seats have the label %s.") % seat.label)
        labels.add(seat.label.casefold())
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
    unfinished = Placement.objects.filter(lesson__room=room, lesson__is_finished=False)
    for seat in seats:
        seat.save()
        unfinished.filter(seat_label=seat.label, x=seat.x, y=seat.y, group="").update(group=seat.group)
    for school_class in room.classes.all():
        seat_by_code(school_class)


def check_seat(room: Room, seat: Seat) -> None:
    check_row(seat, exclude=["id", "room"])
    if not is_inside(room, seat.x, seat.y, margin=WALL_MARGIN):
        raise ValidationError(
            _(
                "Seat %(label)s, at %(x).4g, %(y).4g m, is outside the room. "
                "Check the unit and the room's size."
            )
            % {"label": seat.label, "x": seat.x, "y": seat.y}
        )


@transaction.atomic
def set_zones(room: Room, zones: Sequence[Zone]) -> None:
    if len(zones) > MOST_ZONES:
        raise ValidationError(_("A room can have at most %d zones.") % MOST_ZONES)
    for zone in zones:
        zone.room = room
        check_row(zone)
        if zone.x1 == zone.x2 or zone.y1 == zone.y2:
            raise ValidationError(_("The zone %s has no area.") % zone.name)
    room.zones.all().delete()
    Zone.objects.bulk_create(zones)
    follow_school(room.lessons.all())


@transaction.atomic
def rescale(room: Room, factor: float, *, moves_seats: bool) -> None:
    """The plan comes to span `factor` times as much. What was placed on it by eye can move with it."""
    if not room.plan:
        raise ValidationError(_("A room without a plan has no scale to set. Give its size."))
    if moves_seats and CameraSetup.objects.filter(video__source__lesson__room=room).exists():
        raise ValidationError(
            _("Videos are tied to this plan at its present scale. Make a new room for the new one.")
        )
    if moves_seats:
        corner = {"x": room.min_x, "y": room.min_y}

        def scaled(*fields: str) -> dict[str, Any]:
            return {name: (F(name) - corner[name[0]]) * factor + corner[name[0]] for name in fields}

        room.seats.update(**scaled("x", "y"))
        Placement.objects.filter(lesson__room=room, lesson__is_finished=False).update(**scaled("x", "y"))
        room.zones.update(**scaled("x1", "y1", "x2", "y2"))
        room.cameras.all().delete()
    room.width = round(room.width * factor, 4)
    save_room(room)


@transaction.atomic
def set_detector(room: Room, detector: Detector, reliability: dict[str, Any]) -> None:
    room.stop_duration, room.stop_radius, room.visit_range, room.max_gap = astuple(detector.parameters)
    room.visit_method, room.classifier = detector.method.value, detector.to_json()["classifier"]
    room.reliability = reliability
    room.save(update_fields=TUNED_FIELDS)
    follow_school(room.lessons.all())


def _check_seats_fit(room: Room) -> None:
    """Seats that were outside already do not stand in the way of other changes."""
    if not (stored := Room.objects.filter(pk=room.pk).first()):
        return
    cut_off = [
        seat.label
        for seat in room.seats.all()
        if is_inside(stored, seat.x, seat.y, margin=WALL_MARGIN)
        > is_inside(room, seat.x, seat.y, margin=WALL_MARGIN)
    ]
    if cut_off:
        raise ValidationError(
            _("These seats would lie outside the room: %s. Move or remove them first.") % listed(cut_off)
        )


def _drop_stale_tuning(room: Room) -> None:
    """Scores hold only for the setting that was tested."""
    if not Room.objects.filter(
        pk=room.pk, **{name: getattr(room, name) for name in DETECTOR_FIELDS}
    ).exists():
        if room.visit_method == VisitMethod.CLASSIFIER:
            raise ValidationError(
                _("The classifier and its setting come from tuning. Choose another method.")
            )
        room.classifier = room.reliability = None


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
