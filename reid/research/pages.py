"""An evaluation as a page without scripts, and as files."""

import io
from collections.abc import Iterable, Sequence

import numpy as np
from defusedcsv import csv

from reid.reports import COLOURS, render
from reid.research.report import FEWEST_PEOPLE, METHODS, Report, Row

BANDS = 4
_RESULT = ("model", "form", "method", "gallery")
_PERSON = ("class", "video", "person", "role", "queries", "position_variance")


def report_body(report: Report) -> str:
    """Escaped HTML, with headings from h2 down."""
    return render(
        "reid.research",
        "findings.html",
        **vars(report),
        methods=METHODS,
        colours=COLOURS,
        fewest_people=FEWEST_PEOPLE,
        bands=variance_bands(report),
        outlines=[_outlines(video) for video in report.paths],
    )


def report_files(report: Report) -> dict[str, bytes]:
    people = (
        {**person, **result, "rank1": rank1}
        for person in report.people
        for result, rank1 in zip(report.results, person["rank1"], strict=True)
    )
    bands = (
        {**band, **result, "rank1": rank1}
        for band in variance_bands(report)
        for result, rank1 in zip(report.results, band["rank1"], strict=True)
    )
    tones = (
        {**audit, **group, **(audit["test"] or {})} for audit in report.audits for group in audit["groups"]
    )
    files = {
        "retrieval.csv": _csv((*_RESULT, "rank1", "rank1_sd", "mean_ap", "mean_ap_sd"), report.results),
        "people.csv": _csv((*_PERSON, *_RESULT, "rank1"), people),
        "position_variance.csv": _csv(("least", "most", "people", *_RESULT, "rank1"), bands),
        "skin_tone.csv": _csv(
            (
                "model",
                "tone",
                "labelled",
                "people",
                "probability",
                "is_tested",
                "chi2",
                "df",
                "p",
                "least_expected",
                "kruskal_p",
            ),
            tones,
        ),
        "report.html": render("reid.research", "report.html", body=report_body(report)),
    }
    return {name: text.encode("utf-8", "replace") for name, text in files.items()}


def variance_bands(report: Report) -> list[Row]:
    """People in up to four groups of equal size, from the stillest, with each group's mean rank-1."""
    variances = np.array([person["position_variance"] for person in report.people])
    accuracies = np.array([person["rank1"] for person in report.people])
    return [
        {
            "least": variances[rows].min(),
            "most": variances[rows].max(),
            "people": len(rows),
            "rank1": accuracies[rows].mean(axis=0).tolist(),
        }
        for rows in np.array_split(np.argsort(variances, kind="stable"), min(BANDS, len(variances)))
    ]


def _outlines(video: Row) -> dict[str, list[str]]:
    """Under each way of naming, an SVG path for each person. It breaks wherever they were not found."""
    outlines = {}
    for method in filter(video["names"].__contains__, ["labelled", *METHODS]):
        names = video["names"][method]
        strokes, last = [""] * len(video["people"]), [-2] * len(video["people"])
        for frame, (x, y), person in zip(video["frames"], video["points"], names, strict=True):
            if person >= 0:
                strokes[person] += f"L{x},{y}" if frame - last[person] <= 1 else f"M{x},{y}h0"
                last[person] = frame
        outlines[method] = strokes
    return outlines


def _csv(columns: Sequence[str], rows: Iterable[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    for row in rows:
        writer.writerow(
            [f"{cell:.6g}" if isinstance(cell, float) else cell for cell in map(row.get, columns)]
        )
    return text.getvalue()
