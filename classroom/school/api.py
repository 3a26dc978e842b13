from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.generics import RetrieveUpdateAPIView
from rest_framework.response import Response

from classroom.access import To, manages_school
from classroom.api.base import AllowedField, EditableViewSet, RowSerializer
from classroom.audit.recording import Action, note
from classroom.exports.family import export_student
from classroom.exports.research import export_study
from classroom.postures.erasing import save_school
from classroom.school import services
from classroom.school.models import Enrolment, Person, School, SchoolClass, Study

ZIP = {(200, "application/zip"): bytes}


class ClassSerializer(RowSerializer):
    class Meta:
        model = SchoolClass
        fields = ["id", "name", "room"]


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


class ClassViewSet(EditableViewSet, mixins.DestroyModelMixin):
    """Classes. Admins make and change them."""

    serializer_class = ClassSerializer
    only_admins_create = True

    def save(self, row: SchoolClass, extras: dict[str, Any]) -> None:
        services.save_class(row)

    def perform_destroy(self, instance: SchoolClass) -> None:
        services.delete_class(instance)

    @extend_schema(request=NewStudentSerializer(many=True), responses={201: EnrolmentSerializer(many=True)})
    @action(detail=True, methods=["post"], pagination_class=None)
    def students(self, request: Any, pk: str) -> Response:
        """Add new students, and list the whole class. A seat labelled with their code becomes theirs."""
        school_class = self.get_object()
        students = NewStudentSerializer(data=request.data, many=True)
        students.is_valid(raise_exception=True)
        services.add_students(
            school_class, [(each["name"], each["code"]) for each in students.validated_data]
        )
        enrolments = school_class.enrolments.select_related("person")
        return Response(EnrolmentSerializer(enrolments, many=True).data, status=201)


class EnrolmentViewSet(EditableViewSet, mixins.DestroyModelMixin):
    """Who is in which class, and when. Only admins see students who have not consented."""

    serializer_class = EnrolmentSerializer
    filters = ["school_class", "person"]
    only_admins_create = True

    def get_queryset(self) -> QuerySet[Enrolment]:
        return super().get_queryset().select_related("person")

    def save(self, row: Enrolment, extras: dict[str, Any]) -> None:
        services.save_enrolments(row.school_class, [row])

    def perform_destroy(self, instance: Enrolment) -> None:
        services.delete_enrolment(instance)

    @extend_schema(request=MoveSerializer, responses={201: EnrolmentSerializer})
    @action(detail=True, methods=["post"])
    def move(self, request: Any, pk: str) -> Response:
        """Change a student's class on a day. Their consent goes with them."""
        enrolment, move = self.get_object(), MoveSerializer(data=request.data, context={"request": request})
        move.is_valid(raise_exception=True)
        return Response(
            self.get_serializer(services.move_student(enrolment, **move.validated_data)).data, status=201
        )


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


class StudyViewSet(EditableViewSet, mixins.DestroyModelMixin):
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
