"""Clocks that step back, pixels that are not square, HDR, further tracks and raw streams."""

import io
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from reid.errors import VideoError
from reid.research.frames import read_frames
from reid.research.labels import Labels
from reid.video import clock
from reid.video.decoding import Decoding
from reid.video.playback import write_playback
from reid.video.reading import frame_at, frames_at, probe, sample_frames
from reid.video.remote import pinned
from reid.video.stills import frame_apart

RATE = 10


def numbered(number):
    """A frame that shows its number as eight bars, under some noise that gives it a camera's weight."""
    bits = np.unpackbits(np.uint8(number)) * np.uint8(255)
    picture = np.random.default_rng(number).integers(0, 255, (48, 128, 3), np.uint8)
    picture[16:32] = bits.repeat(16)[None, :, None]
    return picture


def number_of(picture):
    return int(np.packbits(picture[24, 8::16, 0] > 127)[0])


def part(kind, first, count, *, starts_at=0, codec="libx264", tone=None, **encoding):
    """The bytes of a recording of numbered frames."""
    file, options = io.BytesIO(), {"live": "1"} if kind in ("webm", "matroska") else {}
    with av.open(file, "w", format=kind, options=options) as container:
        stream = container.add_stream(codec, rate=RATE, width=128, height=48, options={"g": "7", **encoding})
        packets = []
        for index in range(count):
            frame = av.VideoFrame.from_ndarray(numbered(first + index), "rgb24")
            frame.pts = round(starts_at * RATE) + index
            packets += stream.encode(frame)
        packets += stream.encode()
        if tone is not None:
            sound = container.add_stream("mp2", rate=32_000, layout="mono")
            samples = (tone * 20_000 * np.sin(np.arange(count * 32_000 // RATE) / 10)).astype(np.int16)
            frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
            frame.sample_rate, frame.pts = 32_000, round(starts_at * 32_000)
            packets += [*sound.encode(frame), *sound.encode()]
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return file.getvalue()


def joined(path, kind, parts, **options):
    firsts = np.cumsum([0, *(count for count, _ in parts)])
    contents = [
        part(kind, first, count, starts_at=start, **options)
        for first, (count, start) in zip(firsts, parts, strict=False)
    ]
    path.write_bytes(b"".join(contents))
    return path


def copy_of(video):
    write_playback(video, copy := video.with_name("copy.mp4"), probe(video), lambda time: None)
    return copy


def shown(video, start=0, end=99):
    return [(round(time, 2), number_of(picture)) for time, picture in sample_frames(video, start, end, 0.01)]


def assert_one_clock(video, count):
    """Each way of reading it shows frame n at n / RATE seconds."""
    expected = [(round(number / RATE, 2), number) for number in range(count)]
    assert probe(video).duration == pytest.approx(count / RATE, abs=0.01)
    assert shown(video) == shown(copy_of(video)) == expected
    assert [
        each for start in range(0, count // RATE + 1, 2) for each in shown(video, start, start + 2)
    ] == expected
    some = list(range(1, count, 13))
    assert [number_of(frame_at(video, number / RATE + 0.05)) for number in some] == some
    assert [number_of(each) for each in frames_at(video, [number / RATE for number in some])] == some
    assert read_frames(video).times == pytest.approx(np.arange(count) / RATE, abs=0.005)


@pytest.fixture(autouse=True, scope="module")
def searching_small_files():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clock, "NEAR_ENOUGH_BYTES", 1000)
        yield


@settings(max_examples=8, deadline=None)
@given(
    st.lists(st.tuples(st.integers(12, 60), st.sampled_from([1, 1.5, 30, 500, 7000])), min_size=2, max_size=4)
)
def test_transport_streams_that_were_joined_play_one_after_another(tmp_path_factory, parts):
    parts = sorted(parts, key=lambda each: -each[1])
    video = joined(tmp_path_factory.mktemp("joined") / "joined.ts", "mpegts", parts)
    assert_one_clock(video, sum(count for count, _ in parts))


@pytest.mark.parametrize(
    ("kind", "codec"),
    [("mpegts", "mpeg2video"), ("webm", "libvpx"), ("matroska", "libx264")],
)
def test_other_formats_that_were_joined_do_too(tmp_path, kind, codec):
    assert_one_clock(joined(tmp_path / "joined", kind, [(45, 1), (30, 1), (50, 2)], codec=codec), 125)


def test_a_program_stream_that_was_joined_loses_no_part(tmp_path):
    """This format stamps only some frames, so FFmpeg's times can be a frame off."""
    video = joined(tmp_path / "joined.vob", "vob", [(45, 1), (30, 1), (50, 2)], codec="mpeg2video")
    assert probe(video).duration == pytest.approx(12.5, abs=0.15)
    assert [number_of(frame_at(video, time)) for time in range(13)] == pytest.approx(range(0, 130, 10), abs=1)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_finished_files_that_were_joined_are_refused_and_not_read_in_part(tmp_path, suffix):
    video = disc(tmp_path / f"joined.{suffix}", (144, 108), Fraction(1))
    video.write_bytes(video.read_bytes() * 2)
    with pytest.raises(VideoError, match="several video files joined"):
        probe(video)


def test_a_clock_that_leaps_by_more_than_a_video_can_last_has_restarted(tmp_path):
    assert_one_clock(joined(tmp_path / "joined.ts", "mpegts", [(20, 1), (20, 30_000)]), 40)


def test_a_gap_in_a_rising_clock_stays_a_gap(tmp_path):
    video = joined(tmp_path / "gap.ts", "mpegts", [(10, 1), (10, 21)])
    assert probe(video).decoding.splices == ()
    assert shown(video)[9:11] == [(0.9, 9), (20, 10)]


@pytest.mark.parametrize("starts_at", [1, 900])
def test_one_wrong_timestamp_moves_no_other_frame(tmp_path, starts_at):
    parts = [(20, 40), (1, starts_at), (20, 42.1)]
    assert_one_clock(joined(tmp_path / "stray.ts", "mpegts", parts, bf="0"), 41)


def test_sound_stays_in_step_across_a_restart(tmp_path):
    parts = [part("mpegts", 30 * index, 30, starts_at=1, tone=tone) for index, tone in enumerate([0, 1, 0])]
    (video := tmp_path / "joined.ts").write_bytes(b"".join(parts))
    with av.open(str(copy_of(video))) as container:
        loud = [frame.time for frame in container.decode(audio=0) if frame.to_ndarray().max() > 0.3]
    assert (loud[0], loud[-1]) == pytest.approx((3, 6), abs=0.1)


def disc(path, size, pixel_aspect, rotation=0):
    """White on black, and round once the pixels have their shape."""
    y, x = np.mgrid[: size[1], : size[0]]
    inside = np.hypot((x - size[0] / 2) * float(pixel_aspect), y - size[1] / 2) < 30
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=RATE, width=size[0], height=size[1])
        stream.codec_context.sample_aspect_ratio = pixel_aspect
        stream.set_display_rotation(rotation)
        for _ in range(5):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(inside * np.uint8(255), "gray")))
        container.mux(stream.encode())
    return path


def extent(picture):
    bright = np.asarray(picture)[..., 0] > 127
    return bright.any(axis=0).sum(), bright.any(axis=1).sum()


@pytest.mark.parametrize(
    ("name", "stored", "aspect", "rotation", "size"),
    [
        ("hdv.ts", (144, 108), Fraction(4, 3), 0, (192, 108)),
        ("ntsc.mkv", (180, 120), Fraction(8, 9), 0, (160, 120)),
        ("turned.mp4", (144, 108), Fraction(4, 3), 90, (108, 192)),
    ],
)
def test_pixels_are_made_square_in_frames_stills_and_copies(tmp_path, name, stored, aspect, rotation, size):
    video = disc(tmp_path / name, stored, aspect, rotation)
    info, still = probe(video), Image.open(io.BytesIO(frame_apart(video, 0, 999)))
    assert (info.width, info.height) == still.size == size
    assert read_frames(video).stored_size == stored[:: -1 if rotation else 1]
    for picture in (frame_at(video, 0), frame_at(copy_of(video), 0), still):
        assert extent(picture) == pytest.approx((59, 59), abs=2)


def test_labels_in_stored_pixels_are_moved_to_the_square_ones(tmp_path):
    frames = read_frames(disc(tmp_path / "hdv.mp4", (144, 108), Fraction(4, 3)))
    texts = dict.fromkeys(["people", "roles", "skin_tones"], np.array(["a"]))
    labels = Labels(
        name="a", frames=np.array([0]), times=np.zeros(1), boxes=np.array([[30.0, 10, 15, 20]]), **texts
    )
    for size in [(0, 0), (144, 108)]:
        fitted = replace(labels, frame_size=size).fitted(frames)
        assert fitted.boxes.tolist() == fitted.fitted(frames).boxes.tolist() == [[40, 10, 20, 20]]


def test_a_pinned_video_is_read_as_it_was_before(tmp_path):
    video = pinned(disc(tmp_path / "hdv.mp4", (144, 108), Fraction(4, 3)), Decoding())
    assert frame_at(video, 0).shape == (108, 144, 3)
    assert Image.open(io.BytesIO(frame_apart(video, 0, 999))).size == (144, 108)


# Grey, skin, a red jumper, a blue one, a plant and a shadow.
COLOURS = np.array(
    [[128, 128, 128], [200, 150, 125], [190, 40, 45], [40, 70, 170], [70, 140, 60], [30, 28, 25]]
)


def hdr_signal(colours, transfer):
    """BT.2408's mapping of ordinary colours into HDR, and BT.2020's matrix."""
    to_2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    nits, luma = 203 * (colours / 255) ** 2.4 @ np.transpose(to_2020), [0.2627, 0.6780, 0.0593]
    if transfer == "smpte2084":
        power = (nits / 10_000) ** (2610 / 16384)
        rgb = ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    else:
        scene = nits / 1000 * (nits @ luma / 1000)[:, None] ** (-0.2 / 1.2)
        upper = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-9)) + 0.55991073
        rgb = np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)
    y = rgb @ luma
    return 64 + 876 * y, 512 + 896 * (rgb[:, 2] - y) / 1.8814, 512 + 896 * (rgb[:, 0] - y) / 1.4746


@pytest.mark.parametrize(("transfer", "number"), [("smpte2084", 16), ("arib-std-b67", 18)])
def test_hdr_gives_the_colours_that_were_filmed_and_keeps_highlights_apart(tmp_path, transfer, number):
    colours = np.array([*COLOURS, [255] * 3, [300] * 3])
    frame = av.VideoFrame(32 * len(colours), 32, "yuv420p10le")
    for plane, values in zip(frame.planes, hdr_signal(colours, transfer), strict=True):
        plane.update(
            np.tile(np.rint(values).astype("<u2").repeat(plane.width // len(colours)), (plane.height, 1))
        )
    with av.open(str(video := tmp_path / "hdr.mkv"), "w") as container:
        stream = container.add_stream("ffv1", rate=RATE, width=frame.width, height=32, pix_fmt="yuv420p10le")
        for each in (stream.codec_context, frame):
            each.color_trc, each.color_primaries, each.colorspace, each.color_range = number, 9, 9, 1
        for frame.pts in range(3):
            container.mux(stream.encode(frame))
    for each, most_off in ((video, 3), (copy_of(video), 8)):
        *seen, white, window = frame_at(each, 0)[16, 16::32].astype(int)
        assert np.abs(seen - COLOURS).max() <= most_off
        assert 220 < white.min() <= white.max() < window.min()


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize(
    ("other_width", "other_times", "main_comes_first"),
    [
        (256, [0], True),
        (256, [0], False),
        (256, [0, 49], True),
        (256, range(15), False),
        (64, range(50), False),
    ],
    ids=["a still", "a still in front", "two stills", "a short clip", "a preview"],
)
def test_the_recording_is_chosen_among_other_tracks(
    tmp_path, suffix, other_width, other_times, main_comes_first
):
    tracks = [(128, range(50)), (other_width, other_times)][:: 1 if main_comes_first else -1]
    with av.open(str(video := tmp_path / f"phone.{suffix}"), "w") as container:
        streams = [container.add_stream("libx264", rate=RATE, width=width, height=48) for width, _ in tracks]
        for stream, (_, times) in zip(streams, tracks, strict=True):
            for time in times:
                frame = av.VideoFrame.from_ndarray(numbered(time), "rgb24")
                frame.pts = time
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
    info = probe(video)
    assert (info.width, info.duration, number_of(frame_at(video, 4))) == (128, 5, 40)
    assert frame_at(pinned(video, Decoding()), 0).shape[1] == max(128, other_width)


@pytest.mark.parametrize(
    ("kind", "codec", "called"), [("h264", "libx264", "H.264"), ("hevc", "libx265", "H.265")]
)
def test_a_raw_stream_is_called_so_with_advice(tmp_path, kind, codec, called):
    (tmp_path / "upload").write_bytes(part(kind, 0, 20, codec=codec))
    with pytest.raises(VideoError, match=f"raw {called} stream.*as MP4"):
        probe(tmp_path / "upload")
