import datetime
from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model
from django.utils import timezone
from django.utils.translation import gettext as _

from classroom.deletion import delete_files_on_commit
from classroom.jobs.queue import update_results
from classroom.lessons.facts import seating_changed
from classroom.lessons.models import Lesson
from classroom.lessons.seating import check_unshared, vacate_seats
from classroom.photos.services import delete_photos
from classroom.school.models import Enrolment, Person, SchoolClass, Study
from classroom.sources.models import FoundPerson
from classroom.writes import check_day, save_row


@transaction.atomic
def save_class(school_class: SchoolClass) -> SchoolClass:
    save_row(school_class)
    school_class.enrolments.exclude(seat__room=school_class.room).update(seat=None)
    seat_by_code(school_class)
    return school_class


@transaction.atomic
def delete_class(school_class: SchoolClass) -> None:
    if school_class.lessons.exists():
        raise ValidationError(_("This class has lessons. Their teachers must delete those first."))
    for enrolment in school_class.enrolments.all():
        delete_enrolment(enrolment)
    school_class.delete()


@transaction.atomic
def save_person(person: Person) -> Person:
    if person.user_id:
        raise ValidationError(_("A teacher's name is changed on their account."))
    return save_row(person)


@transaction.atomic
def save_enrolments(school_class: SchoolClass, enrolments: Iterable[Enrolment]) -> None:
    """Save first and check afterwards, so that two students can swap seats or codes in one go."""
    saved = [save_row(enrolment) for enrolment in enrolments]
    for enrolment in saved:
        enrolment.check_fits_class()
    current = school_class.enrolments.not_left_by(timezone.localdate())
    check_unshared(current.exclude(seat=None).values_list("seat__label", flat=True))
    seating_changed(school_class)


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
    person, lessons = enrolment.person, enrolment.school_class.lessons.all()
    is_in_files = FoundPerson.objects.filter(person=person, source__lesson__in=lessons).exists()
    has_records = any(
        rows.filter(lesson__in=lessons).exists() for rows in (person.platform_records, person.ratings)
    )
    if is_in_files or has_records or lessons.filter(teachers=person).exists():
        raise ValidationError(_("They are named in this class's lessons. Give them a last day instead."))
    if person.erasures.filter(finished_at=None).exists():
        raise ValidationError(_("Their data is being erased. Wait until that has ended."))
    is_in_research = any(
        rows.exists() for rows in (person.embedders, person.experiments, person.label_tracks)
    )
    if is_in_research and not person.user_id and person.enrolments.count() == 1:
        raise ValidationError(
            _("%s is in a study's labels, reports or models. Take them off the roll on their own page.")
            % person.name
        )
    enrolment.delete()
    seating_changed(enrolment.school_class)
    if not person.user_id and not person.enrolments.exists():
        delete_student(person)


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
    if not stays:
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


def seat_by_code(school_class: SchoolClass) -> None:
    """A seat labelled with a student's code is theirs, as in a seats file."""
    _fill_seats(school_class, in_order=False)


def seat_in_order(school_class: SchoolClass) -> None:
    _fill_seats(school_class, in_order=True)


@transaction.atomic
def _fill_seats(school_class: SchoolClass, *, in_order: bool) -> None:
    if school_class.room is None:
        return
    students = school_class.enrolments.students().not_left_by(timezone.localdate())
    taken = students.exclude(seat=None).values("seat")
    free = {seat.label.casefold(): seat for seat in school_class.room.seats.exclude(pk__in=taken)}
    seated = []
    for enrolment in students.filter(seat=None):
        label = next(iter(free), "") if in_order else enrolment.code.casefold()
        if label in free:
            enrolment.seat = free.pop(label)
            seated.append(enrolment)
    if seated:
        save_enrolments(school_class, seated)
