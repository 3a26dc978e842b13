"""The job that makes a video's playback copy."""

import time
import uuid

from django.conf import settings

from classroom.jobs.attempt import Attempt
from classroom.jobs.models import Step
from classroom.storage import MovableFile, local_path
from classroom.videos.files import store
from classroom.videos.models import Video
from reid.playback import write_playback
from reid.video import VideoInfo

ABANDONED_SECONDS = 600


def discard_drafts() -> None:
    """Those that a killed worker left behind."""
    for draft in settings.DRAFTS.iterdir():
        if time.time() - draft.stat().st_mtime > ABANDONED_SECONDS:
            draft.unlink()


def make_playback(attempt: Attempt, video: Video) -> None:
    attempt.begin(Step.COPYING, 0)
    draft = settings.DRAFTS / f"{uuid.uuid4()}.mp4"
    try:
        with local_path(video.source.file) as path:
            info = VideoInfo(video.duration, video.width, video.height)
            write_playback(
                path, draft, info, lambda done: attempt.report(done / video.duration), name=video.source.name
            )
        with attempt.finish(), draft.open("rb") as content:
            video.playback = store(video, "playback.mp4", MovableFile(content, str(draft)))
            video.save(update_fields=["playback"])
    finally:
        draft.unlink(missing_ok=True)
