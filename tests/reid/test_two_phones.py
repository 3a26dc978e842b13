import av
import numpy as np
import pytest

from reid.survey.tying import tie_by_walkers
from reid.video.synchronising import Recording

RATE = 16000


def chatter(seconds, seed):
    """Noise in bursts as long as syllables."""
    rng = np.random.default_rng(seed)
    lengths = rng.integers(RATE // 12, RATE // 3, seconds * 12)
    loudness = np.repeat(rng.random(len(lengths)) ** 3, lengths)[: seconds * RATE]
    return 0.3 * loudness * rng.normal(size=len(loudness))


def recording(path, sound=None, seconds=40, **tags):
    with av.open(path, "w", options={"movflags": "use_metadata_tags"}) as file:
        file.metadata.update(tags)
        picture = file.add_stream("mpeg4", rate=1, width=32, height=32)
        if sound is not None:
            track = file.add_stream("aac", rate=RATE, layout="mono")
            frame = av.AudioFrame.from_ndarray(sound.astype(np.float32)[None], "fltp", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            file.mux([*track.encode(frame), *track.encode()])
        file.mux([*picture.encode(av.VideoFrame(32, 32, "yuv420p")), *picture.encode()])
    return Recording.of(path, seconds, name=path.name)


@pytest.mark.parametrize("later", [0, 7.3, -12.5])
def test_the_offset_is_heard_through_an_echo_and_each_phones_own_neighbours(tmp_path, later):
    room, echo = (
        chatter(80, 0),
        np.exp(-np.arange(RATE // 4) / 600) * np.random.default_rng(1).normal(size=RATE // 4),
    )
    far = np.convolve(room, echo / np.linalg.norm(echo))[round((20 + later) * RATE) :][: 40 * RATE]
    first = recording(tmp_path / "a.mp4", room[20 * RATE : 60 * RATE] + 0.5 * chatter(40, 2))
    second = recording(tmp_path / "b.mp4", 0.4 * (far + 0.5 * chatter(40, 3)))
    assert second.seconds_after(first) == pytest.approx(later, abs=0.1)


def test_the_next_part_of_one_recording_is_not_at_the_same_time(tmp_path):
    room, stamp = chatter(80, 0), {"creation_time": "2026-03-09T09:00:00Z"}
    first = recording(tmp_path / "a.mp4", room[: 40 * RATE], **stamp)
    assert recording(tmp_path / "b.mp4", room[40 * RATE :], **stamp).seconds_after(first) is None
    assert recording(tmp_path / "c.mp4", creation_time="2026-03-09T09:00:39Z").seconds_after(first) is None


def test_without_sound_the_clocks_tell_and_androids_is_at_the_end(tmp_path):
    first = recording(tmp_path / "a.mp4", **{"com.apple.quicktime.creationdate": "2026-03-09T10:00:00+0100"})
    tags = {"creation_time": "2026-03-09T09:00:45Z", "com.android.version": "15"}
    assert recording(tmp_path / "b.mp4", **tags).seconds_after(first) == 5


def test_a_walker_ties_two_plans_and_a_stranger_does_not():
    rng, seconds = np.random.default_rng(0), np.arange(120.0)
    teacher, stranger = (rng.normal(0, 0.4, (120, 2)).cumsum(axis=0) for _ in range(2))
    truth = np.array([[0, -1.1, 4], [1.1, 0, -2], [0, 0, 1]])
    known = [(seconds, teacher @ truth[:2, :2].T + truth[:2, 2] + rng.normal(0, 0.15, (120, 2)))]
    assert tie_by_walkers([(seconds, stranger), (seconds[30:], teacher[30:])], known) == pytest.approx(
        truth, abs=0.25
    )
    assert tie_by_walkers([(seconds, stranger)], known) is None
