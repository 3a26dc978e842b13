"""What `deskround track` does: read the tables, run `reid`'s pipeline, and write the results."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd
from defusedcsv import csv
from tqdm import tqdm

from analytics.errors import InputError
from analytics.readers import UNITS, ReadOptions, read_enrolment, read_floor_points, read_seats
from analytics.readers.camera import read_areas
from deskround.cli.track_preview import write_preview
from deskround.cli.track_report import write_report
from reid.identity.marks import Mark
from reid.inputs import Inputs
from reid.pipeline import run_pipeline
from reid.video.reading import frame_at, probe

DECIMALS = {"time": 3, "confidence": 3, "left": 1, "top": 1, "width": 1, "height": 1, "x": 3, "y": 3}


def run(
    video: Path, out: Path, preview: bool, posture: bool, teacher_height: float | None, **tables: Path | None
) -> None:
    inputs = _read_inputs(video, **tables)
    if teacher_height is not None:
        inputs.set_teacher_stature("--teacher-height", teacher_height)
    if preview and (out / "preview.mp4").resolve() == video.resolve():
        raise InputError(f"{video}: the preview would replace this video. Give --out another folder.")
    with _writing(out):
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()

    click.echo("Loading the models. The first run downloads and converts them.", err=True)
    result = run_pipeline(inputs, posture=posture, progress=partial(_progress, inputs.info.duration))

    # Results replace an earlier run's only once all of them are complete.
    with _writing(out), tempfile.TemporaryDirectory(dir=out) as scratch:
        folder = Path(scratch)
        _write_table(folder / "tracks.csv", result.to_dataframe())
        # The user's own chart may have that very name.
        if (out / "seats.csv").resolve() not in {path.resolve() for path in tables.values() if path}:
            _write_table(folder / "seats.csv", result.seats)
        has_metres = bool(inputs.cameras) or result.estimate_error is not None
        write_report(
            folder / "report.html",
            result.table,
            video_name=video.name,
            duration=inputs.info.duration,
            frame=None if has_metres else frame_at(video, 0, name=video.name),
            floor_error=max((camera.error for _, camera in inputs.cameras), default=None),
            estimate_error=result.estimate_error,
            warnings=result.warnings,
            models=result.models,
        )
        if preview:
            click.echo("Drawing the preview.", err=True)
            write_preview(folder / "preview.mp4", video, inputs.info, result.table)
        for path in folder.iterdir():
            path.replace(out / path.name)
    for warning in result.warnings:
        click.echo(warning, err=True)
    count = len(result.table.rows_by_person())
    click.echo(f"Found {count} {'person' if count == 1 else 'people'}. See {out}.", err=True)


def _read_inputs(
    video: Path, *, enrol: Path | None, floor: Path | None, seats: Path | None, ignore: Path | None
) -> Inputs:
    inputs = Inputs(video, probe(video))
    if enrol:
        boxes = read_enrolment(enrol)
        marks = (Mark(box.time, (box.left, box.top, box.width, box.height), box.person) for box in boxes)
        inputs.add_marks(enrol.name, marks)
    if floor:
        pixels, metres, times = read_floor_points(floor)
        inputs.add_floor_points(floor.name, pixels, metres, np.nan_to_num(times))
    if ignore:
        areas, times = read_areas(ignore)
        inputs.add_ignored_areas(ignore.name, areas, np.nan_to_num(times))
    if seats:
        if not floor:
            raise InputError(f"{seats.name}: seats are places on the floor, so give --floor too.")
        chart = read_seats(seats, ReadOptions(), likely_unit=UNITS["m"])
        if len({seat.lesson for seat in chart}) > 1:
            raise InputError(f"{seats.name} holds several lessons. Keep only the rows of this one.")
        inputs.seats = {seat.student: (seat.x, seat.y) for seat in chart}
    return inputs


@contextmanager
def _writing(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{out}: the results cannot be written there ({error.strerror}).") from error


@contextmanager
def _progress(duration: float, stage: str) -> Iterator[Callable[[float], None]]:
    layout = stage + ": {percentage:3.0f}%|{bar}| {n:.0f} of {total:.0f} s of video, {remaining} left"
    with tqdm(total=duration, bar_format=layout, mininterval=1, smoothing=0.05) as bar:

        def advance(seconds: float) -> None:
            bar.n = seconds
            bar.update(0)

        yield advance
        advance(duration)


def _write_table(path: Path, table: pd.DataFrame) -> None:
    # Not pandas' own writer: a name such as "=1+1" must not become a formula in a spreadsheet.
    cells = table.round(DECIMALS).astype(object).where(table.notna(), "")
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(table.columns)
        writer.writerows(cells.itertuples(index=False))
