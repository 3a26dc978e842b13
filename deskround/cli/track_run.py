"""What `deskround track` does: check the inputs, scan, name, place, read posture, write."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np
from defusedcsv import csv
from tqdm import tqdm

from analytics.errors import InputError
from deskround.cli.track_inputs import read_inputs
from deskround.cli.track_preview import write_preview
from deskround.cli.track_report import write_report
from reid.geometry.views import find_views, spans_outside
from reid.identity.assignment import build_tracks
from reid.identity.people import find_people
from reid.posture.model import PostureModel, load_posture_model
from reid.posture.reading import read_video
from reid.scanning.scan import load_models, scan_video
from reid.table import Table, tabulate
from reid.video.reading import VideoInfo, frame_at, probe

COLUMNS = ["time", "tracklet", "person", "confidence", "left", "top", "width", "height", "x", "y", "posture"]
TEACHER = "teacher"


def run(video: Path, out: Path, preview: bool, posture: bool, **tables: Path | None) -> None:
    info = probe(video)
    inputs = read_inputs(video, info, **tables)
    if preview and (out / "preview.mp4").resolve() == video.resolve():
        raise InputError(f"{video}: the preview would replace this video. Give --out another folder.")
    with _writing(out):
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()

    click.echo("Loading the models. The first run downloads and converts them.", err=True)
    posture_model = load_posture_model() if posture else None
    models = load_models()
    with _progress("Finding people", info) as advance:
        detections = scan_video(video, info.duration, models, advance)
    views = find_views(detections.shots, info.duration)
    setups = inputs.setups(views)
    people = find_people(
        build_tracks(detections, views), views, marks=inputs.marks, setups=setups, seats=inputs.seats
    )
    expected = dict.fromkeys([*(mark.key for mark in inputs.marks), *inputs.seats])
    # Whoever has a mark and no seat is the teacher already.
    needs_teacher = inputs.seats and expected.keys() == inputs.seats.keys() and TEACHER not in expected
    table = tabulate(people, is_enrolled=bool(expected), walker=TEACHER if needs_teacher else "")
    postures = _postures(video, info, table, posture_model) if posture_model else [""] * len(table.times)

    found, warnings = table.rows_by_person(), []
    if missing := [name for name in expected if name not in found]:
        warnings.append(f"Not found in their enrolment box or seat: {', '.join(missing)}.")
    tied = [view for number, view in enumerate(views) if setups[number].camera]
    if inputs.cameras and (lost := spans_outside(tied, info.duration)):
        warnings.append(
            f"The camera moved, so there are no floor positions for {_listed(lost)}. To get them, add floor "
            "points for each new view, with a time column that says in which frame they were marked."
        )
    # Results replace an earlier run's only once all of them are complete.
    with _writing(out), tempfile.TemporaryDirectory(dir=out) as scratch:
        folder = Path(scratch)
        _write_tracks(folder / "tracks.csv", table, postures)
        write_report(
            folder / "report.html",
            table,
            video_name=video.name,
            duration=info.duration,
            picture=None if inputs.cameras else frame_at(video, 0, name=video.name),
            floor_error=max((camera.error for _, camera in inputs.cameras), default=None),
            warnings=warnings,
            models=detections.models | ({"posture": posture_model.name} if posture_model else {}),
        )
        if preview:
            click.echo("Drawing the preview.", err=True)
            write_preview(folder / "preview.mp4", video, info, table)
        for path in folder.iterdir():
            path.replace(out / path.name)
    for warning in warnings:
        click.echo(warning, err=True)
    click.echo(f"Found {len(found)} {'person' if len(found) == 1 else 'people'}. See {out}.", err=True)


def _listed(spans: list[tuple[float, float]]) -> str:
    return ", ".join(f"{start:.0f} to {end:.0f} s" for start, end in spans[:10]) + (
        " and more" if spans[10:] else ""
    )


@contextmanager
def _writing(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{out}: the results cannot be written there ({error.strerror}).") from error


@contextmanager
def _progress(work: str, info: VideoInfo) -> Iterator[Callable[[float], None]]:
    layout = work + ": {percentage:3.0f}%|{bar}| {n:.0f} of {total:.0f} s of video, {remaining} left"
    with tqdm(total=info.duration, bar_format=layout, mininterval=1, smoothing=0.05) as bar:

        def advance(seconds: float) -> None:
            bar.n = seconds
            bar.update(0)

        yield advance
        advance(info.duration)


def _postures(video: Path, info: VideoInfo, table: Table, model: PostureModel) -> list[str]:
    rows = table.posture_rows()
    with _progress("Reading posture", info) as advance:
        features = read_video(
            video, table.times[rows], table.boxes[rows], model, name=video.name, on_progress=advance
        )
    return table.postures(model.classifier.probabilities(features)).tolist()


def _write_tracks(path: Path, table: Table, postures: list[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        for row, person in enumerate(table.people):
            writer.writerow(
                [
                    round(float(table.times[row]), 3),
                    int(table.tracklets[row]),
                    person,
                    round(float(table.confidences[row]), 3) if person else "",
                    *(round(side, 1) for side in table.boxes[row].tolist()),
                    *(("", "") if np.isnan(table.places[row, 0]) else table.places[row].round(3).tolist()),
                    postures[row],
                ]
            )
