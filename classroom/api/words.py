"""For the view set and the serializer of a row that holds typed words."""

import copy
from functools import cached_property
from typing import Any

from django.db import transaction
from rest_framework import serializers

from classroom.access.words import WORDS_FIELDS, Reader, lesson_of, typed
from classroom.api.base import EditableViewSet, RowSerializer
from classroom.school.words import CONFIRMATION, keep_author, warning_about


class WordedSerializer(RowSerializer):
    def get_fields(self) -> dict[str, Any]:
        confirmation = serializers.BooleanField(
            write_only=True,
            required=False,
            help_text="Save words that seem to name someone without consent. Without it they are refused.",
        )
        return {**super().get_fields(), CONFIRMATION: confirmation}

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.context["user"])

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return {
            **super().to_representation(instance),
            WORDS_FIELDS[type(instance)]: self.reader.words(instance),
        }


class WordedViewSet(EditableViewSet):
    @transaction.atomic
    def perform_update(self, serializer: Any) -> None:
        given = serializer.validated_data
        row: Any = copy.copy(serializer.instance) or self.row_model()()
        field, is_confirmed = WORDS_FIELDS[type(row)], given.pop(CONFIRMATION, False)
        # A script that sends back what it was given must not replace the words with their stand-in.
        if row.pk and given.get(field) == Reader(self.user).words(row):
            del given[field]
        for name in given.keys() & {field, "lesson", "school_class"}:
            setattr(row, name, given[name])
        is_checked = field in given and not is_confirmed
        if is_checked and (warning := warning_about(typed(row), lesson_of(row), by=self.user)):
            raise serializers.ValidationError({CONFIRMATION: [warning]})
        super().perform_update(serializer)
        if field in given:
            keep_author(serializer.instance, by=self.user)

    perform_create = perform_update
