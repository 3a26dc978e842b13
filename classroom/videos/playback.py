"""The job that makes a video's playback copy."""

from classroom.jobs.attempt import Attempt
from classroom.jobs.models import Step
from classroom.storage import local_path
from classroom.videos.files import store_draft
from classroom.videos.models import Video
from reid.video.playback import write_playback
from reid.video.reading import VideoInfo


def make_playback(attempt: Attempt, video: Video) -> None:
    attempt.begin(Step.COPYING, 0)
    info = VideoInfo(video.duration, video.width, video.height)
    draft = attempt.scratch / "playback.mp4"
    with local_path(video.source.file, attempt.scratch) as path:
        write_playback(
            path, draft, info, lambda done: attempt.report(done / video.duration), name=video.source.name
        )
    video.playback = store_draft(video, "playback.mp4", draft, tag=attempt.tag)
    with attempt.finish():
        video.save(update_fields=["playback"])
