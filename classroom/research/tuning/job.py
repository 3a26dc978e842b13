"""The job that tunes every method on the lessons that its user chose."""

from itertools import count

from django.utils import timezone
from django.utils.translation import gettext as _

from analytics.clock_offset import suggest_offset
from analytics.errors import InputError
from analytics.tuning.comparison import compare
from classroom.access.audience import Audience
from classroom.jobs.attempt import Attempt
from classroom.models.sources import FoundPerson
from classroom.models.tuning import Tuning
from classroom.pipeline import Kind
from classroom.research.tuning.services import tunable_lessons
from classroom.results.evidence import gather_evidence, gather_observations, scene_of


def tune(attempt: Attempt, tuning: Tuning) -> None:
    scenes, notes = [], []
    for lesson in tunable_lessons(tuning.user, tuning.room).filter(pk__in=tuning.lessons.all()):
        evidence = gather_evidence(lesson, Audience.of(tuning.user, lesson).students)
        scene = scene_of(lesson, evidence, gather_observations(evidence))
        if not scene or not any(row.students for row in scene.observations):
            continue
        scenes.append(scene)
        if (
            FoundPerson.objects.unnamed()
            .filter(source__lesson=lesson, source__kind=Kind.OBSERVATIONS)
            .exists()
        ):
            notes.append(_("%s: visits to labels that nobody has named are left out.") % scene.name)
        if suggestion := suggest_offset(scene):
            notes.append(
                _("%(lesson)s: the observer's clock seems %(seconds)d s off. Move it on the lesson's page.")
                % {"lesson": scene.name, "seconds": abs(suggestion.seconds)}
            )
    if not scenes:
        raise InputError(
            _("None of those lessons has both a teacher's positions and a visit to a named student.")
        )
    steps = count(1)
    result = compare(
        scenes,
        tuning.room.detector,
        fold_by="period" if tuning.fold_by == Tuning.FoldBy.PERIOD else "lesson",
        on_lesson_done=lambda: attempt.report(next(steps) / (len(scenes) + 1)),
    )
    with attempt.finish():
        Tuning.objects.filter(pk=tuning.pk).update(
            result=result.to_json(),
            reliability_before=tuning.room.reliability,
            notes=notes,
            made_at=timezone.now(),
        )
