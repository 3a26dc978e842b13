"""The user says who each found person is."""

from collections.abc import Mapping

import numpy as np
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from classroom.consent.models import consenting
from classroom.jobs.models import Work
from classroom.jobs.queue import enqueue, update_results
from classroom.school.models import Person
from classroom.sources.models import FoundPerson, Source


def nameable_people(source: Source) -> QuerySet[Person]:
    """The lesson's teachers and the students who were there, where they have consented."""
    lesson = source.lesson
    present = lesson.placements.filter(is_absent=False).values("student")
    return consenting(on_video=source.is_video).filter(Q(pk__in=present) | Q(pk__in=lesson.teachers.all()))


@transaction.atomic
def name_people(source: Source, answers: Mapping[FoundPerson, tuple[Person | None, bool]]) -> None:
    """Each answer is the person, or None, and whether to leave the found person out."""
    nameable = set(nameable_people(source))
    for found, (person, is_left_out) in answers.items():
        if person and (is_left_out or person not in nameable):
            raise ValidationError(_("Choose someone who was in this lesson and has consented."))
        found.person, found.is_left_out, found.is_set_by_user = person, is_left_out, True
        found.save()
    if source.is_video:
        for found in answers:
            _check_not_in_two_places(found)
        update_results(source.lesson)
    else:
        enqueue(Work.READ, lesson=source.lesson, source=source)


def _check_not_in_two_places(found: FoundPerson) -> None:
    """A moment's overlap is a slip of the detector; more than that is two people."""
    if found.person is None:
        return
    times = found.figure.boxes.times
    for other in found.source.found_people.filter(person=found.person).exclude(pk=found.pk):
        other_times = other.figure.boxes.times
        if np.isin(times, other_times).sum() > max(2, 0.25 * min(len(times), len(other_times))):
            raise ValidationError(
                _("%(one)s and %(other)s are in the picture together, so they cannot both be %(name)s.")
                % {"one": other.label, "other": found.label, "name": found.person.name}
            )
