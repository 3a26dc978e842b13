"""The quick job that checks a video, so that a bad one fails without waiting for the video queue."""

from dataclasses import asdict

from classroom.core.storage import seekable
from classroom.jobs.attempt import Attempt
from classroom.models.sources import Source
from classroom.models.videos import Video
from reid.video.reading import probe


def read_video(attempt: Attempt, source: Source) -> None:
    info = probe(seekable(source.file), name=source.name)
    with attempt.finish():
        source.refresh_from_db()
        if not source.offset:
            # Cameras split a long recording into files, so a further video follows the earlier ones.
            earlier = Video.objects.filter(source__lesson=source.lesson).values_list(
                "source__offset", "duration"
            )
            source.offset = max((offset + duration for offset, duration in earlier), default=0)
        source.first_time, source.last_time = 0, info.duration
        source.save()
        Video.objects.create(
            source=source,
            duration=info.duration,
            width=info.width,
            height=info.height,
            made_with={"decoding": asdict(info.decoding)},
        )
