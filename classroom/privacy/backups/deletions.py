"""The deletions that a restore repeats. They are noted as the rows go, so that no new page can forget to."""

from django.db.models import Model, QuerySet
from django.db.models.signals import post_delete

from classroom.models import ledger
from classroom.models.accounts import ApiToken
from classroom.models.lessons import Lesson, Share
from classroom.models.photos import Photo
from classroom.models.reflecting import Intention, Note
from classroom.models.research import Experiment
from classroom.models.rooms import Room
from classroom.models.school import Enrolment, SchoolClass, Study
from classroom.models.sources import Source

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
