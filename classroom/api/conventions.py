"""How every part of the API describes its filters and words a refusal."""

from typing import Any

from django.core.exceptions import ValidationError as DjangoValidationError
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter
from rest_framework import exceptions, serializers, views
from rest_framework.response import Response

from classroom.core.writes import TooLarge


class FilterSchema(AutoSchema):
    def get_override_parameters(self) -> list[Any]:
        filters = getattr(self.view, "filters", []) if getattr(self.view, "action", "") == "list" else []
        return [OpenApiParameter(name, int, description=f"Only those of this {name}.") for name in filters]


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """A refusal from the app's own checks answers like one from a serializer."""
    if isinstance(error, DjangoValidationError):
        refusal = exceptions.ValidationError(serializers.as_serializer_error(error))
        if isinstance(error, TooLarge):
            refusal.status_code = 413
        error = refusal
    return views.exception_handler(error, context)
