"""The folders of models and of experiments under way. What no row claims is deleted."""

import shutil
from pathlib import Path

from django.conf import settings

from classroom.jobs.models import State
from classroom.research.models import Embedder, Experiment


def crops_folder(key: str, attempt: int) -> Path:
    return settings.MODELS / f"{key}.crops-{attempt}"


def discard_unused_folders() -> None:
    # Listed first: a folder that appears after the rows were read must not look unclaimed.
    folders = list(settings.MODELS.iterdir())
    unfinished = Experiment.objects.filter(result__isnull=True)
    claimed = {
        *unfinished.values_list("key", flat=True),
        *Embedder.objects.filter(retired_at=None).values_list("key", flat=True),
        *(
            crops_folder(*row).name
            for row in unfinished.filter(job__state=State.RUNNING).values_list("key", "job__attempt")
        ),
    }
    for folder in folders:
        if folder.name not in claimed:
            shutil.rmtree(folder, ignore_errors=True)
