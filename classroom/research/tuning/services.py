from collections.abc import Collection
from typing import TYPE_CHECKING

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from classroom.access.rules import To, allowed
from classroom.jobs.queue import enqueue
from classroom.models.accounts import User
from classroom.models.lessons import Lesson
from classroom.models.rooms import Room
from classroom.models.sources import Observation, Positions
from classroom.models.tuning import Tuning
from classroom.pipeline import Work
from classroom.school.rooms.services import set_detector

if TYPE_CHECKING:
    from analytics.tuning.report import Report

MOST_LESSONS = 100


def tunable_lessons(user: User, room: Room) -> QuerySet[Lesson]:
    """Those with both a teacher's positions and observed visits."""
    observed = Observation.objects.filter(source__lesson=OuterRef("pk")).exclude(students=None)
    tracked = Positions.objects.filter(
        found_person__source__lesson=OuterRef("pk"), found_person__person__lessons_taught=OuterRef("pk")
    )
    return allowed(user, Lesson, To.ANALYSE).filter(Exists(observed), Exists(tracked), room=room)


@transaction.atomic
def start_tuning(room: Room, *, by: User, lessons: Collection[Lesson], fold_by: str) -> Tuning:
    if not lessons or not set(lessons) <= set(tunable_lessons(by, room)):
        raise ValidationError(
            _("Choose lessons of this room that have a teacher's positions and observed visits.")
        )
    if len(lessons) > MOST_LESSONS:
        raise ValidationError(_("That is over the limit of %d lessons for one run.") % MOST_LESSONS)
    tuning, _created = Tuning.objects.update_or_create(
        room=room, user=by, defaults={"fold_by": fold_by, "result": None, "notes": [], "made_at": None}
    )
    tuning.lessons.set(lessons)
    enqueue(Work.TUNE, tuning=tuning)
    return tuning


def report_of(tuning: Tuning, **choices: float) -> "Report":
    # These load statsmodels and Plotly, which no other page needs.
    from analytics.tuning.comparison import Comparison
    from analytics.tuning.report import Report

    if not tuning.result:
        raise ValidationError(_("This run has no result."))
    return Report(Comparison.from_json(tuning.result), tuning.notes, **choices)


def apply_choice(tuning: Tuning, choice: str, *, cut_off: float) -> None:
    report = report_of(tuning, cut_off=cut_off)
    candidate = report.candidates.get(choice)
    if not candidate or not candidate.detector or not report.validations:
        raise ValidationError(_("That choice has no setting that was tested on held-out folds."))
    reliability = {
        "precision": candidate.held_out.precision,
        "recall": candidate.held_out.recall,
        "visits": report.result.visits,
        "lessons": report.result.lessons,
        "date": timezone.localdate(tuning.made_at).isoformat(),
        "choice": choice,
    }
    if choice == "current" and tuning.reliability_before:
        # It may have been tuned on these very lessons, so its new scores are not held out.
        reliability = tuning.reliability_before | {"choice": choice}
    set_detector(tuning.room, candidate.detector, reliability)
