from collections.abc import Mapping

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from classroom.core.writes import save_row
from classroom.models.consent import with_platform_records, with_posture
from classroom.models.lessons import Lesson
from classroom.models.participation import LearnedWeights, Rating
from classroom.models.school import Person
from classroom.results.participation.weights import learn_weights


@transaction.atomic
def rate(lesson: Lesson, levels: Mapping[int, int | None], *, by: Person) -> None:
    """`levels` is by student. None goes back to the computed level."""
    agreeing = lesson.placements.filter(
        is_absent=False, student__among=with_posture() | with_platform_records()
    )
    if not levels.keys() <= set(agreeing.values_list("student", flat=True)):
        raise ValidationError(_("Only a student who was there, and has consented to this, can have a level."))
    replaced = lesson.ratings.filter(student__in=levels)
    teachers = {by.pk, *replaced.values_list("teacher", flat=True)}
    replaced.delete()
    for student, level in levels.items():
        if level is not None:
            save_row(Rating(lesson=lesson, student_id=student, teacher=by, level=level))
    for teacher in teachers:
        learn_weights(teacher)


def unlearn(person: Person) -> None:
    """After a withdrawal: no rating outlasts its consent, and no weights keep what was withdrawn."""
    teachers = set(person.ratings.values_list("teacher", flat=True))
    person.ratings.exclude(student__among=with_posture() | with_platform_records()).delete()
    for teacher in teachers:
        learn_weights(teacher)


def learn_all_again() -> None:
    for teacher in LearnedWeights.objects.values_list("pk", flat=True):
        learn_weights(teacher)
