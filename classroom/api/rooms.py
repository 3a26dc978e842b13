from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from classroom.access.audience import room_labeller
from classroom.access.rules import To
from classroom.api.base import EditableViewSet, RowSerializer, picture
from classroom.models.rooms import DETECTOR_FIELDS, Room, Seat, Zone
from classroom.models.sources import Unit
from classroom.school.rooms import services
from classroom.school.rooms.charts import import_seats


class SeatSerializer(RowSerializer):
    id = serializers.IntegerField(required=False, allow_null=True)

    class Meta:
        model = Seat
        fields = ["id", "label", "x", "y", "group"]


class ZoneSerializer(RowSerializer):
    class Meta:
        model = Zone
        fields = ["name", "x1", "y1", "x2", "y2"]


class ScaleSerializer(serializers.Serializer):
    metres_now = serializers.FloatField(
        min_value=0.01, help_text="A length on the plan, at its present scale."
    )
    metres = serializers.FloatField(min_value=0.01, help_text="What that length really is.")
    moves_seats = serializers.BooleanField(
        default=True, help_text="Seats and zones keep their place on the picture."
    )


class SeatsFileSerializer(serializers.Serializer):
    file = serializers.FileField()
    unit = serializers.ChoiceField(Unit.choices, default="", allow_blank=True)


class RoomSerializer(RowSerializer):
    plan_file = serializers.FileField(write_only=True, required=False, help_text="A picture of the plan.")
    seats = SeatSerializer(many=True, read_only=True)
    zones = ZoneSerializer(many=True, read_only=True)

    class Meta:
        model = Room
        fields = [
            *["id", "name", "width", "depth", "plan_file", "min_x", "min_y", "y_points_up", "front", "seats"],
            *["zones", *DETECTOR_FIELDS, "reliability"],
        ]

    def to_representation(self, instance: Room) -> dict[str, Any]:
        return relabelled(super().to_representation(instance), room_labeller(self.context["user"], instance))


def relabelled(room: dict[str, Any], label: Callable[[str], str]) -> dict[str, Any]:
    seats = [{**each, "label": label(each["label"]), "group": label(each["group"])} for each in room["seats"]]
    return {
        **room,
        "seats": seats,
        "zones": [{**each, "name": label(each["name"])} for each in room["zones"]],
    }


class RoomViewSet(EditableViewSet, mixins.DestroyModelMixin):
    """Rooms, in metres. Admins make and change them."""

    serializer_class = RoomSerializer
    only_admins_create = True

    def get_queryset(self) -> QuerySet[Room]:
        return super().get_queryset().prefetch_related("seats", "zones")

    def save(self, row: Room, extras: dict[str, Any]) -> None:
        services.save_room(row, plan=extras.get("plan_file"))

    def perform_destroy(self, instance: Room) -> None:
        services.delete_room(instance)

    @extend_schema(responses={(200, "image/png"): bytes})
    @action(detail=True)
    def plan(self, request: Any, pk: str) -> HttpResponse:
        room = self.get_object()
        if not room.plan:
            raise Http404
        with room.plan.open("rb") as stored:
            return picture(stored.read(), "image/png")

    @extend_schema(request=SeatSerializer(many=True))
    @action(detail=True, methods=["post"], needs=To.ARRANGE)
    def seats(self, request: Any, pk: str) -> Response:
        """Replace the room's seats. One that keeps its id or its label keeps its students."""
        room, seats = self.get_object(), SeatSerializer(data=request.data, many=True)
        seats.is_valid(raise_exception=True)
        services.set_seats(room, [Seat(**seat) for seat in seats.validated_data])
        return self.retrieve(request)

    @extend_schema(request=ZoneSerializer(many=True))
    @action(detail=True, methods=["post"], needs=To.ARRANGE)
    def zones(self, request: Any, pk: str) -> Response:
        """Replace the room's zones. Finished lessons keep theirs."""
        room, zones = self.get_object(), ZoneSerializer(data=request.data, many=True)
        zones.is_valid(raise_exception=True)
        services.set_zones(room, [Zone(**zone) for zone in zones.validated_data])
        return self.retrieve(request)

    @extend_schema(request=ScaleSerializer)
    @action(detail=True, methods=["post"])
    def scale(self, request: Any, pk: str) -> Response:
        """Set the plan's scale from a known length."""
        room, serializer = self.get_object(), ScaleSerializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        given = serializer.validated_data
        services.rescale(room, given["metres"] / given["metres_now"], moves_seats=given["moves_seats"])
        return self.retrieve(request)

    @extend_schema(request=SeatsFileSerializer)
    @action(detail=True, methods=["post"], url_path="seats-file", parser_classes=[MultiPartParser])
    def seats_file(self, request: Any, pk: str) -> Response:
        """Replace the room's seats with those of a table of student, x, y and optionally group."""
        room, given = self.get_object(), SeatsFileSerializer(data=request.data)
        given.is_valid(raise_exception=True)
        import_seats(room, name=given.validated_data["file"].name, **given.validated_data)
        return self.retrieve(request)
