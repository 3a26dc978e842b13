"""A teacher's wait on a real site, through its API alone, so that an earlier release can be timed too."""

import base64
import math
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks._site import free_port, is_answering, wait_for

PASSWORD = "a benchmark's own password"
PUPILS = 30
CHUNK_BYTES = 32 * 2**20
POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Wait:
    seconds: float
    until_scanning: float  # by then, a long video has a frame on which to give names
    by_work: Counter[str]  # seconds in which a job of that kind was running
    peak_bytes: int  # of the largest process, since the site started


class Site:
    """One teacher, with a class that consents to everything."""

    def __init__(self, http: httpx.Client, process: psutil.Process) -> None:
        self._http, self._process = http, process
        http.get("/first-admin/").raise_for_status()
        account = {"name": "Teacher", "username": "teacher", "password1": PASSWORD, "password2": PASSWORD}
        kept = {"is_teacher": "on", "video_days": 90, "embedding_days": 30}
        http.post("/first-admin/", data={**account, **kept, "csrfmiddlewaretoken": http.cookies["csrftoken"]})
        http.cookies.clear()
        made = http.post("/api/tokens/", json={"name": "benchmark"}, auth=("teacher", PASSWORD))
        http.headers["Authorization"] = f"Bearer {made.raise_for_status().json()['token']}"
        room = self._post("rooms/", {"name": "Room", "width": 9, "depth": 9})["id"]
        self._class = self._post("classes/", {"name": "Class", "room": room})["id"]
        teacher = self._get("users/me/")["person"]
        self._post("enrolments/", {"school_class": self._class, "person": teacher, "role": "teacher"})
        names = [{"name": f"Pupil {number}", "code": str(number)} for number in range(PUPILS)]
        self._pupils = [each["person"] for each in self._post(f"classes/{self._class}/students/", names)]
        for pupil in self._pupils:
            for scope in ("recording", "identification", "posture"):
                self._post("consents/", {"person": pupil, "scope": scope})

    def wait_for_lesson(self, video: Path) -> Wait:
        """From the last uploaded byte until no job is left. The names are given as soon as they can be."""
        lesson = self._post("lessons/", {"school_class": self._class, "title": "Lesson"})["id"]
        self._upload(lesson, video)
        started = asked = time.perf_counter()
        by_work, is_named, until_scanning = Counter[str](), False, math.inf
        while True:
            jobs = self._get("jobs/", lesson=lesson)["results"]
            if failed := [job["error"] for job in jobs if job["state"] == "failed"]:
                raise RuntimeError(failed[0])
            since, asked = time.perf_counter() - asked, time.perf_counter()
            by_work.update({job["work"]: since for job in jobs if job["state"] == "running"})
            if any(job["step"] == "scanning" for job in jobs):
                until_scanning = min(until_scanning, asked - started)
            active = {job["work"] for job in jobs if job["state"] in ("queued", "running")}
            if not is_named and not active & {"read", "find_people", "find_visits"}:
                self._name(jobs)
                is_named = True
            elif not active:
                break
            time.sleep(POLL_SECONDS)
        assert {"make_playback", "read_postures"} <= {job["work"] for job in jobs}
        peak = max(map(_peak_bytes, self._process.children(recursive=True)))
        self._http.delete(f"/api/lessons/{lesson}/").raise_for_status()
        return Wait(asked - started, until_scanning, by_work, peak)

    def _name(self, jobs: list[dict[str, Any]]) -> None:
        source = next(job["source"] for job in jobs if job["source"])
        cards = [each for each in self._get("found-people/", source=source)["results"] if each["figure"]]
        cards.sort(key=lambda card: -card["figure"]["seconds_seen"])
        names = [
            {"found_person": card["id"], "person": pupil}
            for card, pupil in zip(cards, self._pupils, strict=False)
        ]
        self._post(f"videos/{source}/corrections/", {"action": "confirm", "names": names})

    def _upload(self, lesson: int, video: Path) -> None:
        fields = {"filename": b"lesson.mp4", "kind": b"video"}
        metadata = ",".join(f"{name} {base64.b64encode(value).decode()}" for name, value in fields.items())
        headers = {"Upload-Length": str(video.stat().st_size), "Upload-Metadata": metadata}
        upload = self._http.post(f"/api/lessons/{lesson}/uploads/", headers=headers).raise_for_status()
        with video.open("rb") as file:
            for offset in range(0, video.stat().st_size, CHUNK_BYTES):
                chunk = file.read(CHUNK_BYTES)
                headers = {"Upload-Offset": str(offset), "Content-Type": "application/offset+octet-stream"}
                self._http.patch(
                    upload.headers["Location"], content=chunk, headers=headers
                ).raise_for_status()

    def _get(self, path: str, **filters: int) -> Any:
        return self._http.get(f"/api/{path}", params=filters).raise_for_status().json()

    def _post(self, path: str, body: object) -> Any:
        response = self._http.post(f"/api/{path}", json=body)
        if not response.is_success:
            raise RuntimeError(response.text)
        return response.json() if response.content else None


@contextmanager
def site_of(checkout: Path, environment: Mapping[str, str]) -> Iterator[Site]:
    """`deskround serve`, with the code of that checkout and an empty data folder."""
    port = free_port()
    command = [sys.executable, "-m", "deskround", "serve", "--host", "127.0.0.1", "--port", str(port)]
    # A real site's servers must not be reached.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("DESKROUND_")}
    with tempfile.TemporaryDirectory() as data:
        own = {**inherited, **environment, "DESKROUND_DATA": data, "PYTHONPATH": str(checkout)}
        with (
            psutil.Popen(command, cwd=checkout, env=own, stdout=subprocess.DEVNULL) as process,
            httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600) as http,
        ):
            try:
                wait_for(lambda: is_answering(str(http.base_url)))
                yield Site(http, process)
            finally:
                process.terminate()


def _peak_bytes(process: psutil.Process) -> int:
    with suppress(OSError, IndexError):
        return 1024 * int(Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()[0])
    return 0
