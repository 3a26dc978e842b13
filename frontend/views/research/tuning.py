import io
import zipfile
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from analytics.tuning.search import DEFAULT_CUT_OFF
from classroom.access.rules import To, allowed, get_allowed
from classroom.access.words import Reader
from classroom.models.rooms import Room
from classroom.models.school import School
from classroom.models.tuning import Tuning
from classroom.research.tuning import services
from frontend.forms.pages import act, bind, form_page, signed_in
from frontend.words import trust

PLOT = '<div data-chart="precision-recall" role="img" aria-label="Precision against recall"></div>'


class RunForm(forms.ModelForm):
    class Meta:
        model = Tuning
        fields = ["lessons", "fold_by"]
        widgets = {"lessons": forms.CheckboxSelectMultiple}


class QuestionsForm(forms.Form):
    cut_off = forms.FloatField(label=gettext_lazy("Precision cut-off"), min_value=0, max_value=1)
    effect_size = forms.FloatField(label=gettext_lazy("Effect size, d"), min_value=0.05, max_value=2)
    power = forms.FloatField(label=gettext_lazy("Power"), min_value=0.5, max_value=0.99)

    def __init__(self, given: Any) -> None:
        self.usual = {"cut_off": DEFAULT_CUT_OFF, "effect_size": 0.3, "power": 0.8}
        super().__init__({**self.usual, **given.dict()}, label_suffix="")

    def answers(self) -> dict[str, float]:
        self.is_valid()
        return self.usual | self.cleaned_data


def tuning_page(request: HttpRequest, pk: int) -> HttpResponse:
    room, user = get_allowed(request.user, Room, pk, To.TUNE), signed_in(request)
    tuning = allowed(user, Tuning).select_related("job").filter(room=room).first()
    lessons = services.tunable_lessons(user, room)
    chosen = tuning.lessons.all() if tuning else lessons[: services.MOST_LESSONS]
    form = bind(
        request,
        RunForm,
        suggested={"lessons": list(chosen), "fold_by": tuning.fold_by if tuning else "period"},
    )
    field: Any = form.fields["lessons"]
    field.queryset = lessons.select_related("school_class")
    reader = Reader(user)
    field.label_from_instance = lambda each: (
        f"{reader.words(each)} · {each.school_class.name} · {date_format(each.date)}"
    )

    def write() -> HttpResponse:
        services.start_tuning(room, by=user, **form.cleaned_data)
        return redirect("tuning", pk)

    questions = QuestionsForm(request.GET)
    context: dict[str, Any] = {
        "room": room,
        "tuning": tuning,
        "has_lessons": lessons.exists(),
        "questions": questions,
        "in_use": trust.method(room.detector.to_json()),
        "reliability": trust.reliability(room.reliability),
    }
    if tuning and tuning.result and not form.is_valid():
        report = services.report_of(tuning, **questions.answers())
        applied = report.candidates.get((room.reliability or {}).get("choice", ""))
        in_use = applied.name if applied and applied.detector == room.detector else ""
        context["findings"] = report.findings(PLOT, in_use=in_use)
        context |= {"charts": {"precision-recall": report.plot}, "answers": questions.answers()}
    return form_page(request, form, write, "tuning/page.html", **context)


@require_POST
def apply_tuning(request: HttpRequest, pk: int) -> HttpResponse:
    tuning = get_object_or_404(allowed(request.user, Tuning), room=pk)
    cut_off = QuestionsForm(request.POST).answers()["cut_off"]

    def write() -> None:
        services.apply_choice(tuning, request.POST.get("choice", ""), cut_off=cut_off)
        messages.success(
            request,
            _("The room's later lessons will use it. A finished one changes if its teacher redoes it."),
        )

    return act(request, write, back=f"{reverse('tuning', args=[pk])}?cut_off={cut_off}")


def tuning_files(request: HttpRequest, pk: int) -> HttpResponse:
    tuning = get_object_or_404(allowed(request.user, Tuning), room=pk)
    if not tuning.result:
        raise Http404
    if School.current().is_simulated:
        tuning.notes.insert(0, _("These lessons are simulated."))
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in services.report_of(tuning, **QuestionsForm(request.GET).answers()).files().items():
            archive.writestr(name, text)
    headers = {"Content-Disposition": 'attachment; filename="deskround-tuning.zip"'}
    return HttpResponse(content.getvalue(), "application/zip", headers=headers)
