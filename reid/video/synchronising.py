"""How far apart two recordings of one lesson began: by cross-correlating their onsets, or by their clocks."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import av
import numpy as np
from scipy import signal, stats

from reid.video.container import open_video
from reid.video.remote import VideoFile


@dataclass(frozen=True)
class SynchronisingThresholds:
    sample_rate: int = 8000  # Hz; speech and chairs have their onsets below half of this
    steps_a_second: int = 50
    least_overlap: float = 5  # seconds
    # Standard deviations above the other lags. Among a million lags, chance reaches about 5.
    least_peak: float = 8
    # Of the shorter recording. Clocks are seconds out, so files in a row can overlap a little.
    least_overlap_by_clock: float = 0.5


SYNCHRONISING = SynchronisingThresholds()


@dataclass(frozen=True, eq=False)
class Recording:
    duration: float
    onsets: np.ndarray  # the rise in loudness at each step, standardised; empty without sound
    began: float | None  # Unix seconds, by the camera's own clock

    @classmethod
    def of(cls, path: VideoFile, duration: float, *, name: str) -> "Recording":
        with open_video(path, name) as (container, picture):
            first_frame = float((picture.start_time or 0) * (picture.time_base or 0))
            return cls(duration, _onsets(container, first_frame), _began(container.metadata, duration))

    def seconds_after(self, other: "Recording") -> float | None:
        """How much later this one began. None where the two were not made at the same time."""
        by_sound = _lag(self.onsets, other.onsets)
        return self._by_clock(other) if by_sound is None else by_sound

    def _by_clock(self, other: "Recording") -> float | None:
        # Some cameras give every part of a split recording the time at which the first began.
        if self.began is None or other.began is None or self.began == other.began:
            return None
        lag = self.began - other.began
        overlap = min(other.duration, lag + self.duration) - max(0, lag)
        is_at_once = overlap >= SYNCHRONISING.least_overlap_by_clock * min(self.duration, other.duration)
        return lag if is_at_once else None


def _onsets(container: av.container.InputContainer, first_frame: float) -> np.ndarray:
    streams = [stream for stream in container.streams.audio if stream.codec_context]
    step = SYNCHRONISING.sample_rate // SYNCHRONISING.steps_a_second
    resampler = av.AudioResampler(
        "flt", "mono", SYNCHRONISING.sample_rate, frame_size=SYNCHRONISING.sample_rate
    )
    energies, start = [], None
    # Damaged sound only ends the search early. The picture may be whole.
    with suppress(av.FFmpegError, ValueError):
        for frame in container.decode(streams[0]) if streams else ():
            start = frame.time if start is None else start
            for second in resampler.resample(frame):
                energies.append(np.square(second.to_ndarray().reshape(-1, step)).mean(axis=1))
    if not energies or not (loudness := np.concatenate(energies)).any():
        return np.empty(0)
    # The floor keeps the end of a digital silence from outweighing everything else.
    rises = np.diff(np.log(loudness + 1e-3 * loudness.mean()), prepend=np.nan).clip(min=0)
    rises = np.nan_to_num(rises - np.nanmean(rises)) / (np.nanstd(rises) or 1)
    late = round(((start or 0) - first_frame) * SYNCHRONISING.steps_a_second)
    return np.pad(rises, (late, 0)) if 0 <= late <= len(rises) else rises[max(-late, 0) :]


def _lag(own: np.ndarray, other: np.ndarray) -> float | None:
    least = SYNCHRONISING.least_overlap * SYNCHRONISING.steps_a_second
    if min(len(own), len(other)) <= least:
        return None
    lags = signal.correlation_lags(len(other), len(own))
    overlaps = np.minimum(len(other), lags + len(own)) - np.maximum(lags, 0)
    # By rank, so that one door that bangs in each of two lessons is no match.
    scores = signal.correlate(_evened(other), _evened(own), method="fft") / np.sqrt(overlaps)
    scores, lags = scores[overlaps >= least], lags[overlaps >= least]
    if scores.max() < SYNCHRONISING.least_peak * max(scores.std(), 1):
        return None
    return float(lags[scores.argmax()] / SYNCHRONISING.steps_a_second)


def _evened(onsets: np.ndarray) -> np.ndarray:
    ranks = stats.rankdata(onsets)
    return (ranks - ranks.mean()) / (ranks.std() or 1)


def _began(tags: dict[str, str], duration: float) -> float | None:
    # An iPhone's `creation_time` is that of the last export, and Android's is when the recording ended.
    stamp = tags.get("com.apple.quicktime.creationdate") or tags.get("creation_time", "")
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(stamp).timestamp() - duration * ("com.android.version" in tags)
    return None
