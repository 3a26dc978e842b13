"""Teachers who each open a page every few seconds, whether or not their last one has come."""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import numpy as np
import psutil
from django.db import connection

from benchmarks._district import Teacher
from benchmarks._load_videos import add_video, scan_of
from benchmarks._report import Report
from benchmarks._site import running, serving, wait_for
from classroom.models.lessons import Lesson
from classroom.privacy.deleting import delete_lesson

EVERY_SECONDS, ROUNDS = 5, 24
PAGES = {
    "home": "/",
    "lesson": "/lessons/{lesson}/",
    "reflection": "/lessons/{lesson}/reflection/",
    "participation": "/lessons/{lesson}/participation/",
    "replay": "/lessons/{lesson}/replay/",
    "term": "/classes/{school_class}/term/",
}

Timed = list[tuple[str, float, bool]]


def measure(report: Report, teachers: list[Teacher], film: Path) -> None:
    lessons = Lesson.objects.count()
    report.figure(f"Database, MB a lesson, over {lessons:,} lessons", _database_bytes() / 1e6 / lessons)
    with _whole_site() as (url, processes):
        report.heading("Baseline: one page at a time on an idle site. Median, ms")
        by_page = defaultdict(list)
        for page, seconds, _is_sound in asyncio.run(_one_at_a_time(url, teachers[:10])):
            by_page[page].append(1000 * seconds)
        for page, times in by_page.items():
            report.figure(page, float(np.median(times)))

        video = add_video(teachers[0], film, times=20)
        before = wait_for(lambda: scan_of(video).progress)
        timed = asyncio.run(_all_at_once(url, teachers))
        scan, times = scan_of(video), [1000 * seconds for _page, seconds, _is_sound in timed]
        report.heading(f"{len(teachers)} teachers, a page every {EVERY_SECONDS} s, and a video being scanned")
        report.figure("Pages", len(timed))
        report.at_most("Errors", sum(not is_sound for *_page, is_sound in timed), 0)
        report.figure("Median, ms", float(np.median(times)))
        report.at_most("95th percentile, ms", float(np.percentile(times, 95)), 1000)
        report.at_least("The scan ran throughout", scan.is_active and scan.progress > before, 1)
        report.figure("Seconds of video scanned meanwhile", (scan.progress - before) * video.video.duration)
        family = [each for process in processes for each in [process, *process.children(recursive=True)]]
        report.figure(
            "Memory of Deskround's processes, GB", sum(each.memory_info().rss for each in family) / 1e9
        )
        delete_lesson(video.lesson)


@contextmanager
def _whole_site() -> Iterator[tuple[str, list[psutil.Process]]]:
    """`serve` when embedded, and otherwise the services of docker-compose.yml."""
    with ExitStack() as stack:
        others, command = [], ["serve"]
        if connection.vendor != "sqlite":
            services = [["scheduler"], ["worker", "quick"], ["worker", "video"]]
            others = [stack.enter_context(running(*each)) for each in services]
            command = ["web"]
        url, web = stack.enter_context(serving(*command))
        yield url, [web, *others]


def _database_bytes() -> int:
    if connection.vendor == "sqlite":
        return Path(connection.settings_dict["NAME"]).stat().st_size
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_database_size(current_database())")
        return cursor.fetchone()[0]


async def _open(http: httpx.AsyncClient, teacher: Teacher, page: str, lesson: int, due: float) -> Timed:
    """Timed from when it was due, so that a slow generator cannot flatter the site."""
    await asyncio.sleep(due - time.monotonic())
    path = PAGES[page].format(lesson=lesson, school_class=teacher.school_class)
    try:
        is_sound = (await http.get(path, headers={"Cookie": f"sessionid={teacher.session}"})).is_success
    except httpx.TransportError:
        is_sound = False
    return [(page, time.monotonic() - due, is_sound)]


def _client(url: str) -> httpx.AsyncClient:
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    return httpx.AsyncClient(base_url=url, timeout=60, limits=limits)


async def _one_at_a_time(url: str, teachers: list[Teacher]) -> Timed:
    timed = []
    async with _client(url) as http:
        for teacher in teachers:
            for page in PAGES:
                timed += await _open(http, teacher, page, teacher.lessons[0], time.monotonic())
    return timed


async def _all_at_once(url: str, teachers: list[Teacher]) -> Timed:
    chance, start = random.Random(1), time.monotonic() + 1
    async with _client(url) as http:
        visits = [
            _open(http, teacher, chance.choice([*PAGES]), chance.choice(teacher.lessons), due)
            for teacher in teachers
            for due in start + EVERY_SECONDS * (chance.random() + np.arange(ROUNDS))
        ]
        return [each for timed in await asyncio.gather(*visits) for each in timed]
