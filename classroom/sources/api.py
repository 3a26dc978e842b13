from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action

from classroom.access import To, get_allowed
from classroom.api.base import AllowedField, EditableViewSet, RowSerializer, RowViewSet, picture
from classroom.lessons.models import Lesson
from classroom.school.models import Person
from classroom.sources.models import FoundPerson, Source
from classroom.sources.naming import name_people
from classroom.sources.services import add_source, change_source, delete_source
from classroom.videos.models import Figure

ANSWER_FIELDS = ["kind", "unit", "is_teachers", "day_first", "lesson_key", "offset"]


class SourceSerializer(RowSerializer):
    lesson = AllowedField(Lesson, To.CHANGE)
    name = serializers.CharField(source="shown_name", read_only=True)
    file = serializers.FileField(source="content", write_only=True, allow_empty_file=True)
    # In a multipart request, a plain boolean that is left out would read as false.
    is_teachers = serializers.BooleanField(default=True)
    set_once = ["lesson", "kind"]

    class Meta:
        model = Source
        fields = ["id", "lesson", "name", "file", *ANSWER_FIELDS, "uploaded_at", "dropped"]


class SourceViewSet(EditableViewSet, mixins.DestroyModelMixin):
    """A lesson's files. One request carries up to 64 MB; larger files go through the resumable upload."""

    serializer_class = SourceSerializer
    filters = ["lesson"]

    def save(self, row: Source, extras: dict[str, Any]) -> None:
        if row.pk is None:
            row.name, row.uploaded_by = extras["content"].name, self.user
            add_source(row, content=extras["content"])
        elif extras:
            raise serializers.ValidationError({"file": "This cannot be changed."})
        else:
            change_source(row)

    def perform_destroy(self, instance: Source) -> None:
        delete_source(instance)


class FoundPersonSerializer(RowSerializer):
    person = AllowedField(Person, allow_null=True, required=False)

    class Meta:
        model = FoundPerson
        fields = ["id", "source", "label", "person", "is_left_out"]
        read_only_fields = ["source"]


class FoundPersonViewSet(RowViewSet, mixins.UpdateModelMixin):
    """The people whom a file tells apart. Name one by setting `person`."""

    serializer_class = FoundPersonSerializer
    filters = ["source"]

    def perform_update(self, serializer: Any) -> None:
        found, given = serializer.instance, serializer.validated_data
        if given:
            name_people(found.source, {found: (given.get("person"), given.get("is_left_out", False))})

    @extend_schema(responses={(200, "image/jpeg"): bytes})
    @action(detail=True)
    def portrait(self, request: Any, pk: str) -> HttpResponse:
        """How this person looks in their video."""
        return picture(get_allowed(request.user, Figure, pk).portrait, "image/jpeg")
