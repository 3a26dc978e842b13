import uuid

from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from classroom.jobs.queue import enqueue, update_results
from classroom.models.consent import consenting
from classroom.models.doomed_files import delete_files_on_commit
from classroom.models.lessons import Lesson
from classroom.models.photos import Photo
from classroom.models.school import Person
from classroom.models.sources import FoundPerson
from classroom.pipeline import Kind, Work

MOST_PER_PERSON = 10


@transaction.atomic
def add_photo(person: Person, content: File) -> Photo:
    if not consenting(on_video=True).filter(pk=person.pk).exists():
        raise ValidationError(_("A photo needs consent to recording and identification."))
    if person.photos.filter(fault="").count() >= MOST_PER_PERSON:
        raise ValidationError(_("One person can have at most %d photos. Delete one first.") % MOST_PER_PERSON)
    photo = Photo.objects.create(
        person=person, upload=default_storage.save(f"photos/{uuid.uuid4()}", content)
    )
    enqueue(Work.READ_PHOTO, photo=photo)
    return photo


@transaction.atomic
def delete_photos(photos: QuerySet[Photo]) -> None:
    people = set(photos.exclude(embedder="").values_list("person", flat=True))
    delete_files_on_commit(photos.values_list("upload", flat=True))
    photos.delete()
    suggest_again(people)


def suggest_again(people: set[int]) -> None:
    waiting = FoundPerson.objects.unnamed().filter(source__kind=Kind.VIDEO).values("source__lesson")
    theirs = Q(placements__student__in=people) | Q(teachers__in=people)
    for lesson in Lesson.objects.filter(theirs, pk__in=waiting).distinct():
        update_results(lesson)
