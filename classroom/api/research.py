from typing import Any

from django.db.models import QuerySet
from rest_framework import mixins, serializers

from classroom.access.rules import To
from classroom.api.base import AllowedField, RowSerializer, RowViewSet
from classroom.models.research import Embedder, Experiment
from classroom.models.school import Study
from classroom.models.sources import Source
from classroom.research import experiments
from classroom.research.options import checked_options


class ExperimentSerializer(RowSerializer):
    study = AllowedField(Study, To.EXPORT)
    sources = AllowedField(Source, many=True, help_text="Videos.")
    embedders = AllowedField(Embedder, many=True, required=False, help_text="To score, or one to start from.")
    state = serializers.CharField(source="job.state", read_only=True)
    progress = serializers.FloatField(source="job.progress", read_only=True)
    error = serializers.CharField(source="job.error", read_only=True)
    result = serializers.SerializerMethodField()

    class Meta:
        model = Experiment
        fields = [
            *["id", "study", "kind", "name", "sources", "embedders", "settings"],
            *["state", "progress", "error", "matching", "result"],
        ]

    def get_result(self, experiment: Experiment) -> dict[str, Any] | None:
        """Only for one experiment, and not in the list."""
        return (
            experiment.result if self.context["view"].action == "retrieve" and experiment.has_result else None
        )


class ExperimentViewSet(RowViewSet, mixins.CreateModelMixin, mixins.DestroyModelMixin):
    """Trains AGW or scores models on a study's labelled videos. For its researchers."""

    serializer_class = ExperimentSerializer
    filters = ["study"]

    def get_queryset(self) -> QuerySet[Experiment]:
        return (
            super()
            .get_queryset()
            .select_related("job")
            .prefetch_related("sources", "embedders")
            .defer("result")
        )

    def save(self, row: Experiment, extras: dict[str, Any]) -> None:
        row.user, row.settings = self.user, checked_options(row.kind, row.settings)
        experiments.start_experiment(
            row, sources=extras.get("sources", []), embedders=extras.get("embedders", [])
        )
        row.refresh_from_db()

    def perform_destroy(self, instance: Experiment) -> None:
        experiments.delete_experiment(instance)


class EmbedderSerializer(RowSerializer):
    class Meta:
        model = Embedder
        fields = ["id", "name", "study", "form", "can_scan", "can_train", "made_at", "retired_at"]


class EmbedderViewSet(RowViewSet):
    """Models that your studies trained, and those that were brought to the site."""

    serializer_class = EmbedderSerializer
