"""Carries names across the join where a camera has split one recording into several files."""

from dataclasses import replace

from django.db.models import QuerySet

from classroom.inputs.videos.camera import stored_views
from classroom.inputs.videos.keys import Key, key_of
from classroom.models.videos import Figure, Video
from reid.geometry.views import view_near
from reid.identity.marks import Mark

LONGEST_JOIN_SECONDS = 2
LAST_SEEN_SECONDS = 1.1


def videos_around(video: Video) -> QuerySet[Video]:
    return Video.objects.filter(source__lesson=video.source.lesson).exclude(pk=video.pk).defer("backdrop")


def carried_marks(video: Video) -> list[Mark]:
    video.refresh_from_db(fields=["carried_marks"])
    marks = [Mark(time, tuple(box), key) for time, box, key in video.carried_marks]
    for previous in videos_around(video):
        marks += marks_at_join(previous, video, Figure.objects.filter(found_person__source=previous.pk))
    return marks


def marks_at_join(previous: Video, video: Video, figures: QuerySet[Figure]) -> list[Mark]:
    """Whoever was somewhere in the last frames of the previous file is there in the first of this one."""
    gap = video.source.offset - previous.source.offset - previous.duration
    if abs(gap) > LONGEST_JOIN_SECONDS or previous.source.offset >= video.source.offset:
        return []
    before, after = stored_views(previous), stored_views(video)
    if not (before and after):
        return []
    if before[view_near(before, previous.duration)].landmarks.shift_of(after[0].landmarks).is_moved:
        return []
    return [
        replace(boxes.mark(-1, key), time=0.0)
        for figure in figures.select_related("found_person")
        if (key := _key(figure))
        and (boxes := figure.boxes).times[-1] >= previous.duration - LAST_SEEN_SECONDS
    ]


def _key(figure: Figure) -> str:
    if person := figure.found_person.person_id:
        return key_of(person)
    # In another seat by now, they must not be taken for its owner.
    return f"{Key.WITHHELD}:{figure.pk}" if figure.basis == Figure.Basis.NO_CONSENT else figure.key
