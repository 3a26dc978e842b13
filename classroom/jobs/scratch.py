"""An attempt's working folder on its own host. It may last only while that attempt holds its job."""

import shutil
from pathlib import Path

from django.conf import settings

from classroom.models.jobs import Job, State


def attempt_tag(job_id: int, attempt: int) -> str:
    return f"{job_id}-{attempt}"


def running_tags() -> set[str]:
    return {attempt_tag(*row) for row in Job.objects.filter(state=State.RUNNING).values_list("pk", "attempt")}


def scratch_folder(tag: str) -> Path:
    return settings.DRAFTS / tag


def discard_stale_scratch() -> None:
    # Listed first: a folder that appears after the rows were read must not look stale.
    if entries := list(settings.DRAFTS.iterdir()):
        running = running_tags()
        for entry in entries:
            if entry.is_file():  # Version 0.1.0 kept a draft video as a file.
                entry.unlink(missing_ok=True)
            elif entry.name not in running:
                shutil.rmtree(entry, ignore_errors=True)
