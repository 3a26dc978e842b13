"""How far a lesson's data can be trusted, and how its visits were found."""

from typing import Any

from django.db.models import Max
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from analytics.detectors import Method
from analytics.scoring import observed_spans
from analytics.spans import total
from classroom.inputs.observing.uncounted import Uncounted
from classroom.models.lessons import Lesson
from classroom.models.results import Basis
from classroom.models.sources import FoundPerson
from classroom.models.surveys import RoomSurvey
from classroom.models.videos import Figure, Video
from classroom.results.reflection import Reflection, Status
from frontend.filters import duration

CLIP_SECONDS = 600


def caveats(reflection: Reflection) -> list[str]:
    lesson, length, notes = reflection.lesson, reflection.coverage.length, []
    if reflection.basis == Basis.OBSERVATIONS:
        notes.append(_("There are no positions of a teacher, so visits come from the observer's log."))
    elif reflection.basis == Basis.POSITIONS:
        notes += [
            _("%(name)s was tracked for %(share)d%% of the lesson's %(length)s.")
            % {
                "name": teacher.name,
                "share": round(100 * teacher.seconds_seen / (length or 1)),
                "length": duration(length),
            }
            for teacher in reflection.teachers
        ]
        notes.append(reliability(reflection.made_with["reliability"]))
    if reflection.basis != Basis.NOTHING and reflection.span.end - reflection.span.start < CLIP_SECONDS:
        notes.append(_("So short a recording leaves little time to reach everyone."))
    if spans := observed_spans(reflection.observations):
        notes.append(_("The observer watched for %s.") % duration(total(spans)))
    elif reflection.basis == Basis.OBSERVATIONS:
        notes.append(
            _("A log that has no “observing” row covers only the time from its first row to its last.")
        )
    for sentences in Uncounted(lesson, reflection.clock).of_sources(lesson.sources.all()).values():
        notes += sentences
    if score := reflection.agreement:
        notes.append(
            _(
                "Of the %(logged)d visits that the observer logged, the positions show %(hits)d. "
                "They also show %(extra)d that were not logged."
            )
            % {
                "logged": score.hits + score.misses,
                "hits": score.hits,
                "extra": score.false_alarms_inside + score.false_alarms_outside,
            }
        )
    logged = {student for observation in reflection.observations for student in observation.students}
    if disputed := [student.name for student in reflection.having(Status.MISSED) if student.id in logged]:
        notes.append(_("No stop was near them, but the observer logged a visit to: %s") % ", ".join(disputed))
    if count := len(reflection.wrong_visits):
        text = ngettext(
            "%d visit was marked as wrong, and is not counted.",
            "%d visits were marked as wrong, and are not counted.",
            count,
        )
        notes.append(text % count)
    notes += _video_caveats(lesson)
    if count := FoundPerson.objects.unnamed().filter(source__lesson=lesson).count():
        notes.append(
            ngettext(
                "%d person found in the files has no name yet, and is not shown.",
                "%d people found in the files have no name yet, and are not shown.",
                count,
            )
            % count
        )
    unseated = [each for each in reflection.having(Status.UNKNOWN) if not each.seat]
    if reflection.basis == Basis.POSITIONS and (count := len(unseated)):
        notes.append(
            ngettext(
                "%d student has no seat and was seen too little, and is not counted.",
                "%d students have no seat and were seen too little, and are not counted.",
                count,
            )
            % count
        )
    if count := reflection.students_without_consent:
        notes.append(
            ngettext(
                "%d student has not consented, and is left out of everything here.",
                "%d students have not consented, and are left out of everything here.",
                count,
            )
            % count
        )
    return notes


def reliability(scores: dict[str, Any] | None) -> str:
    if not scores:
        return _("The way that visits are found has not been tuned to this room.")
    return ngettext(
        "Tuned to this room on %(visits)d entries logged in %(lessons)d lesson: it finds about "
        "%(recall)d%% of what an observer logs, and about %(precision)d%% of the visits that it shows "
        "were logged.",
        "Tuned to this room on %(visits)d entries logged in %(lessons)d lessons: it finds about "
        "%(recall)d%% of what an observer logs, and about %(precision)d%% of the visits that it shows "
        "were logged.",
        scores["lessons"],
    ) % {**scores, "recall": round(100 * scores["recall"]), "precision": round(100 * scores["precision"])}


def method(detector: dict[str, Any]) -> str:
    whom = {
        Method.RANGE: _("It counts as a visit to each student within %(range)g m."),
        Method.NEAREST: _("It counts as a visit to the nearest student, if within %(range)g m."),
        Method.GROUP: _("It counts as a visit to the group of the nearest student, if within %(range)g m."),
        Method.FACING: _("It counts as a visit to each student within %(range)g m who is faced."),
        Method.CLASSIFIER: _(
            "A model that learnt from an observer's log says whom it was likely a visit to."
        ),
    }[detector["method"]]
    stop = _("A stop is %(duration)g s or more within %(radius)g m of one place.")
    return f"{stop} {whom}" % detector["parameters"]


def withheld_by_camera(lesson: Lesson) -> list[str]:
    is_untied = Video.objects.filter(source__lesson=lesson, seconds_placed=0).exists()
    return [
        _("A video has no names on its seats and no floor points yet, so no stop or visit comes from it.")
    ] * is_untied


def _video_caveats(lesson: Lesson) -> list[str]:
    notes = []
    videos = Video.objects.filter(source__lesson=lesson, seconds_placed__gt=0).defer("backdrop")
    if (unplaced := sum(video.seconds_unplaced for video in videos)) >= 1:
        notes.append(_("The camera moved, so %s of video gives no positions.") % duration(unplaced))
    surveys = RoomSurvey.objects.filter(video__in=videos).exclude(video__setups__floor_error__isnull=False)
    if error := surveys.aggregate(worst=Max("error"))["worst"]:
        text = _(
            "The room was drawn from the people in the video, so a short distance can be about %.1f m out."
        )
        notes.append(text % max(error, 0.1))
    seated = FoundPerson.objects.named().filter(source__lesson=lesson, figure__basis=Figure.Basis.SEAT)
    if count := seated.values("person").distinct().count():
        notes.append(
            ngettext(
                "%d name in the video rests on the seating chart, and has not been confirmed.",
                "%d names in the video rest on the seating chart, and have not been confirmed.",
                count,
            )
            % count
        )
    if FoundPerson.objects.named().filter(source__lesson=lesson, figure__basis=Figure.Basis.WALKER).exists():
        notes.append(_("Whoever was on their feet the most is taken for the teacher. Nobody confirmed that."))
    return notes
