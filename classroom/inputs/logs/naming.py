"""The user says whom each label in a log means, and who may be named at all."""

from collections.abc import Mapping

from django.db import transaction

from classroom.inputs.sources.nameable import check_nameable
from classroom.jobs.queue import enqueue
from classroom.models.school import Person
from classroom.models.sources import FoundPerson, Source
from classroom.pipeline import Work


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
