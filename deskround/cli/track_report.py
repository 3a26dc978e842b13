"""The report.html of `deskround track`: one file with no script, which works offline."""

import base64
import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from reid.reports import COLOURS, render
from reid.table import Table

CANVAS = 1000
GAP_SECONDS = 2.5


@dataclass(frozen=True)
class _Route:
    name: str
    colour: str
    outline: str
    label_at: list[float] | None
    first: float
    last: float
    spans: list[tuple[float, float]]
    confidence: float


def write_report(
    path: Path,
    table: Table,
    *,
    video_name: str,
    duration: float,
    frame: np.ndarray | None,
    floor_error: float | None,
    estimate_error: float | None,
    warnings: Sequence[str],
    models: Mapping[str, str],
) -> None:
    """Paths are drawn over the `frame` or, without one, on the floor."""
    if frame is None:
        points, canvas = _on_floor(np.where((table.people != "")[:, None], table.places, np.nan))
    else:
        points, canvas = _over_frame(table.boxes, frame)
    routes = [
        _route(name, index, table.times[rows], points[rows], table.confidences[rows], duration)
        for index, (name, rows) in enumerate(table.rows_by_person().items())
    ]
    page = render(
        "deskround.cli",
        "track_report.html",
        video_name=video_name,
        duration=duration,
        routes=routes,
        canvas=canvas,
        floor_error=floor_error,
        estimate_error=estimate_error,
        warnings=warnings,
        unnamed=int((table.people == "").sum()),
        models=models,
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def _over_frame(boxes: np.ndarray, frame: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
    scale = CANVAS / max(frame.shape[:2])
    width, height = (max(round(side * scale), 1) for side in frame.shape[1::-1])
    jpeg = io.BytesIO()
    Image.fromarray(frame).resize((width, height)).save(jpeg, "JPEG", quality=80)
    points = (boxes[:, :2] + boxes[:, 2:] * [0.5, 1]) * scale
    return points, {"width": width, "height": height, "picture": base64.b64encode(jpeg.getvalue()).decode()}


def _on_floor(places: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
    known = places[~np.isnan(places[:, 0])]
    # A stray box near the horizon must not shrink the room to a dot.
    low, high = np.percentile(known, [0.1, 99.9], axis=0) if len(known) else np.zeros((2, 2))
    margin = 1 + 0.05 * (high - low).max()
    low, high = low - margin, high + margin
    span = (high - low).max()
    step = min(step for power in range(7) for step in np.array([1, 2, 5]) * 10**power if span / step <= 14)
    scale = CANVAS / span
    x_lines, y_lines = (
        [
            (int(n * step), (n * step - start) * scale)
            for n in range(math.ceil(start / step), int(end // step) + 1)
        ]
        for start, end in zip(low, high, strict=True)
    )
    width, height = np.rint((high - low) * scale).astype(int)
    canvas = {"width": width, "height": height, "picture": None, "x_lines": x_lines, "y_lines": y_lines}
    return (places - low) * scale, canvas


def _route(
    name: str, index: int, times: np.ndarray, points: np.ndarray, confidences: np.ndarray, duration: float
) -> _Route:
    intervals = np.split(np.arange(len(times)), np.flatnonzero(np.diff(times) > GAP_SECONDS) + 1)
    placed = ~np.isnan(points[:, 0])
    strokes = []
    for rows in intervals:
        if placed[rows].any():
            line = cv2.approxPolyDP(points[rows[placed[rows]]].astype(np.float32), 3, closed=False)
            strokes.append("M" + " ".join(f"{x:.0f},{y:.0f}" for x, y in line.reshape(-1, 2)) + "h0")
    label_at = None
    if placed.any():
        known = points[placed]
        label_at = known[np.abs(known - np.median(known, axis=0)).sum(axis=1).argmin()].round().tolist()
    return _Route(
        name=name,
        colour=COLOURS[index % len(COLOURS)],
        outline="".join(strokes),
        label_at=label_at,
        first=times[0],
        last=times[-1],
        spans=[(times[rows[0]], min(times[rows[-1]] + 0.5, duration)) for rows in intervals],
        confidence=float(confidences.mean()),
    )
