"""Rows that sort by their name. SQLite and PostgreSQL collate text differently, but bytes alike."""

from typing import Any, TypeVar

from django.db import models

from analytics.names import name_order

M = TypeVar("M", bound=models.Model)


class NameOrderField(models.BinaryField):
    def pre_save(self, model_instance: Any, add: bool) -> bytes:
        return name_order(model_instance.name)


class NamedQuerySet(models.QuerySet[M]):
    def update(self, **values: Any) -> int:
        if "name" in values:
            values["name_order"] = name_order(values["name"])
        return super().update(**values)
