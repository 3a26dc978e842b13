"""Deletes stored files along with their rows, even if the process dies between the two."""

from collections.abc import Iterable

from django.core.files.storage import default_storage
from django.db import models, transaction


class DoomedFile(models.Model):
    name = models.CharField(max_length=255)

    def __str__(self) -> str:
        return self.name


def delete_files_on_commit(names: Iterable[str | None]) -> None:
    if DoomedFile.objects.bulk_create(DoomedFile(name=name) for name in names if name):
        transaction.on_commit(delete_doomed_files, robust=True)


def delete_doomed_files() -> None:
    doomed = list(DoomedFile.objects.all())
    for file in doomed:
        default_storage.delete(file.name)
    if doomed:
        DoomedFile.objects.filter(pk__in=[file.pk for file in doomed]).delete()
