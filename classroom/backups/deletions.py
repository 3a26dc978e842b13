"""The deletions that a restore repeats. They are noted as the rows go, so that no new page can forget to."""

from django.db.models import Model, QuerySet
from django.db.models.signals import post_delete

from classroom.accounts.models import ApiToken
from classroom.erasure import ledger
from classroom.lessons.models import Lesson, Share
from classroom.photos.models import Photo
from classroom.reflecting.models import Intention, Note
from classroom.research.models import Experiment
from classroom.rooms.models import Room
from classroom.school.models import Enrolment, SchoolClass, Study
from classroom.sources.models import Source

WATCHED: dict[str, type[Model]] = {
    model.__name__: model
    for model in (
        *(ApiToken, Share, Note, Intention, Photo, Experiment, Source, Lesson),
        *(Study, Enrolment, SchoolClass, Room),
    )
}


def watch_deletions() -> None:
    for model in WATCHED.values():
        post_delete.connect(_note_deletion, sender=model)


def _note_deletion(sender: type[Model], instance: Model, origin: object, **_: object) -> None:
    """A row that goes with another needs no note of its own."""
    if sender is (origin.model if isinstance(origin, QuerySet) else type(origin)):
        ledger.record(ledger.Deletion(sender.__name__, instance.pk))
