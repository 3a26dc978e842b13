import itertools
import os
import signal
import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest

from reid.errors import VideoError
from reid.video.playback import write_playback
from reid.video.reading import frame_at, probe, sample_frames, segments

SAMPLES = [
    *["chrome57.webm", "classroom.gif", "dolbyVision-hdr.MOV", "firefox53.webm", "sample_edit_list.mp4"],
    *["h265_with_metadata_track.mp4", "video_0.mov", "video_90.mov", "video_180.mov"],
]


def record(path, times, *, rotation=0, sound_from=None, tags=()):
    """Grey, with a white top left corner as stored. The sound is a second's silence, then a tone."""
    picture = np.full((48, 64, 3), 60, np.uint8)
    picture[:16, :16] = 255
    with av.open(str(path), "w", options={"movflags": "use_metadata_tags"}) as container:
        container.metadata.update(tags)
        sound = container.add_stream("aac", rate=48_000, layout="mono") if sound_from is not None else None
        stream = container.add_stream("libx264", rate=30, width=64, height=48)
        stream.codec_context.time_base = Fraction(1, 30_000)
        stream.set_display_rotation(rotation)
        for time in times:
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts, frame.time_base = round(time * 30_000), Fraction(1, 30_000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if sound:
            tone = np.sin(np.arange(96_000, dtype=np.float32) / 10) * (np.arange(96_000) >= 48_000)
            frame = av.AudioFrame.from_ndarray(tone[None], "fltp", "mono")
            frame.sample_rate, frame.pts = 48_000, round(sound_from * 48_000)
            container.mux([*sound.encode(frame), *sound.encode()])
    return path


def copy_of(video, folder):
    write_playback(video, folder / "copy.mp4", probe(video), lambda time: None)
    return folder / "copy.mp4"


def times_of(video, step=0.001):
    return [time for time, _ in sample_frames(video, 0, probe(video).duration + 1, step)]


def test_a_changing_frame_rate_keeps_its_clock_in_the_playback_copy_too(tmp_path):
    times = [*np.arange(0, 2, 1 / 30), *np.arange(2, 4, 1 / 10)]
    video = record(tmp_path / "varying.mp4", times)
    assert times_of(video) == pytest.approx(times, abs=1e-4)
    assert times_of(copy_of(video, tmp_path)) == pytest.approx(times, abs=1e-4)


def test_the_end_of_45_minutes_at_29_97_hz_is_true_to_its_timestamp(tmp_path):
    times = np.array([*range(0, 80_900, 30), *range(80_900, 80_920)]) * 1001 / 30_000
    video = record(tmp_path / "long.mp4", times)
    for each in (video, copy_of(video, tmp_path)):
        assert [time for time, _ in sample_frames(each, 2699.3, 2701, 0.001)] == pytest.approx(
            times[-20:], abs=1e-4
        )


@pytest.mark.parametrize(
    ("rotation", "corner"), [(0, (0, 0)), (90, (-1, 0)), (180, (-1, -1)), (-90, (0, -1))]
)
def test_a_rotated_clip_is_upright(tmp_path, rotation, corner):
    video = record(tmp_path / "turned.mp4", [0, 0.5, 1], rotation=rotation)
    for each in (video, copy_of(video, tmp_path)):
        picture = frame_at(each, 0.5)
        assert picture.shape[:2] == ((64, 48) if rotation % 180 else (48, 64))
        assert picture[corner].min() > 240


@pytest.mark.privacy
def test_the_playback_copy_has_no_location_and_its_sound_is_in_step(tmp_path):
    place = "+55.6761+012.5683/"
    tags = {"location": place, "com.apple.quicktime.location.ISO6709": place}
    video = record(tmp_path / "phone.mov", np.arange(0, 4, 0.1), sound_from=0.5, tags=tags)
    copy = copy_of(video, tmp_path).read_bytes()
    assert b"55.6761" in video.read_bytes()
    assert not any(mark in copy for mark in (b"55.6761", b"location", b"loci", b"\xa9xyz"))
    assert copy.index(b"moov") < copy.index(b"mdat")
    with av.open(str(tmp_path / "copy.mp4")) as container:
        loud = next(frame.time for frame in container.decode(audio=0) if frame.to_ndarray().max() > 0.3)
    assert loud == pytest.approx(1.5, abs=0.08)


@pytest.mark.parametrize("name", SAMPLES)
def test_real_recordings_read_the_same_in_stretches_and_as_a_copy(shared_data, tmp_path, name):
    video = shared_data / "video" / name
    info = probe(video)
    whole = times_of(video, 0.5)
    middle = float(round(info.duration / 2))
    assert whole == [
        time
        for span in ((0, middle), (middle, info.duration))
        for time, _ in sample_frames(video, *span, 0.5)
    ]
    assert frame_at(video, info.duration).shape == (info.height, info.width, 3)
    copy = probe(copy_of(video, tmp_path))
    assert copy.duration == pytest.approx(info.duration, abs=0.15)
    assert copy.width / copy.height == pytest.approx(info.width / info.height, abs=0.01)


@pytest.mark.parametrize("duration", [0.2, 30, 30.01, 2700.3])
def test_stretches_cover_a_video_once(duration):
    spans = segments(duration)
    assert (spans[0][0], spans[-1][1]) == (0, duration)
    assert all(one[1] == other[0] for one, other in itertools.pairwise(spans))
    assert all(0 < end - start <= (30 if duration < 600 else 120) for start, end in spans)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_a_cut_off_file_is_called_so(tmp_path, suffix):
    video = record(tmp_path / f"whole.{suffix}", np.arange(0, 20, 1 / 30))
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 2 // 3])
    with pytest.raises(VideoError, match="is cut off"):
        probe(video)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "is empty"), (b"Notes\n", "text file"), (b"ffconcat version 1.0\nfile a.mp4\n", "text file")],
)
def test_what_is_no_video_is_called_so(tmp_path, content, cause):
    record(tmp_path / "a.mp4", [0, 1])
    (tmp_path / "lesson.mp4").write_bytes(content)
    with pytest.raises(VideoError, match=f"lesson.mp4.* {cause}"):
        probe(tmp_path / "lesson.mp4")


def test_a_video_past_four_hours_is_refused(tmp_path):
    with pytest.raises(VideoError, match="limit of 4 hours"):
        probe(record(tmp_path / "day.mp4", np.arange(0, 15_000, 100)))


def test_a_hang_in_ffmpeg_ends_a_worker_and_slow_work_between_frames_does_not(tmp_path):
    os.mkfifo(tmp_path / "pipe.mp4")
    record(tmp_path / "whole.mp4", [0, 0.5, 1])
    worker = """
import time
from reid.video import reading, stalls
stalls.end_process_after(3)
for _ in reading.sample_frames("whole.mp4", 0, 1, 1):
    time.sleep(4)
print("read", flush=True)
reading.frame_at("pipe.mp4", 0)
"""
    ended = subprocess.run([sys.executable, "-c", worker], cwd=tmp_path, capture_output=True, timeout=120)
    assert (ended.returncode, ended.stdout) == (-signal.SIGALRM, b"read\n")
