"""The replay's videos: the copy of each that a user may play, and where one person is in it."""

from typing import Any

from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext as _

from classroom.access.audience import Audience
from classroom.access.rules import To, allowed
from classroom.models.lessons import Lesson
from classroom.models.sources import FoundPerson
from classroom.models.videos import Figure, MaskedCopy, Video
from frontend.replay.data import Data, steps


def videos(audience: Audience) -> list[Data]:
    # The access rules for video take longer to build than all the paths do to pack.
    if not Video.objects.filter(source__lesson=audience.lesson).exists():
        return []
    addresses = playable_videos(audience.user, audience.lesson)
    watched = allowed(audience.user, Video, To.WATCH).filter(source__lesson=audience.lesson)
    originals = allowed(audience.user, Video, To.WATCH_ORIGINAL).filter(source__lesson=audience.lesson)
    own = set(originals.values_list("pk", flat=True))
    return [
        {
            "id": video.pk,
            "start": video.source.offset,
            "end": video.source.offset + video.duration,
            "width": video.width,
            "height": video.height,
            "address": addresses.get(video.pk),
            "caption": _caption(video, is_playable=video.pk in addresses, is_own=video.pk in own),
        }
        for video in watched.select_related("source").defer("backdrop").order_by("source__offset", "pk")
    ]


def _caption(video: Video, *, is_playable: bool, is_own: bool) -> str:
    if is_own and video.playback:
        return _("The original video. Only the lesson's teachers and its uploader can see it.")
    if is_playable:
        return _("The masked copy. It is silent, and blurred except for people who have consented.")
    if is_own:
        return _("This video is still being prepared. Come back in a few minutes.")
    if not video.is_closed:
        return _("You can watch a masked copy of this video once its names have been reviewed.")
    return _("There is no copy of this video just now: it is being made, or its time has run out.")


def outlines(audience: Audience, student: int) -> dict[int, Data]:
    """A student's boxes by video, in hundredths. Nobody is pointed out in a copy that hides them."""
    present = audience.lesson.placements.filter(is_absent=False, student__among=audience.students)
    originals = allowed(audience.user, Video, To.WATCH_ORIGINAL).exclude(playback="")
    copies = allowed(audience.user, MaskedCopy).filter(shown=student)
    found = FoundPerson.objects.named().filter(
        Q(source__in=originals.values("pk")) | Q(source__in=copies.values("video")),
        source__lesson=audience.lesson,
        person__in=present.filter(student=student).values("student"),
    )
    figures = Figure.objects.filter(found_person__in=found).select_related("found_person")
    return {figure.found_person.source_id: _outline(figure) for figure in figures}


def _outline(figure: Figure) -> Data:
    seen = figure.boxes
    left, top, width, height = seen.boxes.round().T
    return steps({"times": seen.times, "x": left, "y": top, "width": width, "height": height}, scale=100)


def playable_videos(user: Any, lesson: Lesson) -> dict[int, str]:
    """The address of the best copy that this user may play, by source."""
    masked = allowed(user, MaskedCopy).filter(video__source__lesson=lesson).values_list("video", flat=True)
    originals = allowed(user, Video, To.WATCH_ORIGINAL).filter(source__lesson=lesson).exclude(playback="")
    addresses = {pk: reverse("api:video-masked", args=[pk]) for pk in masked}
    addresses |= {
        pk: reverse("api:video-playback", args=[pk]) for pk in originals.values_list("pk", flat=True)
    }
    return dict(sorted(addresses.items()))
