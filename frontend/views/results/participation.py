"""A lesson's participation, one student's evidence, and the teacher's own levels."""

from typing import Any

import numpy as np
from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from analytics.participation import fusion
from analytics.participation.behaviours import SIGNS
from analytics.participation.features import FEATURES
from classroom.access.rules import To, allowed
from classroom.inputs.postures.batches import awaiting_confirmation
from classroom.models.lessons import Lesson
from classroom.models.postures import PoseCrop
from classroom.models.school import School
from classroom.models.videos import Video
from classroom.results.participation.services import rate
from classroom.results.participation.summary import Participation, StudentParticipation, known
from classroom.results.participation.weights import weights_of
from classroom.results.reflection import build_reflection
from classroom.school.lessons.facts import learned_by_teachers_of
from frontend.asking import audience_of
from frontend.charts.participation import class_chart, students_chart
from frontend.forms.pages import bind, signed_in, submit
from frontend.names import names_in_reflection
from frontend.words import participation as words
from reid.posture.kinds import Posture


class LevelsForm(forms.Form):
    """The template writes the menus itself: thirty widgets would take a fifth of the page's time."""

    def __init__(self, *, students: list[StudentParticipation], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        for each in students:
            self.fields[f"level-{each.id}"] = forms.TypedChoiceField(
                choices=[("", "–"), *((level, level) for level in range(1, fusion.LEVELS + 1))],
                coerce=int,
                empty_value=None,
                required=False,
                initial=each.own_level,
                label=_("Your level for %s") % each.name,
            )

    def changed_levels(self) -> dict[int, int | None]:
        posted = [name for name in self.changed_data if name in self.data]
        return {int(name.removeprefix("level-")): self.cleaned_data[name] for name in posted}


def participation_page(request: HttpRequest, pk: int) -> HttpResponse:
    audience = audience_of(request, pk, To.TEACH if request.method == "POST" else To.REFLECT)
    reflection = build_reflection(audience, with_seated=False)
    participation, names = Participation(audience, reflection), names_in_reflection(reflection)
    students = participation.students
    if asked := request.GET.get("student"):
        students = [each for each in students if str(each.id) == asked]
        if not students:
            raise Http404
    form = bind(request, LevelsForm, students=students)

    def write() -> HttpResponse:
        before = _latest_weights(audience.lesson)
        rate(audience.lesson, form.changed_levels(), by=signed_in(request).person)
        if _latest_weights(audience.lesson) != before:
            text = _("Saved. Your levels have taught new weights, which your later lessons will use.")
            messages.success(request, text)
            return redirect(request.get_full_path())
        return redirect(request.get_full_path() + "#levels")

    if saved := submit(form, write):
        return saved
    context = {
        "lesson": audience.lesson,
        "audience": audience,
        "reflection": reflection,
        "participation": participation,
        "form": form,
        "replay": reverse("replay", args=[pk]),
        "limits": words.limits(participation),
        "students": [(each, names[each.id], str(form[f"level-{each.id}"].value())) for each in students],
    }
    if asked:
        return render(request, "participation/student.html", context | _evidence(participation, students[0]))
    context |= {
        "reads_posture": settings.READS_POSTURE and School.current().reads_posture,
        "unconfirmed": awaiting_confirmation(audience.lesson)
        .filter(
            found_person__source__video__in=allowed(request.user, Video, To.CHANGE).filter(is_closed=False)
        )
        .values_list("found_person__source", flat=True)
        .first(),
        "can_label": allowed(request.user, PoseCrop)
        .filter(video__source__lesson__room=audience.lesson.room_id)
        .exists(),
    }
    if participation.has_evidence:
        context |= _summary(participation, names, context["replay"])
    return render(request, "participation/page.html", context)


def _latest_weights(lesson: Lesson) -> fusion.Weights:
    return weights_of(learned_by_teachers_of(lesson)).weights


def _summary(participation: Participation, names: dict[int, str], replay: Any) -> dict[str, Any]:
    weights, features = participation.in_use.weights, participation.features
    levels = np.array([each.level or fusion.NO_LEVEL for each in participation.students])
    signed = [*(SIGNS * weights.behaviours), *weights.activities]
    charts = {}
    if (over_time := class_chart(participation, replay))["data"]:
        charts = {"participation": over_time, "students": students_chart(participation, names, replay)}
    return {
        "charts": charts,
        "headline": words.headline(participation),
        "around_visits": [words.around_visits(*each) for each in participation.around_visits.items()],
        "weights_origin": words.weights_origin(participation.in_use),
        "video_weight": weights.video,
        "platform_weight": 1 - weights.video,
        "level_counts": [(level, int((levels == level).sum())) for level in range(1, fusion.LEVELS + 1)],
        "by_level": [
            (words.FEATURE_NAMES[feature], f"{weight:+.2f}", list(map(known, means)))
            for feature, weight, means in zip(
                FEATURES, signed, fusion.features_by_level(features, levels).T, strict=True
            )
        ],
    }


def _evidence(participation: Participation, student: StudentParticipation) -> dict[str, Any]:
    spells, scores = participation.spells(student), participation.scores[student.row]
    by_posture = [
        (words.POSTURE_NAMES[posture], fits, sum(each.end - each.start for each in own), own)
        for posture in [*list(Posture)[1:], Posture.CANNOT_TELL]
        for fits in (False, True)
        if (own := [each for each in spells if (each.posture, each.fits_phase) == (posture, fits)])
    ]
    return {
        "features": [(words.FEATURE_NAMES[each], share) for each, share in student.features.items()],
        "postures": by_posture if any(each.posture for each in spells) else [],
        "records": [(words.FEATURE_NAMES[each.activity], each) for each in participation.records(student)],
        "scores": [
            (60 * minute, score) for minute, score in enumerate(map(known, scores)) if score is not None
        ],
    }
