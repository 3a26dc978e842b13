import datetime
from typing import Any, cast

from django import forms
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from analytics.names import name_order
from classroom.access.audience import Audience
from classroom.access.rules import To, allowed, get_allowed, may
from classroom.access.words import Reader
from classroom.models.consent import Scope, consenting, holding
from classroom.models.lessons import Lesson, Phase, Placement
from classroom.models.platform import PlatformRecord
from classroom.models.school import Person, School, SchoolClass
from classroom.models.sources import Unit
from classroom.pipeline import Kind
from classroom.privacy.deletion_previews import check_own_phase
from classroom.results.redoing.differences import differences
from classroom.school.consent.services import teachers_without_consent
from classroom.school.lessons import services
from classroom.school.lessons.seating import set_seating
from classroom.school.rooms.charts import import_seating
from frontend.forms.pages import DateInput, act, bind, form_page, signed_in, submit
from frontend.forms.seats import SeatField, SeatLabels, SeatsFileForm
from frontend.forms.worded import WordedForm
from frontend.panels.files import files_context
from frontend.panels.floor_plan import plan_data
from frontend.replay.videos import playable_videos


class LessonForm(WordedForm, forms.ModelForm):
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
        self.seats = SeatLabels(
            audience.lesson.room, lambda seat: audience.label(seat.label, otherwise=f"#{seat.pk}")
        )
        self.labels = {
            each: self.seats.shown.get(each.seat_label) or audience.label(each.seat_label, otherwise="?")
            for each in placements
        }
        for each in placements:
            self.fields[f"seat-{each.pk}"] = SeatField(
                self.seats, initial=self.labels[each], whose=self.names[each]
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
            if label != self.labels[each] or (given["refresh"] and self.seats.find(label)):
                seats[each.pk] = self.seats.find(label)
        set_seating(
            lesson, seats=seats, absent={each.pk: given[f"absent-{each.pk}"] for each in self.placements}
        )


class SeatingFileForm(SeatsFileForm):
    lesson_key = forms.CharField(
        label=gettext_lazy("Lesson in the file"),
        required=False,
        help_text=gettext_lazy("For a chart that holds several."),
    )


class PhaseForm(WordedForm, forms.Form):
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
    return _lesson_form(request, lesson, initial, Reader(request.user).words(lesson), back, delete=delete)


def _lesson_form(
    request: HttpRequest, lesson: Lesson, initial: dict[str, Any], title: str, back: str, **context: str
) -> HttpResponse:
    form = bind(request, LessonForm, instance=lesson, row=lesson, user=request.user, suggested=initial)
    teachers = cast(forms.ModelMultipleChoiceField, form.fields["teachers"])
    on_offer = Q(pk__in=lesson.school_class.enrolments.able_to_teach().values("person"))
    teachers.queryset = Person.objects.filter(on_offer | Q(pk__in=lesson.teachers.all() if lesson.pk else []))
    if not teachers.queryset.exists():
        teachers.help_text = _("This class has no teacher yet. An admin adds one on the class's page.")

    def write() -> HttpResponse:
        services.save_lesson(lesson, teachers=form.cleaned_data["teachers"], by=signed_in(request))
        form.keep_author(lesson)
        return redirect("lesson", lesson.pk) if may(request.user, lesson) else redirect("home")

    return form_page(request, form, write, "forms/page.html", title=title, back=back, **context)


def lesson_page(request: HttpRequest, pk: int) -> HttpResponse:
    lesson = get_allowed(request.user, Lesson, pk)
    present, audience = lesson.placements.filter(is_absent=False), Audience.of(request.user, lesson)
    files = files_context(request.user, lesson)
    unfilmed = present.exclude(student__among=holding(Scope.RECORDING))
    context = {
        **files,
        "units": [choice for choice in Unit.choices if lesson.room.plan or choice[0] != Unit.PLAN_PIXELS],
        "teachers_without_consent": teachers_without_consent(lesson, on_video=True),
        "playable": playable_videos(request.user, lesson) if files["videos"] else {},
        "school": School.current(),
        "has_records": allowed(request.user, PlatformRecord).filter(lesson=lesson).exists(),
        "outdated": list(differences(lesson)) if audience.teaches else None,
        "left_out": present.exclude(student__among=consenting()).count(),
        "not_to_film": _whom(unfilmed, audience) if _is_still_to_film(lesson) else [],
        "may_import": may(request.user, lesson.school_class, To.ADD_LESSONS),
        "may_tune": may(request.user, lesson.room, To.TUNE),
        "unseated": lesson.room.seats.exists()
        and allowed(request.user, Placement).filter(lesson=lesson, is_absent=False, x=None).count(),
    }
    return render(request, "lessons/lesson.html", context)


def _is_still_to_film(lesson: Lesson) -> bool:
    if lesson.start_time is not None and lesson.minutes:
        end = lesson.unix_time(lesson.start_time) + lesson.minutes * 60
    else:
        end = lesson.unix_time(datetime.time.max)
    return timezone.now().timestamp() < end and not lesson.sources.filter(kind=Kind.VIDEO).exists()


def _whom(placements: QuerySet[Placement], audience: Audience) -> list[str]:
    """The teacher must know whom to keep out of the picture. A researcher needs only the seat."""
    if not audience.study:
        return [each.student.name for each in placements.select_related("student")]
    labels = placements.values_list("seat_label", flat=True)
    seats = sorted((audience.label(label, otherwise="?") for label in labels), key=name_order)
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
        {"label": form.labels[each], "x": each.x, "y": each.y}
        for each in placements
        if each.position and not each.is_absent
    ]
    taken = {seat["label"] for seat in seats}
    plan: dict[str, Any] = plan_data(lesson.room) | {"zones": []}
    plan["seats"] = seats + [
        {"label": label, "x": seat["x"], "y": seat["y"], "style": "backdrop"}
        for seat in plan["seats"]
        if (label := form.seats.shown.get(seat["label"], "")) not in taken
    ]
    return submit(chart, read) or form_page(
        request,
        form,
        write,
        "lessons/seating.html",
        lesson=lesson,
        plan=plan,
        chart=chart,
        may_seat=may(request.user, lesson.school_class, To.SEAT),
    )


def phases(request: HttpRequest, pk: int) -> HttpResponse:
    lesson = get_allowed(request.user, Lesson, pk, To.CHANGE)
    form = bind(request, PhaseForm, row=Phase(lesson=lesson), user=request.user)
    own = set(allowed(request.user, Phase, To.DELETE).filter(lesson=lesson))

    def write() -> HttpResponse:
        given = form.cleaned_data
        phase = Phase(lesson=lesson, made_by=signed_in(request), kind=given["kind"], name=given["name"])
        phase.start, phase.end = given["start"] * 60, given["end"] * 60
        services.save_phase(phase)
        form.keep_author(phase)
        return redirect("phases", pk)

    return form_page(request, form, write, "lessons/phases.html", lesson=lesson, own=own)


@require_POST
def delete_phase(request: HttpRequest, pk: int) -> HttpResponse:
    phase = get_allowed(request.user, Phase, pk, To.CHANGE)

    def delete() -> None:
        check_own_phase(phase, by=signed_in(request))
        services.delete_phase(phase)

    return act(request, delete, back=reverse("phases", args=[phase.lesson_id]))
