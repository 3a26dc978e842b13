"""The quick job that checks a video, so that a bad one fails without waiting for the video queue."""

from dataclasses import asdict

from classroom.core.storage import seekable
from classroom.jobs.attempt import Attempt
from classroom.models.sources import Source
from classroom.models.videos import Video
from reid.video.reading import probe
from reid.video.synchronising import Recording


def read_video(attempt: Attempt, source: Source) -> None:
    info = probe(seekable(source.file), name=source.name)
    is_given = source.offset or source.findings.get("is_offset_given")
    at_once = None if is_given else _offset_if_filmed_at_once(source, info.duration)
    with attempt.finish():
        source.refresh_from_db()
        if not (source.offset or is_given):
            # Cameras split a long recording into files, so any other video follows the earlier ones.
            earlier = Video.objects.filter(source__lesson=source.lesson).values_list(
                "source__offset", "duration"
            )
            end = max((offset + duration for offset, duration in earlier), default=0)
            source.offset = end if at_once is None else at_once
        source.first_time, source.last_time = 0, info.duration
        source.save()
        Video.objects.create(
            source=source,
            duration=info.duration,
            width=info.width,
            height=info.height,
            made_with={"decoding": asdict(info.decoding)},
        )


def _offset_if_filmed_at_once(source: Source, duration: float) -> float | None:
    others = Video.objects.filter(source__lesson=source.lesson, source__file__gt="").defer("backdrop")
    own = None
    for other in others:
        own = own or Recording.of(seekable(source.file), duration, name=source.name)
        theirs = Recording.of(seekable(other.source.file), other.duration, name=source.name)
        if (later := own.seconds_after(theirs)) is not None:
            return other.source.offset + later
    return None
