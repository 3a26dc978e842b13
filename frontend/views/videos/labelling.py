"""Teaching the posture model a room."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from classroom.access.rules import To, allowed, get_allowed
from classroom.inputs.postures import labelling
from classroom.models.postures import PoseCrop, PoseLabel, RoomPoses
from classroom.models.rooms import Room
from frontend.forms.pages import bind

CROPS_A_PAGE = 18


class LabelsForm(forms.Form):
    def __init__(self, *, crops: dict[int, int | None], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        for crop, pose in crops.items():
            self.fields[f"crop-{crop}"] = forms.TypedChoiceField(
                choices=PoseLabel.choices, coerce=int, empty_value=None, required=False, initial=pose
            )
        self.crops = crops

    def rows(self) -> list[tuple[int, str, int | None]]:
        return [(crop, f"crop-{crop}", pose) for crop, pose in self.crops.items()]


def label_room(request: HttpRequest, pk: int) -> HttpResponse:
    room = get_allowed(request.user, Room, pk, To.TUNE)
    poses = RoomPoses.objects.filter(room=room).first()
    if poses is None:
        return render(request, "participation/labelling.html", {"room": room})
    own = labelling.crops_of(poses).filter(pk__in=allowed(request.user, PoseCrop, To.CHANGE))
    shows_labelled = "labelled" in request.GET

    crops: dict[int, int | None]
    if request.method == "POST":
        posted = [name.removeprefix("crop-")[:18] for name in request.POST if name.startswith("crop-")]
        crops = dict(
            own.filter(pk__in=[each for each in posted if each.isdecimal()]).values_list("pk", "pose")
        )
    elif shows_labelled:
        crops = dict(own.exclude(pose=None).order_by("pose", "-pk").values_list("pk", "pose")[:300])
    else:
        # The model's own guess is not shown: people agree with what is already ticked.
        crops = dict.fromkeys(labelling.crops_to_label(poses, own, CROPS_A_PAGE))
    form = bind(request, LabelsForm, crops=crops)
    if form.is_valid():
        labelling.label(
            poses,
            own,
            {crop: form.cleaned_data[name] for crop, name, _pose in form.rows() if name in form.changed_data},
        )
        return redirect("label-room", pk)

    recall = (poses.scores or {}).get("recall", {})
    labels = list(labelling.crops_of(poses).exclude(pose=None).values_list("pose", flat=True))
    context = {
        "room": room,
        "poses": poses,
        "form": form,
        "choices": PoseLabel.choices,
        "shows_labelled": shows_labelled,
        "has_labels": bool(labels),
        "by_pose": [(each.label, labels.count(each), recall.get(each.name)) for each in PoseLabel],
    }
    return render(request, "participation/labelling.html", context)
