"""A busy site on loopback: pages under load, a large upload, and a second worker.

Name `pages`, `upload` or `workers` to run only that part.
"""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks._classroom import film_class
from benchmarks._report import Report
from benchmarks._site import empty_site

TEACHERS, LESSONS_EACH = 50, 20
PARTS = ["pages", "upload", "workers"]


def main(arguments: list[str]) -> int:
    if set(arguments) - set(PARTS):
        print(f"The parts are: {', '.join(PARTS)}", file=sys.stderr)
        return 2
    report, parts = Report(), arguments or PARTS
    with empty_site(), tempfile.TemporaryDirectory() as folder:
        from django.db import connection

        from benchmarks import _district, _load_pages, _load_videos

        report.heading(f"{connection.display_name}, {len(os.sched_getaffinity(0))} cores, simulated lessons")
        teachers = _district.build(*((TEACHERS, LESSONS_EACH) if "pages" in parts else (1, 1)))
        film = film_class(Path(folder), seconds=_load_videos.FILM_SECONDS, fps=25, seed=11).path
        if "pages" in parts:
            _load_pages.measure(report, teachers, film)
        if "upload" in parts:
            _load_videos.measure_upload(report, teachers[0], film)
        if "workers" in parts:
            _load_videos.measure_workers(report, teachers[0], film)
    return report.status
