"""Decoding no more than is needed, and copying a picture without decoding it."""

import gc
import io
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reid.video.key_frames import sample_from_key_frames
from reid.video.playback import write_playback
from reid.video.reading import frames_at, probe, sample_frames, slot_of
from tests.reid.test_decoding import number_of, numbered

FRAMES, TICKS = 130, 30_000


def record(path, *, codec="libx264", tick=1000, first=0, **encoding):
    """Numbered frames, `tick` apart. Those with a number below 0 are trimmed off by an edit list."""
    with av.open(str(path), "w") as container:
        own = {"x265-params": "log-level=none:scenecut=0"} if codec == "libx265" else {"sc_threshold": "0"}
        stream = container.add_stream(
            codec, rate=30, width=128, height=48, options={"g": "30", **own, **encoding}
        )
        stream.codec_context.time_base = Fraction(1, TICKS)
        for number in range(first, FRAMES):
            frame = av.VideoFrame.from_ndarray(numbered(number % 256), "rgb24")
            frame.pts, frame.time_base = number * tick, Fraction(1, TICKS)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def copy_of(video):
    write_playback(video, copy := video.with_name("copy.mp4"), probe(video), lambda time: None)
    return copy


def assert_true_frames(video):
    whole = dict(sample_frames(video, 0, 9, 0.001))
    found = [each for span in ((0, 2), (2, 9)) for each in sample_from_key_frames(video, *span, 0.5)]
    times = [time for time, _ in found]
    assert all(np.array_equal(frame, whole[time]) for time, frame in found)
    assert (np.diff([slot_of(time, 0.5) for time in times]) > 0).all()
    assert len(times) >= 8 and np.diff(times).max() <= 1
    assert np.array_equal(list(frames_at(video, times)), [frame for _, frame in found])


@settings(max_examples=12, deadline=None)
@given(
    codec=st.sampled_from(["libx264", "libx265"]),
    group=st.sampled_from([1, 12, 29, 30, 31, 60, 250]),
    b_frames=st.sampled_from([0, 3]),
    tick=st.sampled_from([1000, 1001, 1200]),
    first=st.sampled_from([0, -8]),
)
def test_each_step_gets_the_frame_that_a_full_decode_gives(
    tmp_path_factory, codec, group, b_frames, tick, first
):
    video = tmp_path_factory.mktemp("groups") / "a.mp4"
    assert_true_frames(record(video, codec=codec, tick=tick, first=first, g=str(group), bf=str(b_frames)))


@pytest.mark.parametrize("option", ["intra-refresh=1", "open-gop=1"])
def test_key_frames_that_do_not_stand_alone_lose_nothing(tmp_path, option):
    video = record(tmp_path / "a.mp4", **{"x264-params": option})
    found = list(sample_from_key_frames(video, 0, 9, 0.5))
    assert [number_of(frame) for _, frame in found] == list(range(0, FRAMES, 15))


def test_samples_follow_key_frames_that_are_off_the_whole_second(tmp_path):
    video = record(tmp_path / "a.mp4", first=-8, bf="0")
    assert [number_of(frame) for _, frame in sample_from_key_frames(video, 1, 3, 0.5)] == [37, 52, 67, 82]


@pytest.mark.parametrize(("group", "left_out"), [(30, [0.5, 2.5]), (60, [])])
def test_frames_between_two_like_ones_are_left_out_unless_those_are_far_apart(tmp_path, group, left_out):
    video = record(tmp_path / "a.mp4", g=str(group))
    found = dict(sample_from_key_frames(video, 0, 4, 0.5, has_moved=lambda later: number_of(later) == 60))
    assert list(found) == list(np.arange(0, 4, 0.5))
    assert [time for time, frame in found.items() if frame is None] == left_out


@pytest.mark.privacy
def test_h264_is_played_as_it_is_but_for_the_tags_inside_it(tmp_path):
    video = record(tmp_path / "a.mp4")
    copy = copy_of(video)
    ours, theirs = (dict(sample_frames(each, 0, 9, 0.001)) for each in (copy, video))
    assert ours.keys() == theirs.keys()
    assert np.array_equal(list(ours.values()), list(theirs.values()))
    # The encoder's note lies in a user data unit, as a camera's own do.
    assert b"videolan" in video.read_bytes()
    assert b"videolan" not in copy.read_bytes()


@pytest.mark.privacy
def test_what_was_trimmed_off_is_not_in_the_copy(tmp_path):
    content = io.BytesIO(copy_of(record(tmp_path / "a.mp4", first=-8)).read_bytes())
    with av.open(content, options={"ignore_editlist": "1"}) as container:
        numbers = [number_of(frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]
    assert numbers == list(range(FRAMES))


def test_frames_are_freed_without_the_garbage_collector(tmp_path):
    video = record(tmp_path / "a.mp4")
    gc.disable()
    try:
        found = sample_from_key_frames(video, 0, 4, 0.5, has_moved=lambda later: False)
        assert len(list(found)) == 8
        assert not any(type(each).__name__ == "_Group" for each in gc.get_objects())
    finally:
        gc.enable()
