from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.generics import RetrieveUpdateAPIView
from rest_framework.response import Response

from classroom.access.audit import Action, note
from classroom.access.rules import To, manages_school
from classroom.api.base import AllowedField, EditableViewSet, RowSerializer
from classroom.api.deletions import DeletionMixin, DeletionSerializer
from classroom.api.rosters import PlanSerializer, answer_with_plan
from classroom.models.rooms import Room, Seat
from classroom.models.school import Enrolment, Person, School, SchoolClass, Study
from classroom.privacy.deletion_previews import plan_deleting_lessons_of
from classroom.privacy.family import export_student
from classroom.privacy.merging import MergePlan
from classroom.privacy.postures import save_school
from classroom.research.export import export_study
from classroom.school import services, years
from classroom.school.usual_seats import seating_seen_by, set_usual_seats

ZIP = {(200, "application/zip"): bytes}


class ClassSerializer(RowSerializer):
    class Meta:
        model = SchoolClass
        fields = ["id", "name", "room", "ends_on"]


class NewStudentSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=200)
    code = serializers.CharField(max_length=50, default="", allow_blank=True)


class EnrolmentSerializer(RowSerializer):
    school_class = AllowedField(SchoolClass, To.CHANGE)
    name = serializers.CharField(source="person.name", read_only=True)
    set_once = ["school_class", "person", "role"]

    class Meta:
        model = Enrolment
        fields = ["id", "school_class", "person", "name", "role", "code", "seat", "starts_on", "ends_on"]


class MoveSerializer(serializers.Serializer):
    to = AllowedField(SchoolClass, To.CHANGE)
    on = serializers.DateField(help_text="Their first day there.")
    stays = serializers.BooleanField(default=False, help_text="They are in both classes.")


class CarrySerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    starts_on = serializers.DateField()
    room = AllowedField(Room, allow_null=True, required=False, help_text="By default, the same.")
    people = AllowedField(
        Person,
        many=True,
        required=False,
        help_text="Students and teachers. By default, all who stay to its end.",
    )


class HandOnSerializer(serializers.Serializer):
    to = AllowedField(Person, help_text="The new teacher.")
    on = serializers.DateField(help_text="Their first day.")


class UsualSeatSerializer(serializers.Serializer):
    enrolment = serializers.IntegerField()
    name = serializers.CharField(read_only=True, help_text="Empty where you may not be told.")
    seat = AllowedField(Seat, allow_null=True)


class MergeSerializer(serializers.Serializer):
    other = AllowedField(Person, To.CHANGE, help_text="The entry that goes.")
    confirm = serializers.CharField(
        default="", help_text="The preview's `digest`. Without it, nothing changes."
    )


def _validated(asking: type[serializers.Serializer], request: Any, *, many: bool = False) -> Any:
    asked = asking(data=request.data, many=many, context={"request": request})
    asked.is_valid(raise_exception=True)
    return asked.validated_data


class ClassViewSet(EditableViewSet, DeletionMixin):
    """Classes. Admins make and change them, and end one by setting `ends_on`."""

    serializer_class = ClassSerializer
    only_admins_create = True

    def save(self, row: SchoolClass, extras: dict[str, Any]) -> None:
        services.save_class(row)

    @extend_schema(request=CarrySerializer, responses={201: ClassSerializer})
    @action(detail=True, methods=["post"])
    def carry(self, request: Any, pk: str) -> Response:
        """Carry the class into a new year. This one ends, and keeps its lessons."""
        old = self.get_object()
        usual = {"room": old.room, "people": [each.person for each in years.staying_to_the_end(old)]}
        new = years.carry_forward(old, **usual | _validated(CarrySerializer, request))
        return Response(self.get_serializer(new).data, status=201)

    @extend_schema(request=UsualSeatSerializer(many=True), responses=UsualSeatSerializer(many=True))
    @action(detail=True, methods=["get", "post"], needs=To.SEAT, pagination_class=None)
    def seating(self, request: Any, pk: str) -> Response:
        """The usual seats, for admins and the class's teachers. Post only the students who move."""
        school_class = self.get_object()
        if request.method == "POST":
            moves = _validated(UsualSeatSerializer, request, many=True)
            set_usual_seats(school_class, {each["enrolment"]: each["seat"] for each in moves})
        return Response(UsualSeatSerializer(seating_seen_by(self.user, school_class), many=True).data)

    @extend_schema(request=NewStudentSerializer(many=True), responses={201: EnrolmentSerializer(many=True)})
    @action(detail=True, methods=["post"], pagination_class=None)
    def students(self, request: Any, pk: str) -> Response:
        """Add new students, and list the whole class. A seat labelled with their code becomes theirs."""
        school_class = self.get_object()
        students = _validated(NewStudentSerializer, request, many=True)
        services.add_students(school_class, [(each["name"], each["code"]) for each in students])
        enrolments = school_class.enrolments.select_related("person")
        return Response(EnrolmentSerializer(enrolments, many=True).data, status=201)


class EnrolmentViewSet(EditableViewSet, DeletionMixin):
    """Who is in which class, and when. Only admins see students who have not consented."""

    serializer_class = EnrolmentSerializer
    filters = ["school_class", "person"]
    only_admins_create = True

    def get_queryset(self) -> QuerySet[Enrolment]:
        return super().get_queryset().select_related("person")

    def save(self, row: Enrolment, extras: dict[str, Any]) -> None:
        services.save_enrolments(row.school_class, [row])

    @extend_schema(request=HandOnSerializer, responses=EnrolmentSerializer)
    @action(detail=True, methods=["post"], url_path="hand-on")
    def hand_on(self, request: Any, pk: str) -> Response:
        """Hand a teacher's class to another from a day on. Lessons that hold anything stay theirs."""
        taking = years.hand_on(self.get_object(), **_validated(HandOnSerializer, request))
        return Response(self.get_serializer(taking).data)

    @extend_schema(methods=["GET"], responses=DeletionSerializer)
    @extend_schema(methods=["DELETE"], responses={204: None})
    @action(detail=True, methods=["get", "delete"], needs=To.CHANGE, url_path="lessons-taught")
    def lessons_taught(self, request: Any, pk: str) -> Response:
        """Count or delete this class's lessons of a teacher whose account is closed. For admins."""
        with transaction.atomic():
            deletion = plan_deleting_lessons_of(self.get_object())
            if request.method != "DELETE":
                return Response(DeletionSerializer(deletion).data)
            deletion.carry_out()
        return Response(status=204)

    @extend_schema(request=MoveSerializer, responses={201: EnrolmentSerializer})
    @action(detail=True, methods=["post"])
    def move(self, request: Any, pk: str) -> Response:
        """Change a student's class on a day. Their consent goes with them."""
        moved = services.move_student(self.get_object(), **_validated(MoveSerializer, request))
        return Response(self.get_serializer(moved).data, status=201)


class PersonSerializer(RowSerializer):
    class Meta:
        model = Person
        fields = ["id", "name"]


class PersonViewSet(EditableViewSet):
    """Students and teachers. A teacher's row comes with their account."""

    serializer_class = PersonSerializer
    only_admins_create = True

    def save(self, row: Person, extras: dict[str, Any]) -> None:
        services.save_person(row)

    @extend_schema(request=MergeSerializer, responses=PlanSerializer)
    @action(detail=True, methods=["post"])
    def merge(self, request: Any, pk: str) -> Response:
        """Merge another entry for this child into this one. Post for a preview, then again with `confirm`."""
        kept, given = self.get_object(), _validated(MergeSerializer, request)
        return answer_with_plan(
            request, partial(MergePlan, kept, given["other"], by=self.user), given["confirm"]
        )

    @extend_schema(request=None, responses=ZIP)
    @action(detail=True, methods=["post"], needs=To.EXPORT)
    def export(self, request: Any, pk: str) -> StreamingHttpResponse:
        """One student's data, for their family. For admins."""
        note(request, Action.EXPORTED)
        return export_student(self.get_object(), by=self.user)


class StudySerializer(RowSerializer):
    class Meta:
        model = Study
        fields = ["id", "name", "researchers", "classes"]


class StudyViewSet(EditableViewSet, DeletionMixin):
    """A study lets its researchers add lessons to its classes. Admins make and change it."""

    serializer_class = StudySerializer
    only_admins_create = True

    def save(self, row: Study, extras: dict[str, Any]) -> None:
        services.save_study(row, **extras)

    @extend_schema(request=None, responses=ZIP)
    @action(detail=True, methods=["post"], needs=To.EXPORT)
    def export(self, request: Any, pk: str) -> StreamingHttpResponse:
        """Tidy tables under the study's pseudonyms. For its researchers."""
        note(request, Action.EXPORTED)
        return export_study(self.get_object(), by=self.user)


class SchoolSerializer(RowSerializer):
    class Meta:
        model = School
        fields = ["video_days", "embedding_days", "reads_posture"]


class SchoolView(RetrieveUpdateAPIView):
    """The retention times. A shorter one deletes within ten minutes, and posture off at once. For admins."""

    serializer_class = SchoolSerializer
    http_method_names = ["get", "patch", "head"]

    def get_object(self) -> School:
        if not manages_school(self.request.user):
            self.permission_denied(self.request)
        return School.current()

    def perform_update(self, serializer: Any) -> None:
        vars(serializer.instance).update(serializer.validated_data)
        save_school(serializer.instance)
