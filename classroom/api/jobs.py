from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.response import Response

from classroom.access.audience import Audience
from classroom.api.base import RowSerializer, RowViewSet
from classroom.jobs import queue
from classroom.models.jobs import Job


class JobSerializer(RowSerializer):
    error = serializers.SerializerMethodField()

    class Meta:
        model = Job
        fields = [
            "id",
            "lesson",
            "source",
            "work",
            "state",
            "attempt",
            "step",
            "progress",
            "seconds_left",
            "error",
        ]

    def get_error(self, job: Job) -> str:
        """It may quote a file."""
        return Audience.of(self.context["user"], job.lesson).error(job) if job.error and job.lesson else ""


class JobViewSet(RowViewSet):
    """Background work. A lesson's results are complete when all its jobs are done."""

    serializer_class = JobSerializer
    filters = ["lesson", "source"]

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Any, pk: str) -> Response:
        queue.cancel(self.get_object())
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def retry(self, request: Any, pk: str) -> Response:
        """Queue a failed or cancelled job again. A video goes on from its last checkpoint."""
        queue.retry(self.get_object())
        return self.retrieve(request)
