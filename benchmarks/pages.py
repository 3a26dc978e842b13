"""The reflection and the term, from a real server on loopback, with a simulated class of 30."""

import gzip
import re
import time

import httpx
import numpy as np

from benchmarks._report import Report
from benchmarks._site import empty_site, serving

LESSONS, REQUESTS = 200, 60


def main(arguments: list[str]) -> int:
    report = Report()
    with empty_site():
        from benchmarks import _school

        school = _school.build(LESSONS)
        with (
            serving("serve") as (url, _process),
            httpx.Client(base_url=url, cookies={"sessionid": school.session}, timeout=60) as http,
        ):
            report.heading("Baseline: the sign-in page, which reads no lesson")
            report.figure("95th percentile, ms", _milliseconds(http, "/sign-in/")[1])
            for title, large, small in school.pages:
                report.heading(title)
                median, slowest = _milliseconds(http, large)
                report.figure("Median, ms", median)
                report.at_most("95th percentile, ms", slowest, 300)
                report.at_most(
                    "Compressed, with scripts and styles but not Plotly, MB", _size(http, large) / 1e6, 1
                )
                fewest = school.queries(small)
                report.figure("Queries with 6 students and 3 lessons", fewest)
                report.at_most("Queries", school.queries(large), fewest)
    return report.status


def _milliseconds(http: httpx.Client, path: str) -> list[float]:
    """The median and the 95th percentile. The first request is among them."""
    times = []
    for _request in range(REQUESTS):
        started = time.perf_counter()
        http.get(path).raise_for_status()
        times.append(1000 * (time.perf_counter() - started))
    return np.percentile(times, [50, 95]).tolist()


def _size(http: httpx.Client, path: str) -> int:
    page = http.get(path).text
    files = {each for each in re.findall(r'"(/(?:static|api)/[^"]+)"', page) if "plotly" not in each}
    return sum(
        len(gzip.compress(each)) for each in [page.encode(), *(http.get(file).content for file in files)]
    )
