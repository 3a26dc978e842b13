"""Which stored files the rows refer to."""

from collections.abc import Iterator

from django.apps.registry import Apps
from django.db.models import FileField


def referenced_files(apps: Apps) -> Iterator[tuple[str, str, int]]:
    """The name of each, with its row's model and id."""
    for model in apps.get_app_config("classroom").get_models():
        for field in model._meta.fields:
            if isinstance(field, FileField):
                rows = model._base_manager.exclude(**{field.name: ""}).order_by()
                yield from ((name, model.__name__, pk) for name, pk in rows.values_list(field.name, "pk"))


def model_keys(apps: Apps) -> list[str]:
    """The folders of the trained and added models that are in service."""
    if "embedder" not in apps.all_models["classroom"]:
        return []
    in_service = apps.get_model("classroom", "Embedder")._base_manager.filter(retired_at=None)
    return list(in_service.values_list("key", flat=True))
