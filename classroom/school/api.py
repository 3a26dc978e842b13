from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.response import Response

from classroom.access import To
from classroom.api.base import AllowedField, EditableViewSet, RowSerializer
from classroom.school import services
from classroom.school.models import Enrolment, Person, SchoolClass, Study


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


class StudySerializer(RowSerializer):
    class Meta:
        model = Study
        fields = ["id", "name", "researchers", "classes"]


class StudyViewSet(EditableViewSet, mixins.DestroyModelMixin):
    """A study lets its researchers add lessons to its classes. For admins."""

    serializer_class = StudySerializer
    only_admins_create = True
