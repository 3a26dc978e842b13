from typing import Any, cast

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from classroom.access import To, allowed, get_allowed
from classroom.audience import Audience
from classroom.consent.models import Scope, consenting, holding
from classroom.consent.services import teachers_without_consent
from classroom.lessons import services
from classroom.lessons.models import Lesson, Phase, Placement
from classroom.lessons.seating import set_seating
from classroom.platform.models import PlatformRecord
from classroom.redoing.differences import differences
from classroom.rooms.charts import import_seating
from classroom.school.models import School, SchoolClass
from classroom.sources.models import Unit
from frontend.forms import DateInput, bind, confirm_deletion, form_page, signed_in, submit
from frontend.views.observing import playable_videos
from frontend.views.rooms import SeatsFileForm, plan_data
from frontend.views.sources import files_context


class LessonForm(forms.ModelForm):
    class Meta:
        model = Lesson
        fields = ["title", "date", "start_time", "minutes", "teachers"]
        widgets = {
            "date": DateInput,
            "start_time": forms.TimeInput({"type": "time"}),
            "teachers": forms.CheckboxSelectMultiple,
        }


class SeatingForm(forms.Form):
    def __init__(self, *, audience: Audience, placements: list[Placement], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.names = {each: audience.name(each.student) for each in placements}
        self.placements = sorted(placements, key=self.names.__getitem__) if audience.study else placements
        self.seats = {seat.label: seat for seat in audience.lesson.room.seats.all()}
        for each in placements:
            # A seat that has since been taken out of the room stays on offer to whoever sat there.
            labels = dict.fromkeys(["", *self.seats, each.seat_label])
            self.fields[f"seat-{each.pk}"] = forms.ChoiceField(
                choices=[(label, label or "—") for label in labels],
                required=False,
                initial=each.seat_label,
                widget=forms.Select({"aria-label": _("Seat of %s") % self.names[each]}),
            )
            self.fields[f"absent-{each.pk}"] = forms.BooleanField(
                required=False,
                initial=each.is_absent,
                widget=forms.CheckboxInput({"aria-label": _("%s was absent") % self.names[each]}),
            )
        self.fields["refresh"] = forms.BooleanField(
            label=_("Take every seat's place from the room as it is now"),
            required=False,
            help_text=_("Otherwise seats stay where they were when this lesson was made."),
        )

    def rows(self) -> list[tuple[str, forms.BoundField, forms.BoundField]]:
        return [
            (self.names[each], self[f"seat-{each.pk}"], self[f"absent-{each.pk}"]) for each in self.placements
        ]

    def save(self, lesson: Lesson) -> None:
        given, seats = self.cleaned_data, {}
        for each in self.placements:
            label = given[f"seat-{each.pk}"]
            if label != each.seat_label or (given["refresh"] and label in self.seats):
                seats[each.pk] = self.seats.get(label)
        set_seating(
            lesson, seats=seats, absent={each.pk: given[f"absent-{each.pk}"] for each in self.placements}
        )


class SeatingFileForm(SeatsFileForm):
    lesson_key = forms.CharField(
        label=gettext_lazy("Lesson in the file"),
        required=False,
        help_text=gettext_lazy("For a chart that holds several."),
    )


class PhaseForm(forms.Form):
    kind = forms.ChoiceField(label=gettext_lazy("Kind"), choices=Phase.Kind.choices)
    name = forms.CharField(label=gettext_lazy("Name"), max_length=100, required=False)
    start = forms.FloatField(label=gettext_lazy("From minute"), min_value=0, max_value=240)
    end = forms.FloatField(label=gettext_lazy("To minute"), min_value=0, max_value=240)


def new_lesson(request: HttpRequest, pk: int) -> HttpResponse:
    school_class = get_allowed(request.user, SchoolClass, pk, To.ADD_LESSONS)
    teachers = list(services.teachers_of(school_class))
    likely = [teacher for teacher in teachers if teacher.user_id == request.user.pk or len(teachers) == 1]
    title = _("New lesson for %s") % school_class.name
    return _lesson_form(
        request, Lesson(school_class=school_class), {"teachers": likely}, title, reverse("home")
    )


def edit_lesson(request: HttpRequest, pk: int) -> HttpResponse:
    lesson = get_allowed(request.user, Lesson, pk, To.CHANGE)
    back, delete = reverse("lesson", args=[pk]), reverse("delete-lesson", args=[pk])
    # A log from another day links here with that day.
    initial = {"date": request.GET["date"]} if "date" in request.GET and request.method == "GET" else {}
    return _lesson_form(request, lesson, initial, lesson.title, back, delete=delete)


def _lesson_form(
    request: HttpRequest, lesson: Lesson, initial: dict[str, Any], title: str, back: str, **context: str
) -> HttpResponse:
    form = bind(request, LessonForm, instance=lesson, suggested=initial)
    teachers = cast(forms.ModelMultipleChoiceField, form.fields["teachers"])
    teachers.queryset = services.teachers_of(lesson.school_class)
    if not teachers.queryset.exists():
        teachers.help_text = _("This class has no teacher yet. An admin adds one on the class's page.")

    def write() -> HttpResponse:
        services.save_lesson(lesson, teachers=form.cleaned_data["teachers"], by=signed_in(request))
        return redirect("lesson", lesson.pk)

    return form_page(request, form, write, "forms/page.html", title=title, back=back, **context)


def delete_lesson(request: HttpRequest, pk: int) -> HttpResponse:
    lesson = get_allowed(request.user, Lesson, pk, To.CHANGE)
    return confirm_deletion(
        request,
        lambda: services.delete_lesson(lesson),
        name=lesson.title,
        consequence=_("Its files, the names given in them and its reflection go with it, for good."),
        back=reverse("lesson", args=[pk]),
        then=reverse("home"),
    )


def lesson_page(request: HttpRequest, pk: int) -> HttpResponse:
    lesson = get_allowed(request.user, Lesson, pk)
    present, audience = lesson.placements.filter(is_absent=False), Audience.of(request.user, lesson)
    files = files_context(request.user, lesson)
    context = {
        **files,
        "units": [choice for choice in Unit.choices if lesson.room.plan or choice[0] != Unit.PLAN_PIXELS],
        "teachers_without_consent": teachers_without_consent(lesson, on_video=True),
        "playable": playable_videos(request.user, lesson) if files["videos"] else {},
        "school": School.current(),
        "has_records": allowed(request.user, PlatformRecord).filter(lesson=lesson).exists(),
        "outdated": list(differences(lesson)) if audience.teaches else None,
        "left_out": _whom(present.exclude(student__among=consenting()), audience),
        "not_recorded": _whom(present.exclude(student__among=holding(Scope.RECORDING)), audience),
        "unseated": allowed(request.user, Placement).filter(lesson=lesson, is_absent=False, x=None).count(),
    }
    return render(request, "lessons/lesson.html", context)


def _whom(placements: QuerySet[Placement], audience: Audience) -> list[str]:
    """The teacher must know whom to keep out of the picture. A researcher needs only the seat."""
    if not audience.study:
        return [each.student.name for each in placements.select_related("student")]
    seats = placements.order_by("seat_label").values_list("seat_label", flat=True)
    return [_("the student in seat %s") % seat if seat else _("a student with no seat") for seat in seats]


def lesson_files(request: HttpRequest, pk: int) -> HttpResponse:
    return render(
        request, "lessons/files.html", files_context(request.user, get_allowed(request.user, Lesson, pk))
    )


def seating(request: HttpRequest, pk: int) -> HttpResponse:
    lesson = get_allowed(request.user, Lesson, pk, To.CHANGE)
    placements = allowed(request.user, Placement, To.CHANGE).filter(lesson=lesson).select_related("student")
    has_file = "unit" in request.POST
    chart = bind(request, SeatingFileForm, when=has_file)
    form = bind(
        request,
        SeatingForm,
        when=not has_file,
        audience=Audience.of(request.user, lesson),
        placements=list(placements),
    )

    def write() -> HttpResponse:
        form.save(lesson)
        messages.success(request, _("The seating is saved."))
        return redirect("lesson", pk)

    def read() -> HttpResponse:
        placed, rows = import_seating(lesson, lesson_key=chart.cleaned_data["lesson_key"], **chart.chart())
        counts = {"placed": placed, "rows": rows}
        messages.success(request, _("%(placed)d of the chart's %(rows)d rows placed a student.") % counts)
        return redirect("seating", pk)

    seats = [
        {"label": each.seat_label, "x": each.x, "y": each.y}
        for each in placements
        if each.position and not each.is_absent
    ]
    taken = {seat["label"] for seat in seats}
    plan = plan_data(lesson.room)
    plan["seats"] = seats + [
        {**seat, "style": "backdrop"} for seat in plan["seats"] if seat["label"] not in taken
    ]
    return submit(chart, read) or form_page(
        request, form, write, "lessons/seating.html", lesson=lesson, plan=plan, chart=chart
    )


def phases(request: HttpRequest, pk: int) -> HttpResponse:
    lesson, form = get_allowed(request.user, Lesson, pk, To.CHANGE), bind(request, PhaseForm)

    def write() -> HttpResponse:
        given = form.cleaned_data
        services.save_phase(
            Phase(lesson=lesson, **{**given, "start": given["start"] * 60, "end": given["end"] * 60})
        )
        return redirect("phases", pk)

    return form_page(request, form, write, "lessons/phases.html", lesson=lesson)


@require_POST
def delete_phase(request: HttpRequest, pk: int) -> HttpResponse:
    phase = get_allowed(request.user, Phase, pk, To.CHANGE)
    services.delete_phase(phase)
    return redirect("phases", phase.lesson_id)
