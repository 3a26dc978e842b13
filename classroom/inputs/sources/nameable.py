"""Whose name may be given to someone who was found in a source."""

from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from classroom.models.consent import consenting
from classroom.models.school import Person
from classroom.models.sources import Source


def nameable_people(source: Source) -> QuerySet[Person]:
    """The lesson's teachers and the students who were there, where they have consented."""
    return consenting(on_video=source.type.shows_people) & source.lesson.people_present()


def check_nameable(source: Source, people: Iterable[Person]) -> None:
    if not set(people) <= set(nameable_people(source)):
        raise ValidationError(_("Choose someone who was in this lesson and has consented."))
