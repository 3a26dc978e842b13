import datetime
from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from classroom.core.writes import check_day, save_row
from classroom.jobs.queue import update_results
from classroom.models.lessons import Lesson
from classroom.models.school import Enrolment, Person, SchoolClass, Study
from classroom.school.checks import check_enrolments
from classroom.school.lessons.facts import seating_changed
from classroom.school.usual_seats import change_room, reseat_planned_lessons, seat_by_code


@transaction.atomic
def save_class(school_class: SchoolClass) -> SchoolClass:
    before = SchoolClass.objects.filter(pk=school_class.pk).first()
    save_row(school_class)
    if school_class.ends_on and not (before and before.ends_on == school_class.ends_on):
        _check_end(school_class, school_class.ends_on)
    if before and before.room_id != school_class.room_id:
        change_room(school_class)
        seat_by_code(school_class)
    seating_changed(school_class)
    return school_class


def _check_end(school_class: SchoolClass, last_day: datetime.date) -> None:
    check_day(last_day)
    if later := school_class.lessons.filter(date__gt=last_day).first():
        raise ValidationError(
            _("%(name)s has a lesson on %(day)s, so it cannot end before that day.")
            % {"name": school_class.name, "day": date_format(later.date)}
        )


@transaction.atomic
def save_person(person: Person) -> Person:
    if person.user_id:
        raise ValidationError(_("A teacher's name is changed on their account."))
    return save_row(person)


@transaction.atomic
def save_enrolments(school_class: SchoolClass, enrolments: Iterable[Enrolment]) -> None:
    """Save first and check afterwards, so that two students can swap seats or codes in one go."""
    saved = []
    for each in enrolments:
        if each.pk is None and each.role == Enrolment.Role.TEACHER and not each.person.can_teach:
            raise ValidationError(_("Only an open account with the teacher role can teach a class."))
        saved.append(save_row(each))
    check_enrolments(school_class, saved)
    reseat_planned_lessons(school_class)


@transaction.atomic
def add_students(
    school_class: SchoolClass,
    names_and_codes: Iterable[tuple[str, str]],
    *,
    starts_on: datetime.date | None = None,
) -> None:
    enrolments = []
    for name, code in names_and_codes:
        student = save_row(Person(name=name))
        enrolments.append(
            Enrolment(school_class=school_class, person=student, code=code, starts_on=starts_on)
        )
    save_enrolments(school_class, enrolments)
    seat_by_code(school_class)


@transaction.atomic
def move_student(
    enrolment: Enrolment, *, to: SchoolClass, on: datetime.date, stays: bool = False
) -> Enrolment:
    """From that day they are in the other class, and out of this one unless they stay."""
    if enrolment.role != Enrolment.Role.STUDENT:
        raise ValidationError(_("A teacher is added to a class on that class's page."))
    check_day(on)
    if to == enrolment.school_class:
        raise ValidationError(_("That is the class that they are in. Choose another."))
    if not stays:
        if on <= enrolment.first_day:
            raise ValidationError(
                _("They joined this class on %s. Choose a later day, or delete their place in it.")
                % date_format(enrolment.first_day)
            )
        enrolment.ends_on = min(on - datetime.timedelta(days=1), enrolment.ends_on or datetime.date.max)
        save_enrolments(enrolment.school_class, [enrolment])
    moved = Enrolment(school_class=to, person=enrolment.person, starts_on=on)
    save_enrolments(to, [moved])
    return moved


@transaction.atomic
def save_study(study: Study, **members: Iterable[Model]) -> Study:
    """`members` may hold its researchers and its classes."""
    save_row(study)
    for name, rows in members.items():
        getattr(study, name).set(rows)
    # Researchers may need a masked copy of their own.
    for lesson in Lesson.objects.filter(
        school_class__studies=study, sources__video__is_closed=True
    ).distinct():
        update_results(lesson)
    return study
