"""The folders of models and of training under way. What no row claims is deleted.

Without a bucket, a model's working folder is its place in storage. With one, a host keeps copies.
"""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db.models import F, Q

from classroom.core.storage import area, copy_out, is_remote
from classroom.models.research import Embedder, EmbedderInUse, Experiment


def working_folder(key: str) -> Path:
    return settings.MODELS / key


def publish(key: str) -> None:
    """Put the finished model in a working folder where every host can get it."""
    if is_remote():
        for path in working_folder(key).iterdir():
            with path.open("rb") as content:
                area("models").save(f"{key}/{path.name}", File(content))


def fetch(embedder: Embedder) -> Path:
    """The model's folder on this host."""
    if not is_remote():
        return working_folder(embedder.key)
    folder = settings.MODEL_COPIES / embedder.key
    for name in area("models").names(embedder.key):
        if not (copy := settings.MODEL_COPIES / name).exists():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder) as draft:
                copy_out(area("models").seekable(name), Path(draft, copy.name))
                Path(draft, copy.name).replace(copy)
    return folder


def discard_unused_folders() -> None:
    if is_remote():
        names, claimed = list(area("models").names()), claimed_keys()
        for name in names:
            if name.partition("/")[0] not in claimed:
                area("models").delete(name)
    discard_unused_on_this_host()


def discard_unused_on_this_host() -> None:
    # Listed first: a folder that appears after the rows were read must not look unclaimed.
    if folders := [*settings.MODELS.glob("*"), *settings.MODEL_COPIES.glob("*")]:
        claimed = claimed_keys()
        for folder in folders:
            if folder.name not in claimed:
                shutil.rmtree(folder, ignore_errors=True)


def claimed_keys() -> set[str]:
    # In this order, since training ends by handing its key from the one to the other.
    in_training = set(Experiment.objects.filter(result__isnull=True).values_list("key", flat=True))
    return in_training | set(Embedder.objects.filter(retired_at=None).values_list("key", flat=True))


def embedder_folder(classes: Iterable[Any]) -> Path | None:
    """The earliest study's choice, then the site's. None is the model that the settings name."""
    choices = EmbedderInUse.objects.filter(Q(study__classes__in=classes) | Q(study=None))
    choice = (
        choices.filter(embedder__in=Embedder.objects.usable())
        .order_by(F("study").asc(nulls_last=True))
        .first()
    )
    return fetch(choice.embedder) if choice else None
