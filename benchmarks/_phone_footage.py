"""Other footage as a phone would have saved it: 30 frames a second, a key frame each second, and sound."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from reid.video.reading import probe, sample_frames

FRAMES_PER_SECOND, SAMPLE_RATE = 30, 48_000
FULL_HD = (1920, 1080)
# Bits for each pixel of each frame: 16 Mbit/s for H.264 at 1080p, and half of that for HEVC.
BITS = {"libx264": 0.26, "libx265": 0.13}
# Levels of a sensor's noise, on which a phone spends most of its bits.
GRAIN = 2


def of_stills(stills: Sequence[Path]) -> Iterator[tuple[float, np.ndarray]]:
    """A second each."""
    for second, still in enumerate(stills):
        with Image.open(still) as image:
            yield second, np.asarray(image.convert("RGB"))


def of_video(video: Path) -> Iterator[tuple[float, np.ndarray]]:
    return sample_frames(video, 0, probe(video).duration, 1 / FRAMES_PER_SECOND)


def film_by_phone(
    frames: Iterable[tuple[float, np.ndarray]],
    seconds: int,
    path: Path,
    *,
    size: tuple[int, int] = FULL_HD,
    codec: str = "libx264",
) -> None:
    random, (width, height) = np.random.default_rng(0), size
    grain = np.rint(random.normal(0, GRAIN, (2 * height, width))).clip(-15, 15).astype(np.int8)
    with av.open(str(path), "w") as container:
        options = {"preset": "superfast", "bf": "0", "g": str(FRAMES_PER_SECOND), "sc_threshold": "0"}
        video = container.add_stream(codec, rate=FRAMES_PER_SECOND, options=options | _own_options(codec))
        assert isinstance(video, av.VideoStream)
        video.width, video.height, video.pix_fmt = width, height, "yuv420p"
        video.bit_rate = round(BITS[codec] * width * height * FRAMES_PER_SECOND)
        video.codec_context.thread_type = "FRAME"
        audio = container.add_stream("aac", rate=SAMPLE_RATE, layout="stereo")
        for number, planes in enumerate(_held(frames, seconds, size)):
            planes = planes.copy()
            # Luma stays within 16 to 235, so the grain cannot overflow.
            planes[:height] += grain[random.integers(height) :][:height].view(np.uint8)
            frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
            hiss = random.normal(0, 0.02, (2, SAMPLE_RATE // FRAMES_PER_SECOND)).astype(np.float32)
            sound = av.AudioFrame.from_ndarray(hiss, "fltp", "stereo")
            frame.pts, sound.pts, sound.sample_rate = number, number * sound.samples, SAMPLE_RATE
            container.mux([*video.encode(frame), *audio.encode(sound)])
        container.mux([*video.encode(), *audio.encode()])


def looped(video: Path, seconds: int, path: Path) -> None:
    """`video` is from `film_by_phone`."""
    length = round(probe(video).duration)
    with av.open(str(path), "w") as output:
        with av.open(str(video)) as first:
            streams = [output.add_stream_from_template(stream, opaque=True) for stream in first.streams]
        for start in range(0, seconds, length):
            with av.open(str(video)) as part:
                for packet in part.demux():
                    if packet.pts is None or packet.dts is None or not packet.time_base:
                        continue
                    if 0 <= packet.pts * packet.time_base < min(length, seconds - start):
                        shift = round(start / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = streams[packet.stream.index]
                        output.mux(packet)


def _own_options(codec: str) -> dict[str, str]:
    return {"x265-params": "log-level=none:open-gop=0:scenecut=0"} if codec == "libx265" else {}


def _held(
    frames: Iterable[tuple[float, np.ndarray]], seconds: int, size: tuple[int, int]
) -> Iterator[np.ndarray]:
    """The planes of whichever frame is on show, at the phone's rate."""
    waiting = iter(frames)
    following = next(waiting, None)
    planes: np.ndarray = np.empty(0)
    for number in range(seconds * FRAMES_PER_SECOND):
        while following and following[0] <= number / FRAMES_PER_SECOND + 1e-3:
            resized = cv2.resize(following[1], size, interpolation=cv2.INTER_AREA)
            following, planes = next(waiting, None), cv2.cvtColor(resized, cv2.COLOR_RGB2YUV_I420)
        yield planes
