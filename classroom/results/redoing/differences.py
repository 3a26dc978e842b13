"""How a finished lesson differs from the school as it is now, in sentences for its teacher."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from classroom.inputs.postures.upkeep import outdated_batches
from classroom.models.consent import consenting
from classroom.models.lessons import Lesson
from classroom.models.rooms import Room
from classroom.results.participation.weights import weights_of
from classroom.school.lessons.facts import Part, fields_from_school
from classroom.school.lessons.seating import joining_or_seated, leavers_of, recoded


def differences(lesson: Lesson) -> dict[Part, list[str]]:
    # One without data follows the school by itself, but nothing tells it of a restart in another zone.
    parts, comparison = list(Part) if lesson.is_finished else [Part.TIME_ZONE], _Comparison(lesson)
    return {part: lines for part in parts if (lines := list(dict.fromkeys(comparison.lines(part))))}


class _Comparison:
    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson

    def lines(self, part: Part) -> Iterator[str]:
        lesson, now = self.lesson, fields_from_school(self.lesson, part)
        match part:
            case Part.ROSTER:
                for each in leavers_of(lesson):
                    yield _("%s was not in the class on that day.") % self._name(each.student_id)
                for each in joining_or_seated(lesson):
                    text = _("%(name)s gets seat %(seat)s.") if each.pk else _("%(name)s joins the lesson.")
                    yield text % {"name": self._name(each.student_id), "seat": each.seat_label}
            case Part.CODES:
                for each, code in recoded(lesson):
                    if each.student_id in self._names:
                        yield _change(self._names[each.student_id], each.code, code)
                    else:
                        yield _("A student without consent has another code.")
                if now["teacher_codes"] != lesson.teacher_codes:
                    yield _("A teacher has another code.")
            case Part.SEATS:
                places = {each.label: (each.x, each.y, each.group) for each in lesson.room.seats.all()}
                # A video places each seat a little differently, which is no change to the room.
                for seat in lesson.surveyed_seats():
                    if places.get(seat["label"]) == tuple(seat["in_room"] or ()):
                        del places[seat["label"]]
                seated = lesson.placements.filter(seat_label__in=places).order_by("seat_label")
                moved = [
                    each.seat_label
                    for each in seated
                    if (each.x, each.y, each.group) != places[each.seat_label]
                ]
                if moved:
                    yield _("These have another place or group: %s.") % ", ".join(dict.fromkeys(moved))
            case Part.ROOM | Part.DETECTOR:
                yield from self._room_lines(now["room_facts"])
                if now.get("zone_facts", lesson.zone_facts) != lesson.zone_facts:
                    yield _("The zones have changed.")
            case Part.TIME_ZONE if now["time_zone"] != lesson.time_zone:
                yield _change(_("Time zone"), lesson.time_zone, now["time_zone"])
            case Part.WEIGHTS:
                is_other = (
                    weights_of(now["learned_weights"]).weights != weights_of(lesson.learned_weights).weights
                )
                if is_other and (
                    lesson.platform_records.exists() or lesson.sources.exclude(postures=None).exists()
                ):
                    yield _("The weights have been learned again from your own levels.")
            case Part.POSTURE if outdated_batches(lesson).exists():
                yield _("The room has learned from labelled pictures since.")

    def _room_lines(self, facts: dict[str, Any]) -> Iterator[str]:
        kept = self.lesson.kept_room
        for name in (name for name, value in facts.items() if value != getattr(kept, name)):
            field: Any = Room._meta.get_field(name)
            if field.editable:
                labels = dict(field.flatchoices)
                before, after = (labels.get(value, value) for value in (getattr(kept, name), facts[name]))
                yield _change(capfirst(field.verbose_name), before, after)
            else:
                yield (
                    _("The plan is another picture.")
                    if name == "plan_pixels_across"
                    else _("The room was tuned.")
                )

    def _name(self, student: int) -> str:
        return self._names.get(student, _("A student without consent"))

    @cached_property
    def _names(self) -> dict[int, str]:
        in_class = consenting().filter(enrolments__school_class=self.lesson.school_class_id)
        placed = consenting().filter(placements__lesson=self.lesson)
        return {each.pk: each.name for each in (*in_class, *placed)}


def _change(subject: object, before: object, after: object) -> str:
    def shown(value: object) -> object:
        if isinstance(value, bool):
            return _("yes") if value else _("no")
        return f"{value:g}" if isinstance(value, int | float) else value or _("none")

    return f"{subject}: {shown(before)} → {shown(after)}"
