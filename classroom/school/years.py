"""What a school does when a year ends or a teacher leaves."""

import datetime
from collections.abc import Collection

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from classroom.core.writes import check_day
from classroom.models.rooms import Room
from classroom.models.school import Enrolment, Person, SchoolClass
from classroom.school.lessons.facts import seating_changed
from classroom.school.services import save_class, save_enrolments

ONE_DAY = datetime.timedelta(days=1)


def last_members(school_class: SchoolClass) -> QuerySet[Enrolment]:
    """Its students and teachers today, or on its last day once that has passed."""
    day = min(timezone.localdate(), school_class.ends_on or datetime.date.max)
    members = school_class.enrolments.not_left_by(day)
    return (members.students() | members.able_to_teach()).select_related("person")


def staying_to_the_end(school_class: SchoolClass) -> list[Enrolment]:
    end = school_class.ends_on or datetime.date.max
    return [each for each in last_members(school_class) if each.last_day >= end]


@transaction.atomic
def carry_forward(
    old: SchoolClass, *, name: str, room: Room | None, starts_on: datetime.date, people: Collection[Person]
) -> SchoolClass:
    """A new class of the same people, with their codes and seats. The old one ends and keeps its lessons."""
    check_day(starts_on)
    members = {each.person: each for each in last_members(old).order_by("pk")}
    if strangers := [each for each in people if each not in members]:
        raise ValidationError(
            _("%(person)s is not in %(class)s.") % {"person": strangers[0], "class": old.name}
        )
    students = [each for each in people if not each.user_id]
    carried = Enrolment.objects.filter(person__in=students, school_class__name=name, starts_on=starts_on)
    if already := carried.exclude(school_class=old).first():
        raise ValidationError(
            _("%(person)s is already in a class called %(name)s from that day.")
            % {"person": already.person, "name": name}
        )
    if late := next((members[each] for each in people if members[each].first_day >= starts_on), None):
        raise ValidationError(
            _("%(person)s joined this class on %(day)s. Choose a later day, or leave them out.")
            % {"person": late.person, "day": date_format(late.first_day)}
        )
    old.ends_on = min(starts_on - ONE_DAY, old.ends_on or datetime.date.max)
    save_class(old)
    new = save_class(SchoolClass(name=name, room=room))
    enrolments, codes, seats = [], set[str](), set[int | None]()
    # Someone who is about to leave may share a code or a seat with their successor, who keeps it.
    for each in sorted((members[person] for person in set(people)), key=lambda each: each.first_day)[::-1]:
        enrolments.append(
            Enrolment(
                school_class=new,
                person=each.person,
                role=each.role,
                code="" if each.code in codes else each.code,
                seat_id=each.seat_id if room == old.room and each.seat_id not in seats else None,
                starts_on=starts_on,
            )
        )
        codes.add(each.code)
        seats.add(each.seat_id)
    save_enrolments(new, enrolments)
    return new


@transaction.atomic
def hand_on(teaching: Enrolment, *, to: Person, on: datetime.date) -> Enrolment:
    """From that day the class is the successor's, with its lessons that hold nothing yet."""
    school_class, leaver = teaching.school_class, teaching.person
    if teaching.role != Enrolment.Role.TEACHER:
        raise ValidationError(_("Only a teacher can hand a class on. A student changes class."))
    if to == leaver:
        raise ValidationError(_("Choose another teacher."))
    if not to.can_teach:
        raise ValidationError(_("Only an open account with the teacher role can teach a class."))
    check_day(on)
    teaching.ends_on = min(on - ONE_DAY, teaching.ends_on or datetime.date.max)
    taking = school_class.enrolments.filter(person=to).not_left_by(on).order_by("pk").last() or Enrolment(
        school_class=school_class, person=to, role=Enrolment.Role.TEACHER, starts_on=on
    )
    save_enrolments(school_class, [teaching, taking])
    planned = school_class.lessons.filter(teachers=leaver, date__gte=on, is_finished=False)
    for lesson in planned.filter(sources=None, notes=None, intention=None):
        lesson.teachers.remove(leaver)
        lesson.teachers.add(to)
        lesson.shares.all().delete()
    seating_changed(school_class)
    return taking
