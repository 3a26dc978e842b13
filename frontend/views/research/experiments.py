"""A study's re-identification work: its labelled videos, its experiments and its models."""

import io
import zipfile
from typing import Any

from django import forms
from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from classroom.access.rules import To, allowed, get_allowed
from classroom.jobs import queue
from classroom.models.research import Embedder, Experiment, LabelTrack, studied_people
from classroom.models.school import Study
from classroom.models.sources import FoundPerson, Source
from classroom.models.videos import Figure
from classroom.research import experiments
from classroom.research.downloads import export_report
from classroom.research.options import OPTIONS
from frontend.downloading import as_download
from frontend.forms.pages import act, bind, confirm_deletion, download, signed_in, submit
from frontend.panels.embedders import embedders_context
from reid.research.pages import report_body
from reid.research.report import Report


class RowsField(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def clean(self, value: Any) -> Any:
        # A longer number would overflow the database's integers.
        return super().clean([each[:18] for each in value or []])


class VideosField(RowsField):
    def label_from_instance(self, source: Any) -> str:
        return f"{source.lesson.school_class}, {source.lesson.date}: {_('video')} {source.pk}"


class ExperimentForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=100)

    def __init__(self, *, study: Study, kind: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        labelled = [each.pk for each in _videos(study) if each.imported or each.confirmed]
        videos = Source.objects.filter(pk__in=labelled).select_related("lesson__school_class")
        self.fields["sources"] = VideosField(videos, label=_("Videos"), initial=labelled)
        models = experiments.embedders_of(study)
        if kind == Experiment.Kind.TRAIN:
            self.fields["start"] = forms.ModelChoiceField(
                models.filter(can_train=True),
                label=_("Start from"),
                required=False,
                empty_label=_("ImageNet's weights"),
            )
        elif models:
            self.fields["embedders"] = RowsField(
                models, label=_("Models to score beside the default"), required=False
            )

    def embedders(self) -> list[Embedder]:
        given = self.cleaned_data
        return [given["start"]] if given.get("start") else list(given.get("embedders", []))


def research_page(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_allowed(request.user, Study, pk, To.EXPORT)
    videos = list(_videos(study))
    context = {
        "study": study,
        "videos": videos,
        "has_labels": any(each.imported or each.confirmed for each in videos),
        "experiments": study.experiments.select_related("job").defer("result"),
        **embedders_context(request.user, study),
    }
    return render(request, "research/page.html", context)


def new_experiment(request: HttpRequest, pk: int, kind: str) -> HttpResponse:
    study = get_allowed(request.user, Study, pk, To.EXPORT)
    if kind not in OPTIONS:
        raise Http404
    title = str(Experiment.Kind(kind).label)
    initial = {"name": f"{title} {study.experiments.filter(kind=kind).count() + 1}"}
    form, options = (
        bind(request, ExperimentForm, study=study, kind=kind, suggested=initial),
        bind(request, OPTIONS[kind]),
    )

    def write() -> HttpResponse:
        given = form.cleaned_data
        row = Experiment(
            study=study, user=signed_in(request), kind=kind, name=given["name"], settings=options.cleaned_data
        )
        experiments.start_experiment(row, sources=list(given["sources"]), embedders=form.embedders())
        return redirect("experiment", row.pk)

    context = {"title": title, "form": form, "options": options, "back": reverse("research", args=[pk])}
    started = submit(form, write) if options.is_valid() else None
    return started or render(request, "research/new.html", {**context, "button": _("Start")})


def experiment_page(request: HttpRequest, pk: int) -> HttpResponse:
    experiment = get_object_or_404(allowed(request.user, Experiment).select_related("job"), pk=pk)
    here = reverse("experiment", args=[pk])
    if "cancel" in request.POST:
        return act(request, lambda: queue.cancel(experiment.job), back=here)
    if "again" in request.POST:
        return act(request, lambda: experiments.run_again(experiment), back=here)
    result = experiment.result if experiment.has_result else None
    context = {"experiment": experiment, "job": experiment.job, "result": result}
    if result and experiment.kind == Experiment.Kind.EVALUATE:
        context["is_from_review"] = not all(each["is_imported"] for each in experiment.matching)
        context["report"] = report_body(Report.from_json(result))
    return render(request, "research/experiment.html", context)


@require_POST
def experiment_files(request: HttpRequest, pk: int) -> HttpResponseBase:
    experiment = get_allowed(request.user, Experiment, pk)

    def export() -> HttpResponse:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, file in export_report(experiment, by=signed_in(request)).items():
                archive.writestr(name, file)
        return as_download(HttpResponse(content.getvalue(), "application/zip"), f"experiment-{pk}.zip")

    return download(request, export, back=reverse("experiment", args=[pk]))


def delete_experiment(request: HttpRequest, pk: int) -> HttpResponse:
    experiment = get_allowed(request.user, Experiment, pk, To.CHANGE)
    return confirm_deletion(
        request,
        lambda: experiments.delete_experiment(experiment),
        name=experiment.name,
        consequence=_("Its result goes with it. A model that it trained stays."),
        back=reverse("experiment", args=[pk]),
        then=reverse("research", args=[experiment.study_id]),
    )


def _videos(study: Study) -> QuerySet[Any]:
    tracks = LabelTrack.objects.filter(
        file__study=study, file__is_checked=True, person__among=studied_people()
    )
    confirmed = FoundPerson.objects.filter(
        figure__basis=Figure.Basis.CONFIRMED, person__among=studied_people()
    )
    return (
        experiments.videos_of(study)
        .select_related("lesson__school_class")
        .annotate(
            imported=Count(
                "label_files__tracks__person", filter=Q(label_files__tracks__in=tracks), distinct=True
            ),
            confirmed=Count(
                "found_people__person", filter=Q(found_people__pk__among=confirmed), distinct=True
            ),
        )
        .order_by("-lesson__date", "pk")
    )
