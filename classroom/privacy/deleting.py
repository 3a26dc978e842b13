"""Deleting a lesson, a class, an enrolment or a student, with the files that go with them."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from classroom.inputs.photos.services import delete_photos
from classroom.inputs.sources.services import delete_source
from classroom.inputs.sources.uploads import discard
from classroom.models.doomed_files import delete_files_on_commit
from classroom.models.lessons import Lesson, Placement
from classroom.models.school import Enrolment, Identifier, Person, SchoolClass, references_to_people
from classroom.models.sources import FoundPerson
from classroom.school.lessons.facts import seating_changed
from classroom.school.lessons.seating import vacate_seats


@transaction.atomic
def delete_lesson(lesson: Lesson) -> None:
    for upload in lesson.uploads.filter(source=None):
        discard(upload)
    for source in lesson.sources.all():
        delete_source(source)
    lesson.delete()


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
