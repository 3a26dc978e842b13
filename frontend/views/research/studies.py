from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from classroom.access.rules import To, allowed, get_allowed
from classroom.models.school import Study
from classroom.research.export import export_study
from classroom.school.services import save_study
from frontend.forms.pages import bind, download, form_page, require_admin, signed_in


class StudyForm(forms.ModelForm):
    class Meta:
        model = Study
        fields = ["name", "researchers", "classes"]
        widgets = {"researchers": forms.CheckboxSelectMultiple, "classes": forms.CheckboxSelectMultiple}


def studies(request: HttpRequest) -> HttpResponse:
    require_admin(request)
    rows = allowed(request.user, Study).prefetch_related("researchers", "classes")
    return render(request, "school/studies.html", {"studies": rows})


def edit_study(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    require_admin(request)
    study = Study() if pk is None else get_allowed(request.user, Study, pk, To.CHANGE)
    form = bind(request, StudyForm, instance=study)

    def write() -> HttpResponse:
        save_study(study, researchers=form.cleaned_data["researchers"], classes=form.cleaned_data["classes"])
        return redirect("studies")

    return form_page(
        request,
        form,
        write,
        title=study.name or _("New study"),
        lead=_("Its researchers can add lessons to its classes, and export the data of those who consent."),
        back=reverse("studies"),
        delete=pk and reverse("delete-study", args=[pk]),
    )


@require_POST
def export(request: HttpRequest, pk: int) -> HttpResponseBase:
    study = get_allowed(request.user, Study, pk, To.EXPORT)
    return download(request, lambda: export_study(study, by=signed_in(request)), back=reverse("home"))
