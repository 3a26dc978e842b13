from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from rest_framework import mixins, serializers

from classroom.access.rules import To
from classroom.api.base import AllowedField, EditableViewSet, RowSerializer, RowViewSet
from classroom.api.deletions import DeletionMixin
from classroom.inputs.answers import change_source
from classroom.inputs.logs.naming import name_labels
from classroom.inputs.observing.uncounted import uncounted_in
from classroom.inputs.sources.services import add_source
from classroom.inputs.videos.review import remove_name
from classroom.models.consent import consenting
from classroom.models.lessons import Lesson
from classroom.models.school import Person
from classroom.models.sources import FoundPerson, Source
from classroom.models.videos import Figure
from classroom.pipeline import Kind

ANSWER_FIELDS = ["kind", "unit", "is_teachers", "day_first", "time_zone", "lesson_key", "offset"]


def findings_at_upload(kind: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """A video without an offset has one found for it, so 0 must be told from none."""
    return {"is_offset_given": True} if kind == Kind.VIDEO and given.get("offset", "") != "" else {}


class SourceSerializer(RowSerializer):
    lesson = AllowedField(Lesson, To.CHANGE)
    name = serializers.SerializerMethodField()
    file = serializers.FileField(source="content", write_only=True, allow_empty_file=True)
    # In a multipart request, a plain boolean that is left out would read as false.
    is_teachers = serializers.BooleanField(default=True)
    # Write-only, since a heading or an event can hold a name.
    columns = serializers.DictField(
        child=serializers.CharField(allow_blank=True),
        write_only=True,
        required=False,
        help_text="Each role's heading.",
    )
    visit_events = serializers.ListField(
        child=serializers.CharField(allow_blank=True), write_only=True, required=False, allow_null=True
    )
    question = serializers.CharField(
        source="findings.question", read_only=True, default="", help_text="The field that its job needs."
    )
    uncounted = serializers.SerializerMethodField(
        help_text="What is stored of it but counts nowhere, and why."
    )
    set_once = ["lesson", "kind"]

    class Meta:
        model = Source
        fields = [
            "id",
            "lesson",
            "name",
            "file",
            *ANSWER_FIELDS,
            "uploaded_at",
            "columns",
            "visit_events",
            "question",
            "dropped",
            "uncounted",
            "is_tapped",
            "is_purge_due",
        ]

    def get_name(self, source: Source) -> str:
        return self.context["audience"](source.lesson).file_name(source)

    def get_uncounted(self, source: Source) -> list[str]:
        return uncounted_in(source)

    def to_representation(self, instance: Source) -> dict[str, Any]:
        lesson_key = self.context["audience"](instance.lesson).label(instance.lesson_key, instance)
        return {**super().to_representation(instance), "lesson_key": lesson_key}


class SourceViewSet(EditableViewSet, DeletionMixin):
    """A lesson's files. One request carries up to 64 MB; larger files go through the resumable upload."""

    serializer_class = SourceSerializer
    filters = ["lesson"]

    def get_queryset(self) -> QuerySet[Source]:
        return super().get_queryset().select_related("lesson")

    def save(self, row: Source, extras: dict[str, Any]) -> None:
        if row.pk is None:
            row.name, row.uploaded_by = extras["content"].name, self.user
            row.findings = findings_at_upload(row.kind, self.request.data)
            add_source(row, content=extras["content"])
        elif extras:
            raise serializers.ValidationError({"file": "This cannot be changed."})
        else:
            change_source(row)


class FigureSerializer(RowSerializer):
    suggested = serializers.SerializerMethodField(help_text="A person, for you to confirm.")

    class Meta:
        model = Figure
        fields = ["basis", "confidence", "seconds_seen", "spells", "pictures", "doubts", "suggested", "hint"]

    def get_suggested(self, figure: Figure) -> int | None:
        return (
            figure.suggested_id
            and consenting(on_video=True).filter(pk=figure.suggested_id).values_list("pk", flat=True).first()
        )


class FoundPersonSerializer(RowSerializer):
    label = serializers.SerializerMethodField()  # type: ignore[assignment]
    person = AllowedField(Person, allow_null=True, required=False)
    figure = FigureSerializer(read_only=True, allow_null=True, help_text="For someone found in a video.")

    class Meta:
        model = FoundPerson
        fields = ["id", "source", "label", "person", "is_left_out", "figure"]
        read_only_fields = ["source"]

    def get_label(self, found: FoundPerson) -> str:
        if found.source.is_video:
            return found.label
        audience = self.context["audience"](found.source.lesson)
        return audience.label(found.label, found.source, otherwise=f"#{found.pk}")


class FoundPersonViewSet(RowViewSet, mixins.UpdateModelMixin, mixins.DestroyModelMixin):
    """Whom a file tells apart. Name a log's label by setting `person`. A video takes corrections.

    Once its review is closed, deleting a row takes that name and path out of the video.
    """

    serializer_class = FoundPersonSerializer
    filters = ["source"]

    def get_queryset(self) -> QuerySet[FoundPerson]:
        return (
            super()
            .get_queryset()
            .select_related("figure", "source__lesson")
            .defer("figure__packed_boxes", "figure__embedding")
        )

    def perform_update(self, serializer: Any) -> None:
        found, given = serializer.instance, serializer.validated_data
        if found.source.is_tapped:
            raise serializers.ValidationError("The observer named them. Change the taps instead.")
        if found.source.is_video:
            raise serializers.ValidationError(
                f"Post a correction to /api/videos/{found.source_id}/corrections/."
            )
        if given:
            name_labels(found.source, {found: (given.get("person"), given.get("is_left_out", False))})

    def perform_destroy(self, instance: FoundPerson) -> None:
        remove_name(instance)
