"""Importing and exporting one video's labels, and saying whose each track is."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from classroom.access.audience import Audience
from classroom.access.rules import To, get_allowed
from classroom.models.research import LabelFile, LabelTrack, studied_people
from classroom.models.school import Study
from classroom.pipeline import Work
from classroom.research import labels
from classroom.research.downloads import LABEL_FORMATS, export_labels
from classroom.research.experiments import videos_of
from frontend.downloading import as_download
from frontend.forms.pages import act, bind, download, signed_in, submit


class LabelsFileForm(forms.Form):
    file = forms.FileField(
        label=gettext_lazy("File of labels"),
        help_text=gettext_lazy(
            "CVAT for video 1.1 or MOT, alone or in a zip, of this very video. Up to 64 MB."
        ),
    )


class TracksForm(forms.Form):
    def __init__(
        self, *, tracks: list[tuple[LabelTrack, str]], people: dict[int, str], **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        for track, label in tracks:
            self.fields[f"track-{track.pk}"] = forms.TypedChoiceField(
                label=_("%(label)s, with %(count)d boxes") % {"label": label, "count": track.box_count},
                choices=[("", _("Not used")), *sorted(people.items(), key=lambda each: each[1])],
                coerce=int,
                empty_value=None,
                required=False,
                initial=track.person_id,
            )


def labels_page(request: HttpRequest, pk: int, video: int) -> HttpResponseBase:
    study = get_allowed(request.user, Study, pk, To.EXPORT)
    source = get_object_or_404(videos_of(study), pk=video)
    files = LabelFile.objects.filter(study=study, source=source)
    if kind := request.POST.get("export"):
        if kind not in LABEL_FORMATS:
            raise Http404

        def export() -> HttpResponse:
            content, name = export_labels(study, source, kind, by=signed_in(request))
            return as_download(HttpResponse(content, "application/octet-stream"), name)

        return download(request, export, back=request.path)
    if "remove" in request.POST:
        return act(request, files.delete, back=request.path)

    labels.count_frames(source)  # so that an export need not wait
    job = source.jobs.filter(work=Work.READ_LABELS).first()  # Before the file, which it may be checking.
    file, audience, is_naming = files.first(), Audience(source.lesson, study), "name" in request.POST
    seats = {each.student_id: audience.label(each.seat_label) for each in source.lesson.placements.all()}
    people = {
        each.pk: study.pseudonym(each) + (f" ({_('seat')} {seats[each.pk]})" if seats.get(each.pk) else "")
        for each in labels.people_to_label(source)
    }
    shown = (
        file.tracks.filter(person=None) | file.tracks.filter(person__among=studied_people()) if file else []
    )
    tracks = [(each, audience.own_text(each.label)) for each in shown]
    naming = bind(request, TracksForm, when=is_naming, tracks=tracks, people=people)
    upload = bind(request, LabelsFileForm, when=not is_naming)

    def save_names() -> HttpResponse:
        if file:
            labels.name_tracks(
                file, {each.pk: naming.cleaned_data[f"track-{each.pk}"] for each, _label in tracks}
            )
            messages.success(request, _("Saved."))
        return redirect(request.path)

    if saved := submit(naming, save_names):
        return saved
    if upload.is_valid():
        try:
            labels.import_labels(study, source, upload.cleaned_data["file"])
            return redirect(request.path)
        except forms.ValidationError as error:
            upload.add_error(None, audience.own_text(" ".join(error.messages)))
    context = {
        "study": study,
        "source": source,
        "file": file,
        "fault": file and audience.own_text(file.fault),
        "job": job,
        "naming": naming,
        "upload": upload,
    }
    return render(request, "research/labels.html", context)
