"""The web process's memory under a large video, and a scan's time with one worker and with two."""

import base64
import os
import struct
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import httpx
import psutil
from django.core.files import File

from benchmarks._classroom import join_videos
from benchmarks._district import Teacher
from benchmarks._report import Report
from benchmarks._site import running, serving, wait_for
from classroom.inputs.sources.services import add_source
from classroom.jobs.runner import run_job
from classroom.models.jobs import Job, Worker
from classroom.models.lessons import Lesson
from classroom.models.sources import Source
from classroom.models.videos import Video
from classroom.pipeline import VIDEO_QUEUE, Kind, Work
from classroom.privacy.deleting import delete_lesson
from classroom.school.accounts.tokens import create_token
from classroom.school.lessons.services import save_lesson

FILM_SECONDS = 30
UPLOAD_BYTES = 2 * 10**9
CHUNK_BYTES = 8 * 2**20


def add_video(teacher: Teacher, film: Path, times: int) -> Source:
    join_videos([(film, FILM_SECONDS * each) for each in range(times)], long := film.with_name("long.mp4"))
    source = Source(lesson=_new_lesson(teacher), kind=Kind.VIDEO, name=long.name, uploaded_by=teacher.user)
    with long.open("rb") as content:
        add_source(source, content=File(content))
    run_job(source.jobs.get(work=Work.READ).pk)
    return source


def scan_of(source: Source) -> Job:
    return wait_for(source.jobs.filter(work=Work.FIND_PEOPLE).first)  # type: ignore[return-value]


def measure_upload(report: Report, teacher: Teacher, film: Path) -> None:
    report.heading("A 2 GB upload and its playback")
    lesson, (_row, token) = _new_lesson(teacher), create_token(user=teacher.user, name="benchmark")
    with (
        serving("web", "--processes", "1") as (url, web),
        httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=600) as http,
    ):
        report.figure("Baseline: the web process before it, MB", _peak_bytes(web) / 1e6)
        started = time.perf_counter()
        _upload(http, lesson.pk, _padded(film))
        report.figure("Upload, s", time.perf_counter() - started)
        source = lesson.sources.get()
        run_job(source.jobs.get(work=Work.READ).pk)
        # A real playback copy of this film would be small, so the upload stands in for it.
        Video.objects.filter(pk=source.pk).update(playback=source.file.name)
        started, path = time.perf_counter(), f"/api/videos/{source.pk}/playback/"
        with http.stream("GET", path) as response:
            played = sum(map(len, response.raise_for_status().iter_raw()))
        for start in range(0, UPLOAD_BYTES, UPLOAD_BYTES // 20):
            with http.stream("GET", path, headers={"Range": f"bytes={start}-"}) as response:
                next(response.raise_for_status().iter_raw())
        report.at_least("Played, GB", played / 1e9, UPLOAD_BYTES / 1e9)
        report.figure("Playback and 20 seeks, s", time.perf_counter() - started)
        report.at_most("The web process at its peak, MB", _peak_bytes(web) / 1e6, 300)
    delete_lesson(lesson)


def measure_workers(report: Report, teacher: Teacher, film: Path) -> None:
    report.heading("The scan of 2 minutes of 1080p, by workers with one core each")
    cores, seconds, tracks = sorted(os.sched_getaffinity(0)), [], set()
    for count in (1, 2):
        with ExitStack() as stack:
            for core in cores[:count]:
                stack.enter_context(running("worker", VIDEO_QUEUE, core=core))
            wait_for(lambda count=count: Worker.objects.alive().filter(queue=VIDEO_QUEUE).count() == count)  # type: ignore[misc]
            _time_scan(add_video(teacher, film, times=count))  # Each worker loads its models.
            took, found = _time_scan(add_video(teacher, film, times=4))
        seconds.append(took)
        tracks.add(found)
        report.figure(f"{count} worker(s), s", took)
    report.figure("Speed-up", seconds[0] / seconds[1])
    report.at_least("Both found the very same people", len(tracks) == 1, 1)


def _time_scan(source: Source) -> tuple[float, bytes]:
    started = time.perf_counter()
    wait_for(lambda: not scan_of(source).is_active)
    took = time.perf_counter() - started
    with Video.objects.get(pk=source.pk).tracks.open("rb") as stored:
        tracks = stored.read()
    delete_lesson(source.lesson)
    return took, tracks


def _new_lesson(teacher: Teacher) -> Lesson:
    lesson = Lesson(school_class_id=teacher.school_class, title="Filmed")
    return save_lesson(lesson, teachers=[teacher.user.person], by=teacher.user)


def _padded(film: Path) -> Iterator[bytes]:
    """A sound MP4, filled up with a box that players skip."""
    content = film.read_bytes()
    filling = UPLOAD_BYTES - len(content) - 8
    yield from (content[start : start + CHUNK_BYTES] for start in range(0, len(content), CHUNK_BYTES))
    yield struct.pack(">I4s", filling + 8, b"free")
    yield from (os.urandom(min(CHUNK_BYTES, filling - start)) for start in range(0, filling, CHUNK_BYTES))


def _upload(http: httpx.Client, lesson: int, chunks: Iterator[bytes]) -> None:
    fields = {"filename": b"large.mp4", "kind": b"video"}
    metadata = ",".join(f"{name} {base64.b64encode(value).decode()}" for name, value in fields.items())
    headers = {"Upload-Length": str(UPLOAD_BYTES), "Upload-Metadata": metadata}
    upload = http.post(f"/api/lessons/{lesson}/uploads/", headers=headers).raise_for_status()
    offset = "0"
    for chunk in chunks:
        headers = {"Upload-Offset": offset, "Content-Type": "application/offset+octet-stream"}
        sent = http.patch(upload.headers["Location"], content=chunk, headers=headers).raise_for_status()
        offset = sent.headers["Upload-Offset"]


def _peak_bytes(process: psutil.Process) -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])
