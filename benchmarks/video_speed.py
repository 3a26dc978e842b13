"""The whole wait for a lesson on the site, beside an earlier release and a bare decode.

    video-speed FOLDER [CHECKOUT] [PART ...]

FOLDER holds ClaBehavior and the exam clip, and CHECKOUT the code of release 0.2.0. The parts are `usual`,
`avx2`, `formats`, `long` and `accuracy`.
"""

import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import av
import numpy as np

from benchmarks import _learned_seats
from benchmarks._classroom import film_class
from benchmarks._phone_footage import film_by_phone, looped, of_stills, of_video
from benchmarks._report import Report
from benchmarks._time_lapses import stills_by_view
from benchmarks._whole_wait import site_of

PARTS = ["usual", "avx2", "formats", "long", "accuracy"]
OWN_CHECKOUT = Path(__file__).parents[1]
SECONDS, CLIP_SECONDS, SIMULATED_SECONDS = 600, 20, 100
# The earlier release costs the same for each half minute, so it is timed on some and scaled up.
EARLIER_SECONDS = 60
AVX2 = {
    "OV_CPU_MAX_ISA": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "OPENCV_CPU_DISABLE": "AVX512-SKX",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}
EXAM = "The exam clip"


def main(arguments: list[str]) -> int:
    report, parts = Report(), [each for each in arguments if each in PARTS] or PARTS
    folder, earlier, *_ = [*(Path(each).resolve() for each in arguments if each not in PARTS), None, None]
    stills, exam = (next(folder.rglob(name), None) if folder else None for name in ("train2017", "test3.mp4"))
    if not (stills and exam):
        report.absent("ClaBehavior and the exam clip. Give the folder that holds them.")
        return report.status
    views = stills_by_view(stills.parent)
    if "accuracy" in parts:
        _learned_seats.score(report, views)
    with tempfile.TemporaryDirectory() as name:
        scratch, films = Path(name), dict[str, Path]()

        def film(label: str, frames: Iterator[tuple[float, np.ndarray]], seconds: int) -> None:
            films[label] = scratch / f"{len(films)}.mp4"
            film_by_phone(frames, seconds, films[label])

        film(EXAM, of_video(exam), CLIP_SECONDS)
        if {"usual", "avx2"} & set(parts):
            for view, own in views.items():
                film(f"The time-lapse '{view}'", of_stills(own), len(own))
            simulated = film_class(scratch, seconds=SIMULATED_SECONDS, fps=10, seed=11).path
            film("The simulated class", of_video(simulated), SIMULATED_SECONDS)
        for part, environment in (("usual", {}), ("avx2", AVX2)):
            if part in parts:
                compare(report, films, earlier, environment)
        if "formats" in parts:
            time_formats(report, exam, scratch)
        if "long" in parts:
            time_long_lessons(report, films[EXAM])
    return report.status


def compare(
    report: Report, films: Mapping[str, Path], earlier: Path | None, environment: Mapping[str, str]
) -> None:
    """Each site first takes a clip, so that no figure includes the loading or converting of a model."""
    clip, before = films[EXAM], {}
    video, held = clip.with_name("looped.mp4"), ", held to AVX2" if environment else ""
    if earlier:
        with site_of(earlier, environment) as site:
            looped(clip, 2, video)
            site.wait_for_lesson(video)
            before["clip"] = site.wait_for_lesson(clip).seconds
            for label, film in films.items():
                looped(film, seconds := SIMULATED_SECONDS if "simulated" in label else EARLIER_SECONDS, video)
                before[label] = site.wait_for_lesson(video).seconds / seconds
    else:
        report.absent("Release 0.2.0. Give a checkout of it after FOLDER.")
    with site_of(OWN_CHECKOUT, environment) as site:
        looped(clip, 2, video)
        site.wait_for_lesson(video)
        report.heading(f"A clip of {CLIP_SECONDS} s{held}")
        report.at_most(
            "Seconds, beside 0.2.0's", site.wait_for_lesson(clip).seconds, before.get("clip", np.nan)
        )
        for label, film in films.items():
            report.heading(f"{label}, looped for {SECONDS} s{held}. Shares of the length")
            looped(film, SECONDS, video)
            wait = site.wait_for_lesson(video)
            for work, seconds in wait.by_work.items():
                report.figure(f"The job {work}", seconds / SECONDS)
            report.at_most(
                "What posture adds to the scan",
                wait.by_work["read_postures"] / wait.by_work["find_people"],
                0.25,
            )
            report.figure("The whole wait", wait.seconds / SECONDS, "the aim is 0.11")
            report.figure("A bare decode", bare_decode(film))
            report.figure("Release 0.2.0", before.get(label, np.nan))
            report.at_least("Speed-up", before.get(label, np.nan) * SECONDS / wait.seconds, 4)
            report.at_most("Until a frame can be named, s", wait.until_scanning, 20)
        report.at_most("The largest process at its peak, GB", wait.peak_bytes / 1e9, 2)


def time_formats(report: Report, exam: Path, scratch: Path) -> None:
    for label, size, codec in (
        ("HEVC at 1080p", (1920, 1080), "libx265"),
        ("H.264 at 4K", (3840, 2160), "libx264"),
    ):
        report.heading(f"{label}: 5 s of the exam clip, looped for 180 s. Shares of the length")
        film_by_phone(of_video(exam), 5, film := scratch / "format.mp4", size=size, codec=codec)
        looped(film, 180, video := scratch / "looped.mp4")
        with site_of(OWN_CHECKOUT, {}) as site:
            wait = site.wait_for_lesson(video)
        report.figure("The whole wait", wait.seconds / 180)
        report.figure("Of that, the playback copy", wait.by_work["make_playback"] / 180)
        report.figure("A bare decode", bare_decode(film))
        report.figure("The largest process at its peak, GB", wait.peak_bytes / 1e9)


def time_long_lessons(report: Report, film: Path) -> None:
    for minutes in (5, 50):
        report.heading(f"{EXAM}, looped for {minutes} minutes, on a site that has just started")
        looped(film, 60 * minutes, video := film.with_name("looped.mp4"))
        with site_of(OWN_CHECKOUT, {}) as site:
            wait = site.wait_for_lesson(video)
        report.figure(
            "The whole wait, as a share of the length", wait.seconds / 60 / minutes, "the aim is 0.11"
        )
        report.at_most("Until a frame can be named, s", wait.until_scanning, 20)
        report.at_most("The largest process at its peak, GB", wait.peak_bytes / 1e9, 2)


def bare_decode(film: Path) -> float:
    """Every frame of up to 20 s, on all cores, as a share of the length."""
    with av.open(str(film)) as container:
        container.streams.video[0].thread_type, started, shown = "AUTO", time.perf_counter(), 0.0
        for frame in container.decode(video=0):
            if (shown := frame.time) >= CLIP_SECONDS:
                break
        return (time.perf_counter() - started) / shown
