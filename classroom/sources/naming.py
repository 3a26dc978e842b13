"""The user says whom each label in a log means, and who may be named at all."""

from collections.abc import Iterable, Mapping

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from classroom.consent.models import consenting
from classroom.jobs.models import Work
from classroom.jobs.queue import enqueue
from classroom.school.models import Person
from classroom.sources.models import FoundPerson, Source


def nameable_people(source: Source) -> QuerySet[Person]:
    """The lesson's teachers and the students who were there, where they have consented."""
    return consenting(on_video=source.is_video) & source.lesson.people_present()


def check_nameable(source: Source, people: Iterable[Person]) -> None:
    if not set(people) <= set(nameable_people(source)):
        raise ValidationError(_("Choose someone who was in this lesson and has consented."))


@transaction.atomic
def name_labels(log: Source, answers: Mapping[FoundPerson, tuple[Person | None, bool]]) -> None:
    """Each answer is the person, or None, and whether to leave the label out."""
    check_nameable(log, [person for person, _is_left_out in answers.values() if person])
    for found, (person, is_left_out) in answers.items():
        found.person, found.is_left_out, found.is_set_by_user = person, is_left_out and not person, True
        found.last_wearer = None
        found.save()
    remembered = [name for name in log.findings.get("remembered", ()) if name != "people"]
    Source.objects.filter(pk=log.pk).update(findings={**log.findings, "remembered": remembered})
    enqueue(Work.READ, lesson=log.lesson, source=log)
