"""What must hold between the enrolments of one class."""

import datetime
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from analytics.readers import label_key
from classroom.models.school import Enrolment, SchoolClass


def overlap(one: Enrolment, other: Enrolment, *, since: datetime.date = datetime.date.min) -> bool:
    return max(one.first_day, other.first_day, since) <= min(one.last_day, other.last_day)


def clashes(
    changed: Iterable[Enrolment],
    everyone: Iterable[Enrolment],
    key: Callable[[Enrolment], Hashable],
    *,
    since: datetime.date = datetime.date.min,
) -> Iterator[tuple[Enrolment, Enrolment]]:
    """Each changed enrolment with each other that has its key on some day. An empty key is nobody's."""
    holders = defaultdict(list)
    for each in everyone:
        holders[key(each)].append(each)
    for one in changed:
        for other in holders[key(one)] if key(one) else []:
            if one != other and overlap(one, other, since=since):
                yield one, other


def check_enrolments(school_class: SchoolClass, changed: Collection[Enrolment]) -> None:
    """Once they are saved."""
    for each in changed:
        _check_alone(each)
    everyone = list(school_class.enrolments.all())
    if any(clashes(changed, everyone, lambda each: each.person_id)):
        raise ValidationError(_("They are already in this class at that time."))
    for one, _other in clashes(changed, everyone, lambda each: label_key(each.code)):
        raise ValidationError(_("Somebody else in this class has the code %s.") % one.code)
    # A usual seat has no history: it says where someone sits from today on.
    for one, _other in clashes(changed, everyone, lambda each: each.seat_id, since=timezone.localdate()):
        raise ValidationError(_("Two students cannot share a seat: %s.") % one.seat)


def _check_alone(enrolment: Enrolment) -> None:
    school_class = enrolment.school_class
    if enrolment.seat and enrolment.seat.room_id != school_class.room_id:
        raise ValidationError(_("That seat is not in this class's room."))
    if school_class.ends_on and enrolment.first_day > school_class.ends_on:
        raise ValidationError(
            _("The last day of %(name)s is %(day)s, so nobody can join it later.")
            % {"name": school_class.name, "day": date_format(school_class.ends_on)}
        )
