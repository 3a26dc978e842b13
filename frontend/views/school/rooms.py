from typing import Any

from django import forms
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.names import name_order
from classroom.access.rules import To, allowed, get_allowed
from classroom.api.rooms import RoomSerializer
from classroom.core.versions import version_of
from classroom.models.rooms import DETECTOR_FIELDS, Room, VisitMethod
from classroom.school.rooms import services
from classroom.school.rooms.charts import import_seats
from frontend.forms.pages import bind, confirm_deletion, form_page, require_admin
from frontend.forms.seats import SeatsFileForm
from frontend.panels.floor_plan import plan_data


class RoomForm(forms.ModelForm):
    plan_file = forms.FileField(
        label=gettext_lazy("Plan"),
        required=False,
        help_text=gettext_lazy("Optional: a picture of the room from above, as PNG or JPEG."),
    )

    class Meta:
        model = Room
        fields = [
            *["name", "width", "depth", "front", "min_x", "min_y", "y_points_up"],
            *DETECTOR_FIELDS,
        ]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        method: Any = self.fields["visit_method"]
        method.required = False
        method.choices = [
            each for each in method.choices if self.instance.classifier or each[0] != VisitMethod.CLASSIFIER
        ]


def rooms(request: HttpRequest) -> HttpResponse:
    require_admin(request)
    rows = allowed(request.user, Room).annotate(seat_count=Count("seats"))
    return render(request, "rooms/list.html", {"rooms": sorted(rows, key=lambda room: name_order(room.name))})


def edit_room(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    require_admin(request)
    room = Room() if pk is None else get_allowed(request.user, Room, pk, To.CHANGE)
    form = bind(request, RoomForm, instance=room)

    def write() -> HttpResponse:
        return redirect("room", services.save_room(room, plan=form.cleaned_data["plan_file"]).pk)

    return form_page(
        request,
        form,
        write,
        "rooms/form.html",
        title=room.name or _("New room"),
        back=reverse("rooms"),
        delete=pk and reverse("delete-room", args=[pk]),
    )


def room_seats(request: HttpRequest, pk: int) -> HttpResponse:
    room, form = get_allowed(request.user, Room, pk, To.ARRANGE), bind(request, SeatsFileForm)

    def write() -> HttpResponse:
        import_seats(room, **form.chart())
        return redirect("room", pk)

    return form_page(
        request,
        form,
        write,
        "rooms/seats.html",
        room=room,
        plan=plan_data(room),
        version=version_of(RoomSerializer(room, context={"user": request.user}).data),
        corners=["x1", "y1", "x2", "y2"],
    )


def delete_room(request: HttpRequest, pk: int) -> HttpResponse:
    room = get_allowed(request.user, Room, pk, To.CHANGE)
    return confirm_deletion(
        request,
        lambda: services.delete_room(room),
        name=room.name,
        consequence=_("Its plan and seats go with it."),
        back=reverse("room", args=[pk]),
        then=reverse("rooms"),
    )
