"""What a user does to a name review as a whole: close it, open it again, or take a name out afterwards."""

from dataclasses import astuple

import numpy as np
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from classroom.access.rules import To, may
from classroom.inputs.sources.deadlines import deadlines
from classroom.inputs.sources.purging import purge, purge_regardless
from classroom.inputs.videos.closing import shows_someone_without_consent
from classroom.jobs import files
from classroom.jobs.queue import enqueue
from classroom.models.accounts import User
from classroom.models.sources import FoundPerson, Source
from classroom.models.videos import Correction, Figure, Video
from classroom.pipeline import Work


@transaction.atomic
def ask_to_close(video: Video) -> None:
    video.check_review_is_open()
    if not video.tracks:
        raise ValidationError(_("The video is still being looked through."))
    purge_regardless([video.source], originals_must_go=shows_someone_without_consent(video))


def can_reopen(video: Video, user: User) -> bool:
    is_in_time = timezone.now() < deadlines(video.source).embeddings
    return video.is_closed and is_in_time and may(user, video, To.WATCH_ORIGINAL)


@transaction.atomic
def reopen_review(video: Video, *, by: User) -> None:
    """The video is scanned again, and the names that were confirmed are given again."""
    if not can_reopen(video, by):
        raise ValidationError(
            _("Only a closed review can be opened again, and only while its original is kept.")
        )
    marks = [
        astuple(boxes.mark(row, figure.key))
        for figure in Figure.objects.filter(found_person__source=video.pk, basis=Figure.Basis.CONFIRMED)
        for boxes in [figure.boxes]
        for row in np.flatnonzero(boxes.is_marked).tolist()
    ]
    if marks:
        Correction.objects.create(video=video, action=Correction.Action.CONFIRM, marks=marks, made_by=by)
    video.source.jobs.filter(work=Work.MASK).delete()
    video.masked_copies.all().delete()
    files.delete_unused(video.pk)
    Video.objects.filter(pk=video.pk).update(is_closed=False)
    Source.objects.filter(pk=video.pk).update(purged_at=None)
    enqueue(Work.FIND_PEOPLE, lesson=video.source.lesson, source=video.source)


@transaction.atomic
def remove_name(found: FoundPerson) -> None:
    if not (found.source.is_video and found.source.video.is_closed):
        raise ValidationError(_("Only a name in a closed review is taken out this way."))
    found.delete()
    purge([found.source])
