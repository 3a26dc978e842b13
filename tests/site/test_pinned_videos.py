"""A stored video is always decoded as it was when its boxes were found."""

import io
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image

from classroom.core.storage import local_path
from classroom.models.research import FrameTimes
from classroom.models.videos import Video
from classroom.pipeline import Work
from classroom.research.labels import stored_frames
from reid.masking.masked_copy import Mask, write_masked
from reid.video.reading import frame_at
from tests.reid.test_decoding import disc, extent, joined, number_of
from tests.site.filming import add_video
from tests.site.school import run_jobs


def stored(school, path):
    source = school.add("video", path.read_bytes(), name=path.name, run=False, uploaded_by=school.teacher)
    run_jobs(work=Work.READ)
    return Video.objects.get(source=source)


def as_stored_by_0_2(video, **measured):
    Video.objects.filter(pk=video.pk).update(made_with={}, **measured)
    return Video.objects.get(pk=video.pk)


def still(client, video, time):
    return np.asarray(
        Image.open(io.BytesIO(client.get(f"/api/videos/{video.pk}/frame/?time={time}").content))
    )


def masked_frame(video, tmp_path, time):
    """From the original, with the whole picture shown."""
    mask = Mask((video.width, video.height), [])
    with local_path(video.source.file, tmp_path) as path, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Mask, "apply", lambda self, time, picture: picture)
        write_masked(path, tmp_path / "masked.mp4", video.duration, mask, lambda time: None)
    return frame_at(tmp_path / "masked.mp4", time)


def test_a_new_video_has_square_pixels_and_an_earlier_one_keeps_its_own(school, as_user, tmp_path):
    client = as_user(school.teacher)
    video = stored(school, disc(tmp_path / "hdv.mp4", (144, 108), Fraction(4, 3)))
    assert (video.width, video.height) == (192, 108)
    for picture in (still(client, video, 0), masked_frame(video, tmp_path, 0)):
        assert extent(picture) == pytest.approx((59, 59), abs=2)
    video = as_stored_by_0_2(video, width=144)
    for picture in (still(client, video, 0), masked_frame(video, tmp_path, 0)):
        assert extent(picture) == pytest.approx((45, 59), abs=2)


def test_a_new_video_is_spliced_and_an_earlier_one_keeps_its_clock(school, as_user, tmp_path):
    client = as_user(school.teacher)
    video = stored(school, joined(tmp_path / "joined.ts", "mpegts", [(20, 1), (100, 1)]))
    assert video.duration == 12
    assert number_of(still(client, video, 8)) == number_of(masked_frame(video, tmp_path, 8)) == 80
    video = as_stored_by_0_2(video, duration=10)
    assert number_of(still(client, video, 8)) == number_of(masked_frame(video, tmp_path, 8)) == 100


def test_later_label_files_are_fitted_to_the_same_pixels(school, tmp_path):
    video = stored(school, disc(tmp_path / "hdv.mp4", (144, 108), Fraction(4, 3)))
    FrameTimes.objects.create(source=video.source, packed=np.zeros(1).tobytes())
    frames = stored_frames(video.source)
    assert (frames.stored_size, frames.size) == ((144, 108), (192, 108))


def test_a_scan_keeps_the_decoding(school):
    made_with = Video.objects.get(pk=add_video(school).pk).made_with
    assert made_with.keys() >= {"decoding", "embedder"}
