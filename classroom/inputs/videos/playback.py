"""The job that makes a video's playback copy."""

from classroom.core.storage import local_path
from classroom.jobs.attempt import Attempt
from classroom.jobs.files import store_draft
from classroom.models.jobs import Step
from classroom.models.videos import Video
from classroom.pipeline import Work
from reid.video.playback import write_playback
from reid.video.reading import VideoInfo


def lacks_playback(video: Video) -> bool:
    source = video.source
    is_locked = source.locked_until and not video.is_closed
    may_be_played = source.file and not (source.original_must_go or is_locked)
    return bool(may_be_played and not video.playback and not source.jobs.unfinished(Work.MAKE_PLAYBACK))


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
