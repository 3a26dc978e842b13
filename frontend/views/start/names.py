"""One screen for who is who: "Is this you?", and a name on each seat of one clear frame."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from classroom.access.rules import To, get_allowed, may
from classroom.core.versions import version_of
from classroom.inputs.surveys.confirming import confirm_names
from classroom.inputs.surveys.job import give_known_distance
from classroom.inputs.surveys.proposals import Proposals
from classroom.inputs.videos.camera import has_floor_points
from classroom.models.school import Person
from classroom.models.surveys import RoomSurvey
from classroom.models.videos import Video
from classroom.results.redoing.differences import differences
from classroom.school.lessons.facts import Part
from frontend.forms.pages import bind, form_page, signed_in
from frontend.forms.sitters import SittersForm
from frontend.names import nameable_names


class NamesForm(SittersForm):
    def __init__(self, *, proposals: Proposals, **kwargs: Any) -> None:
        self.proposals, teachers = proposals, {each.pk for each in proposals.teachers}
        names = nameable_names(proposals.survey.video.source)
        students = {pk: name for pk, name in names.items() if pk not in teachers}
        super().__init__(students=students, numbers=[each.number for each in proposals.seats], **kwargs)
        self.proposed: dict[str, Any] = {}
        for teacher in teachers:
            cards = [(each.pk, each.pk) for each in proposals.walkers]
            self.fields[f"teacher-{teacher}"] = forms.TypedMultipleChoiceField(
                label=names[teacher], choices=cards, coerce=int, required=False
            )
            self.proposed[f"teacher-{teacher}"] = proposals.cards_of(teacher)
        for each in proposals.seats:
            self.proposed[f"seat-{each.number}"] = self.students.get(each.student or 0, "")
        self.fields["absent"] = forms.TypedMultipleChoiceField(
            label=_("Away"), choices=list(self.students.items()), coerce=int, required=False
        )
        if proposals.survey.is_confirmed:
            self.initial = self.proposed

    def seats(self) -> list[tuple[Any, forms.BoundField, str]]:
        return [
            (each, self[f"seat-{each.number}"], self.students.get(each.doubted or 0, ""))
            for each in self.proposals.seats
        ]

    def teachers(self) -> list[tuple[Person, str, set[str]]]:
        fields = [(each, self[f"teacher-{each.pk}"]) for each in self.proposals.teachers]
        return [(each, field.html_name, set(map(str, field.value() or ()))) for each, field in fields]

    def answers(self) -> dict[str, Any]:
        people, cards = (
            Person.objects.in_bulk(self.students),
            {each.pk: each for each in self.proposals.walkers},
        )
        return {
            "students": self.seated(),
            "teachers": {
                each: [cards[pk] for pk in self.cleaned_data[f"teacher-{each.pk}"]]
                for each in self.proposals.teachers
            },
            "absent": [people[pk] for pk in self.cleaned_data["absent"]],
        }


class DistanceForm(forms.Form):
    x1 = forms.FloatField(label=gettext_lazy("First spot, pixels across"))
    y1 = forms.FloatField(label=gettext_lazy("First spot, pixels down"))
    x2 = forms.FloatField(label=gettext_lazy("Second spot, pixels across"))
    y2 = forms.FloatField(label=gettext_lazy("Second spot, pixels down"))
    metres = forms.FloatField(label=gettext_lazy("Metres between them"))


def names_page(request: HttpRequest, pk: int) -> HttpResponse:
    video = get_allowed(request.user, Video, pk, To.CHANGE)
    lesson, survey = video.source.lesson, RoomSurvey.objects.filter(video=video).first()
    if (
        video.is_closed
        or video.source.is_purge_due
        or has_floor_points(video)
        or (survey and not survey.has_sitters)
    ):
        return redirect("review", pk)
    if survey is None:
        return redirect("next-step", lesson.pk)
    picture = {"width": video.width, "height": video.height}
    context: dict[str, Any] = {"video": video, "lesson": lesson, "survey": survey}
    if survey.doubt:
        return _ask_for_a_distance(request, video, context | {"picture": picture})
    proposals = Proposals(survey)
    form = bind(request, NamesForm, proposals=proposals)
    form.initial, version = form.proposed, version_of([seat["box"] for seat in survey.seats])

    def write() -> HttpResponse:
        if request.POST.get("version") != version:
            raise ValidationError(_("The seats have been found anew. Check the names, and confirm again."))
        confirm_names(video, **form.answers(), by=signed_in(request))
        return redirect("next-step", lesson.pk)

    boxes = [{"number": each.number, "box": each.seat.box} for each in proposals.seats]
    context |= {
        "picture": picture | {"seats": boxes},
        "version": version,
        "likely": proposals.likely_walkers,
        "unlikely": [each for each in proposals.walkers if each not in proposals.likely_walkers],
        "has_proposals": any(each.student for each in proposals.seats),
        "has_newcomers": may(request.user, lesson, To.TEACH) and Part.ROSTER in differences(lesson),
    }
    return form_page(request, form, write, "start/names.html", **context)


def _ask_for_a_distance(request: HttpRequest, video: Video, context: dict[str, Any]) -> HttpResponse:
    form = bind(request, DistanceForm)

    def write() -> HttpResponse:
        *ends, metres = form.cleaned_data.values()
        give_known_distance(video, ends, metres)
        return redirect("next-step", video.source.lesson_id)

    return form_page(request, form, write, "start/distance.html", **context)
