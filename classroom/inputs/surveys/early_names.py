"""Names that are given on one frame while the video is scanned. The names page then shows them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import astuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from classroom.inputs.sources.nameable import check_nameable
from classroom.inputs.videos.keys import key_of
from classroom.jobs.queue import update_results
from classroom.models.accounts import User
from classroom.models.school import Person
from classroom.models.surveys import RoomSurvey
from classroom.models.videos import Correction, Video
from reid.identity.marks import Mark


def takes_early_names(video: Video) -> bool:
    is_open = video.first_look and not (video.is_closed or video.source.is_purge_due)
    return bool(is_open) and not RoomSurvey.objects.filter(video=video, is_confirmed=True).exists()


def early_names(video: Video) -> dict[int, str] | None:
    """Each box's key, by its number. None until the user has answered."""
    said = video.corrections.filter(action=Correction.Action.NAME_SEATS).first()
    if said is None:
        return None
    return {video.first_look["boxes"].index(box): key for _time, box, key, _is_denial in said.marks}


@transaction.atomic
def give_early_names(video: Video, students: Mapping[int, Person], *, by: User) -> None:
    """`students` is by the box's number. Confirming the seats replaces these."""
    video.refresh_from_db()
    if not takes_early_names(video):
        raise ValidationError(_("This video's names are given elsewhere by now."))
    check_nameable(video.source, students.values())
    if twice := [each for each, times in Counter(students.values()).items() if times > 1]:
        raise ValidationError(_("%s is in two seats.") % twice[0].name)
    time, boxes = video.first_look["time"], video.first_look["boxes"]
    marks = [astuple(Mark(time, boxes[number], key_of(each.pk))) for number, each in students.items()]
    video.corrections.filter(action=Correction.Action.NAME_SEATS).delete()
    Correction.objects.create(video=video, action=Correction.Action.NAME_SEATS, marks=marks, made_by=by)
    if video.tracks:
        update_results(video.source.lesson)
