from collections.abc import Callable
from functools import partial
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from classroom.access.audit import Action, note
from classroom.access.rules import To, manages_school
from classroom.api.base import AllowedField
from classroom.core.plans import NEW, Plan, by_heading, run_import
from classroom.imports.rosters.consent import plan_consent
from classroom.imports.rosters.enrolment import plan_roster
from classroom.models.school import SchoolClass


class ImportSerializer(serializers.Serializer):
    file = serializers.FileField()
    school_class = AllowedField(SchoolClass, To.CHANGE, required=False)
    day_first = serializers.BooleanField(allow_null=True, default=None)
    confirm = serializers.CharField(
        default="", help_text="The preview's `digest`. Without it, nothing changes."
    )


class RosterImportSerializer(ImportSerializer):
    day = serializers.DateField(required=False, help_text="When students join and leave. By default, today.")
    others_leave = serializers.BooleanField(default=False)
    answers = serializers.ListField(
        child=serializers.RegexField(rf"^\d+:(\d+|{NEW})$"),
        default=list,
        help_text="To the preview's `offers`: each a row, a colon, and a person's id or `new`. "
        "A row without an answer makes a new person.",
    )


class OfferSerializer(serializers.Serializer):
    row = serializers.IntegerField()
    name = serializers.CharField()
    class_name = serializers.CharField()
    candidates = serializers.DictField(child=serializers.CharField(), help_text="By the person's id.")
    answer = serializers.CharField()


class PlanSerializer(serializers.Serializer):
    changes = serializers.DictField(child=serializers.ListField(child=serializers.CharField()))
    notes = serializers.DictField(child=serializers.ListField(child=serializers.CharField()))
    offers = OfferSerializer(many=True, help_text="A roster's rows that could mean someone on the roll.")
    digest = serializers.CharField()
    is_applied = serializers.BooleanField()


class ImportViewSet(viewsets.ViewSet):
    """For admins. Post the file for a preview, and then again with `confirm`."""

    parser_classes = [MultiPartParser]

    def check_permissions(self, request: Any) -> None:
        if not manages_school(request.user):
            self.permission_denied(request)

    @extend_schema(request=RosterImportSerializer, responses=PlanSerializer)
    @action(detail=False, methods=["post"])
    def roster(self, request: Any) -> Response:
        return _run(request, RosterImportSerializer, plan_roster)

    @extend_schema(request=ImportSerializer, responses=PlanSerializer)
    @action(detail=False, methods=["post"])
    def consent(self, request: Any) -> Response:
        return _run(request, ImportSerializer, partial(plan_consent, by=request.user))


def _run(request: Any, asking: type[ImportSerializer], make_plan: Callable[..., Plan]) -> Response:
    asked = asking(data=request.data, context={"request": request})
    asked.is_valid(raise_exception=True)
    digest = asked.validated_data.pop("confirm")
    return answer_with_plan(request, partial(make_plan, **asked.validated_data), digest)


def answer_with_plan(request: Any, make_plan: Callable[[], Plan], digest: str) -> Response:
    plan, is_applied = run_import(make_plan, digest)
    note(request, Action.CHANGED if is_applied else Action.VIEWED)
    lines = {"changes": by_heading(plan.changes), "notes": by_heading(plan.notes), "offers": plan.offers}
    answer = PlanSerializer({**lines, "digest": plan.digest, "is_applied": is_applied})
    return Response(answer.data, status=409 if digest and not is_applied else 200)
