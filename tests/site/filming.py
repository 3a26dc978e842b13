"""Adds a video to the school's lesson as its scan would leave it, without running the models."""

import functools
import tempfile
from pathlib import Path

from classroom.inputs.videos.pictures import Crops
from classroom.inputs.videos.scanning import link_segments, with_files
from classroom.jobs.attempt import Attempt
from classroom.models.videos import Figure, Segment
from classroom.pipeline import Work
from reid.video.playback import write_video
from tests.reid.scenes import SEATS, SIZE, room_picture, scene, sits, stands, walks
from tests.site.school import picture, run_jobs

SECONDS = 60
# Near Ada, then near Dana, then at the board.
TEACHER = [
    *stands(0, 20, (2.7, 2)),
    *walks(20, 25, (2.7, 2), (5.3, 5)),
    *stands(25, 40, (5.3, 5)),
    *walks(40, 45, (5.3, 5), (4, 0.5)),
    *stands(45, SECONDS, (4, 0.5)),
]
CLASS = {"teacher": TEACHER, **{code: sits(0, SECONDS, seat) for code, seat in SEATS.items()}}


@functools.cache
def empty_room():
    with tempfile.TemporaryDirectory() as folder:
        frames = ((time, room_picture()) for time in range(0, SECONDS, 10))
        write_video(Path(folder, "room.mp4"), SIZE, frames)
        return Path(folder, "room.mp4").read_bytes()


def add_video(school, people=CLASS, *, by=None, content=None, **options):
    source = school.add(
        "video", content or empty_room(), name="lesson.mp4", run=False, uploaded_by=by or school.teacher
    )
    run_jobs(work=Work.READ)
    source.refresh_from_db()
    source.video.duration = source.last_time = SECONDS
    source.video.save()
    source.save()
    rescan(source.video, scene(people, **options)[0])
    return source.video


def rescan(video, detections):
    video.segments.all().delete()
    crops = Crops()
    crops.jpegs = [(0, picture(8, 8, "JPEG").read())] * len(detections.embeddings)
    with_files(Segment(video=video, start=0, end=video.duration), detections, crops, tag="").save()
    video.source.jobs.filter(work=Work.FIND_PEOPLE).update(state="queued")
    attempt = Attempt.claim(video.source.jobs.get(work=Work.FIND_PEOPLE).pk)
    link_segments(attempt, video)
    run_jobs(work=Work.FIND_VISITS)


def card_at(video, rows, time):
    """The figure that holds this person's box at that time."""
    left = dict(rows)[time][0]
    for figure in Figure.objects.filter(found_person__source=video.pk):
        boxes = figure.boxes
        if (abs(boxes.boxes[boxes.times == time, 0] - left) < 0.5).any():
            return figure
    return None
