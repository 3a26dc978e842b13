import datetime
from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, Model, OuterRef, QuerySet
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from classroom.deletion import delete_files_on_commit
from classroom.jobs.queue import update_results
from classroom.lessons.facts import seating_changed
from classroom.lessons.models import Lesson, Placement
from classroom.lessons.seating import vacate_seats
from classroom.photos.services import delete_photos
from classroom.school.checks import check_enrolments
from classroom.school.models import Enrolment, Identifier, Person, SchoolClass, Study, references_to_people
from classroom.school.usual_seats import change_room, reseat_planned_lessons, seat_by_code
from classroom.sources.models import FoundPerson
from classroom.writes import check_day, save_row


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
def delete_class(school_class: SchoolClass) -> None:
    check_class_can_go(school_class)
    going = list(leaving_nothing(school_class.enrolments.all()))
    school_class.delete()
    for student in going:
        delete_student(student)


def check_class_can_go(school_class: SchoolClass) -> None:
    if school_class.lessons.exists():
        raise ValidationError(
            _(
                "This class has lessons, which are their teachers' to delete. To stop using it, give it a "
                "last day. The lessons of a teacher whose account is closed are deleted on the class's page."
            )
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
def delete_enrolment(enrolment: Enrolment) -> None:
    """For mistakes. Someone who has left gets a last day instead, which keeps their earlier lessons."""
    check_enrolment_can_go(enrolment)
    going = list(leaving_nothing(Enrolment.objects.filter(pk=enrolment.pk)))
    enrolment.delete()
    for student in going:
        delete_student(student)
    seating_changed(enrolment.school_class)


def check_enrolment_can_go(enrolment: Enrolment) -> None:
    person, lessons = enrolment.person, enrolment.school_class.lessons.all()
    if person.enrolments.filter(school_class=enrolment.school_class).count() > 1:
        lessons = lessons.filter(date__range=(enrolment.first_day, enrolment.last_day))
    is_in_files = FoundPerson.objects.filter(person=person, source__lesson__in=lessons).exists()
    has_records = any(
        rows.filter(lesson__in=lessons).exists() for rows in (person.platform_records, person.ratings)
    )
    if is_in_files or has_records or lessons.filter(teachers=person).exists():
        raise ValidationError(_("They are named in this class's lessons. Give them a last day instead."))


def leaving_nothing(enrolments: QuerySet[Enrolment]) -> QuerySet[Person]:
    """The students of whom only a name and ids would be left without these enrolments.

    Any other stays on the roll, so that an answer on consent never goes without a receipt.
    """
    students = Person.objects.students().filter(pk__in=enrolments.values("person"))
    for field in references_to_people():
        rows = field.model._base_manager.filter(**{field.name: OuterRef("pk")})
        if field.model is Enrolment:
            rows = rows.exclude(pk__in=enrolments)
        elif field.model is Placement:
            rows = rows.filter(lesson__is_finished=True)
        if field.model is not Identifier:
            students = students.filter(~Exists(rows))
    return students


@transaction.atomic
def delete_student(student: Person) -> None:
    delete_photos(student.photos.all())
    delete_files_on_commit(student.signed_forms.values_list("file", flat=True))
    vacate_seats(student)
    student.delete()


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
