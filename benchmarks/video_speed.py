"""The scan beside the plain recipe. `long` adds the memory used at 5 and 50 minutes."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from benchmarks._classroom import film_class, join_videos
from benchmarks._report import Report, test_data
from reid.geometry.views import find_views
from reid.identity.assignment import build_tracks
from reid.identity.people import find_people
from reid.models.interfaces import MIN_SCORE
from reid.models.loading import find_sources
from reid.models.pytorch import TorchDetector, TorchEmbedder
from reid.posture.model import load_posture_model
from reid.posture.reading import read_video
from reid.scanning import appearance
from reid.scanning.detections import STEP_SECONDS
from reid.scanning.scan import load_models, scan_video
from reid.scanning.thresholds import SCANNING
from reid.table import tabulate
from reid.video.playback import write_playback
from reid.video.reading import probe, sample_frames

CLASS_SECONDS = 100
FRAMES_PER_SECOND = 25
# The plain recipe costs the same on every frame, so it is timed on some and scaled up.
PLAIN_FRAMES = 12


def main(arguments: list[str]) -> int:
    report, pets = Report(), test_data() / "pets" / "video.avi"
    with tempfile.TemporaryDirectory() as folder:
        film = film_class(Path(folder), seconds=CLASS_SECONDS, fps=FRAMES_PER_SECOND, seed=11).path
        report.heading(
            f"Simulated class of 30: 1080p, {FRAMES_PER_SECOND} frames a second, {CLASS_SECONDS} s"
        )
        report.at_most("Share of the video's length", compare(report, film, 8) / CLASS_SECONDS, 0.5)
        copying = timed(lambda: write_playback(film, Path(folder, "copy.mp4"), probe(film), lambda _: None))
        report.figure("The playback copy, made afterwards: share of the length", copying / CLASS_SECONDS)
        if pets.exists():
            report.heading("PETS 2009 S2L1")
            compare(report, pets, 5)
        else:
            report.absent(f"PETS 2009, which is not in {pets.parent}. Set DESKROUND_TEST_DATA.")
        for minutes in (5, 50) if "long" in arguments else ():
            report.heading(f"`deskround track` on the simulated class, looped for {minutes} minutes")
            measure_command(report, looped(film, minutes * 60 // CLASS_SECONDS), minutes)
    return report.status


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


class Stopwatch:
    """Stands in for a model, and adds up the time spent in it."""

    def __init__(self, model: Any) -> None:
        self.model, self.seconds = model, 0.0

    def __getattr__(self, name: str) -> Any:
        return getattr(self.model, name)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        started = time.perf_counter()
        answer = self.model(*arguments, **options)
        self.seconds += time.perf_counter() - started
        return answer


def compare(report: Report, video: Path, target: float) -> float:
    """The plain recipe reads no posture, so the speed-up leaves it out. The seconds returned include it."""
    duration = probe(video).duration
    decoding, finding, posture = time_stages(report, video)
    plain = decoding + plain_seconds_per_frame(video, duration) * duration / STEP_SECONDS
    report.figure(f"Plain recipe, scaled up from {PLAIN_FRAMES} frames, s", plain)
    report.at_least("Speed-up", plain / finding, target)
    return finding + posture


def time_stages(report: Report, video: Path) -> tuple[float, float, float]:
    """The seconds of decoding, of all but posture, and of posture."""
    duration, models, posture_model = probe(video).duration, load_models(), load_posture_model()
    detector, embedder = Stopwatch(models.detector), Stopwatch(models.embedder)
    started = time.perf_counter()
    detections = scan_video(video, duration, replace(models, detector=detector, embedder=embedder))
    scanning = time.perf_counter() - started
    views = find_views(detections.shots, duration)
    started = time.perf_counter()
    table = tabulate(find_people(build_tracks(detections, views), views), is_enrolled=False)
    naming = time.perf_counter() - started
    started, rows, fresh = time.perf_counter(), table.posture_rows(), []
    features = read_video(
        video, table.times[rows], table.boxes[rows], posture_model, on_crop=lambda row, _: fresh.append(row)
    )
    table.postures(posture_model.classifier.probabilities(features))
    posture = time.perf_counter() - started
    decoding = timed(lambda: sum(1 for _ in sample_frames(video, 0, duration, STEP_SECONDS)))
    for label, seconds in (
        ("Decoding", decoding),
        (f"Detection, {models.description['runtime']}", detector.seconds),
        (f"Embedding {len(detections.embeddings):,} of {len(detections):,} boxes", embedder.seconds),
        ("Changes, landmarks and colour", scanning - decoding - detector.seconds - embedder.seconds),
        ("Linking and naming", naming),
        ("Deskround without posture", scanning + naming),
        (f"Posture, embedding {len(fresh):,} of {len(rows):,} crops", posture),
    ):
        report.figure(f"{label}, s", seconds)
    report.at_most("Share of the time that posture adds", posture / (scanning + naming), 0.25)
    return decoding, scanning + naming, posture


def plain_seconds_per_frame(video: Path, duration: float) -> float:
    """Eager 32-bit PyTorch: the whole frame through the detector, and every box through the embedder."""
    sources = find_sources()
    detector, embedder = TorchDetector(sources[0], "cpu"), TorchEmbedder(sources[1], "cpu")

    def process(frame: Any) -> None:
        [(boxes, scores)] = detector([frame], 1)
        appearance.embed(
            frame,
            boxes[(scores >= MIN_SCORE) & (boxes[:, 2:] >= SCANNING.min_box_side).all(axis=1)],
            embedder,
        )

    frames = [frame for _, frame in sample_frames(video, 0, duration, duration / PLAIN_FRAMES)]
    process(frames[0])
    return timed(lambda: list(map(process, frames))) / len(frames)


def looped(video: Path, times: int) -> Path:
    path = video.with_name(f"looped-{times}.mp4")
    join_videos([(video, index * CLASS_SECONDS) for index in range(times)], path)
    return path


def measure_command(report: Report, video: Path, minutes: int) -> None:
    command = [sys.executable, "-m", "deskround", "track", str(video), "--out", str(video.with_suffix(""))]
    started, peak = time.perf_counter(), 0
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
    if process.returncode:
        report.absent(f"the command ended with status {process.returncode}")
    report.at_most("Peak memory, GB", peak / 1e9, 3)
    report.at_most("Share of the video's length", (time.perf_counter() - started) / (60 * minutes), 0.5)
