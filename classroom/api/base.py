"""View sets and fields that take their rows from the access rule."""

from contextlib import nullcontext
from functools import cache, partial
from typing import Any, ClassVar, cast

from django.db import models, transaction
from django.db.models import Model, QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.utils.translation import gettext_lazy as _
from rest_framework import exceptions, mixins, serializers, viewsets
from rest_framework.permissions import SAFE_METHODS
from rest_framework.response import Response

from classroom.access.audience import Audience
from classroom.access.rules import To, allowed, manages_school
from classroom.api.parsers import check_json
from classroom.core.versions import version_of
from classroom.core.writes import save_row
from classroom.models.accounts import User


class ChangedMeanwhile(exceptions.APIException):
    status_code = 412
    default_detail = _("This was changed elsewhere since you opened it. Nothing was saved. Load it again.")


class AllowedField(serializers.PrimaryKeyRelatedField):
    """A reference to a row that the user may use. Any other id reads as one that does not exist."""

    def __init__(self, model: type[Model], action: To = To.VIEW, **kwargs: Any) -> None:
        self.model, self.action = model, action
        super().__init__(queryset=model._default_manager.none(), **kwargs)

    @classmethod
    def many_init(cls, *args: Any, **kwargs: Any) -> serializers.ManyRelatedField:
        return serializers.ManyRelatedField(child_relation=cls(*args), **kwargs)

    def get_queryset(self) -> QuerySet[Any]:
        return allowed(self.context["request"].user, self.model, self.action)

    def to_internal_value(self, data: Any) -> Any:
        try:
            return super().to_internal_value(data)
        except OverflowError:  # SQLite's, where the id is itself a reference
            self.fail("does_not_exist", pk_value=data)


class JSONField(serializers.JSONField):
    """In a form it arrives as text, which the JSON parser has not checked."""

    def to_internal_value(self, data: Any) -> Any:
        try:
            value = super().to_internal_value(data)
        except RecursionError:
            self.fail("invalid")
        check_json(value)
        return value


class RowSerializer(serializers.ModelSerializer):
    """Fields in `set_once` cannot be changed after the row is made."""

    set_once: ClassVar[list[str]] = []
    serializer_field_mapping = {
        **serializers.ModelSerializer.serializer_field_mapping,
        models.JSONField: JSONField,
    }

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        for name in self.set_once:
            if self.instance and name in attrs and attrs[name] != getattr(self.instance, name):
                raise serializers.ValidationError({name: "This cannot be changed."})
        return attrs


class RowViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet):
    """Reads with VIEW and writes with CHANGE. Subclasses add the write mixins that they support."""

    filters: ClassVar[list[str]] = []
    only_admins_create = False
    _is_version_checked = False
    needs: To | None = None  # set by an action that has a rule of its own
    http_method_names = ["get", "post", "patch", "delete", "head"]
    lookup_value_regex = "[0-9]{1,18}"

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def get_queryset(self) -> QuerySet[Any]:
        model = self.row_model()
        usual = To.VIEW if self.request.method in SAFE_METHODS else To.CHANGE
        rows = allowed(self.request.user, model, self.needs or usual)
        for name in self.filters:
            if name in self.request.query_params:
                number = serializers.IntegerField(min_value=0, max_value=10**18)
                rows = rows.filter(**{name: number.run_validation(self.request.query_params[name])})
        return rows

    def get_serializer_context(self) -> dict[str, Any]:
        audience = cache(partial(Audience.of, self.request.user))
        return {**super().get_serializer_context(), "user": self.request.user, "audience": audience}

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        # A change saves the whole row, so nobody else may change it between its reading and its saving.
        is_change = request.method == "PATCH" or "If-Match" in request.headers
        with transaction.atomic() if is_change else nullcontext():
            return super().dispatch(request, *args, **kwargs)

    def get_object(self) -> Any:
        row, expected = super().get_object(), self.request.headers.get("If-Match", "*")
        # Compression marks a tag as weak, though it still stands for the same row.
        if self.request.method not in SAFE_METHODS and expected != "*" and not self._is_version_checked:
            self._is_version_checked = True
            if f'"{self.version_of(row)}"' not in expected:
                raise ChangedMeanwhile
        return row

    def retrieve(self, request: Any, *args: Any, **kwargs: Any) -> Response:
        data = self.get_serializer(row := self.get_object()).data
        return Response(data, headers={"ETag": f'"{self.version_of(row, data)}"'})

    def version_of(self, row: Any, data: Any = None) -> str:
        return version_of(data or self.get_serializer(row).data)

    def row_model(self) -> type[Model]:
        return type(self).serializer_class.Meta.model  # type: ignore[union-attr]

    def check_permissions(self, request: Any) -> None:
        super().check_permissions(request)
        if self.action == "create" and self.only_admins_create and not manages_school(request.user):
            self.permission_denied(request)

    def save(self, row: Any, extras: dict[str, Any]) -> None:
        """`extras` holds the values that are not columns of the row."""
        save_row(row)
        for name, related in extras.items():
            getattr(row, name).set(related)

    @transaction.atomic
    def perform_update(self, serializer: Any) -> None:
        row = serializer.instance or self.row_model()()
        columns = {field.name for field in row._meta.concrete_fields}
        extras = {}
        for name, value in serializer.validated_data.items():
            if name in columns:
                setattr(row, name, value)
            else:
                extras[name] = value
        self.save(row, extras)
        serializer.instance = row

    perform_create = perform_update


class EditableViewSet(RowViewSet, mixins.CreateModelMixin, mixins.UpdateModelMixin):
    pass


def picture(data: bytes | memoryview, content_type: str) -> HttpResponse:
    return HttpResponse(bytes(data), content_type=content_type)
