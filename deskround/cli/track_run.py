"""What `deskround track` does: check the inputs, scan, name, place, write."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np
from defusedcsv import csv
from tqdm import tqdm

from analytics.errors import InputError
from analytics.readers.camera import EnrolmentBox, read_enrolment, read_floor_points
from deskround.cli.track_preview import write_preview
from deskround.cli.track_report import write_report
from reid.errors import FloorError
from reid.floor import Camera, fit_camera, place_sightings
from reid.identity import Identities, identify
from reid.scan import load_models, scan_stretch
from reid.sightings import Sightings
from reid.video import VideoInfo, frame_at, probe, stretches

COLUMNS = ["time", "tracklet", "person", "confidence", "left", "top", "width", "height", "x", "y", "posture"]


def run(video: Path, out: Path, enrol: Path | None, floor: Path | None, preview: bool) -> None:
    enrolment = read_enrolment(enrol) if enrol else []
    info = probe(video)
    if enrol:
        _check_enrolment(enrolment, enrol, video, info)
    camera = _camera(floor, video, info) if floor else None
    if preview and (out / "preview.mp4").resolve() == video.resolve():
        raise InputError(f"{video}: the preview would replace this video. Give --out another folder.")
    with _writing(out):
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()

    sightings = _scan(video, info)
    identities = identify(sightings, enrolment)
    places = place_sightings(camera, sightings, identities) if camera else None
    found = identities.rows_by_person()
    missing = [person for person in dict.fromkeys(box.person for box in enrolment) if person not in found]
    shown = np.flatnonzero(~identities.spurious if enrolment else identities.people != "")

    # Results replace an earlier run's only once all of them are complete.
    with _writing(out), tempfile.TemporaryDirectory(dir=out) as scratch:
        folder = Path(scratch)
        _write_tracks(folder / "tracks.csv", sightings, identities, places, shown)
        write_report(
            folder / "report.html",
            video_name=video.name,
            duration=info.duration,
            sightings=sightings,
            identities=identities,
            ground=frame_at(video, 0, name=video.name) if places is None else places,
            floor_error=camera.error if camera else None,
            missing=missing,
        )
        if preview:
            click.echo("Drawing the preview.", err=True)
            write_preview(folder / "preview.mp4", video, info, sightings, identities)
        for path in folder.iterdir():
            path.replace(out / path.name)
    for person in missing:
        click.echo(f"Nobody was found in the enrolment box of {person}, who has no rows.", err=True)
    click.echo(f"Found {len(found)} {'person' if len(found) == 1 else 'people'}. See {out}.", err=True)


@contextmanager
def _writing(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{out}: the results cannot be written there ({error.strerror}).") from error


def _check_enrolment(enrolment: list[EnrolmentBox], path: Path, video: Path, info: VideoInfo) -> None:
    for box in enrolment:
        place = f"{path.name}: the box of {box.person} at {box.time:g} s"
        if box.time > info.duration:
            raise InputError(
                f"{place} is after the end of {video.name} ({info.duration:.1f} s). "
                "Give seconds from the first frame."
            )
        if not (-box.width < box.left < info.width and -box.height < box.top < info.height):
            raise InputError(f"{place} is outside the picture. {_pixels(video, info)}")
        if max(box.width, box.height) <= 1:
            raise InputError(f"{place} is smaller than a pixel. {_pixels(video, info)}")


def _camera(path: Path, video: Path, info: VideoInfo) -> Camera:
    pixels, metres = read_floor_points(path)
    # A room's corner may be just out of view, and still be a good point.
    size = np.array([info.width, info.height])
    for x, y in pixels[(np.abs(pixels - size / 2) > 0.75 * size).any(axis=1)]:
        raise InputError(
            f"{path.name}: the point {x:g}, {y:g} is outside the picture. {_pixels(video, info)}"
        )
    try:
        return fit_camera(pixels, metres)
    except FloorError as error:
        raise InputError(f"{path.name}: {error}") from error


def _pixels(video: Path, info: VideoInfo) -> str:
    return f"Give pixels of {video.name}, which is {info.width}×{info.height} when upright."


def _scan(video: Path, info: VideoInfo) -> Sightings:
    click.echo("Loading the models. The first run downloads and converts them.", err=True)
    models = load_models()
    layout = "Finding people: {percentage:3.0f}%|{bar}| {n:.0f} of {total:.0f} s of video, {remaining} left"
    with tqdm(total=info.duration, bar_format=layout, mininterval=1, smoothing=0.05) as bar:

        def advance(seconds: float) -> None:
            bar.n = seconds
            bar.update(0)

        return Sightings.joined(
            [
                scan_stretch(video, start, end, models, advance, name=video.name)
                for start, end in stretches(info.duration)
            ]
        )


def _write_tracks(
    path: Path, sightings: Sightings, identities: Identities, places: np.ndarray | None, rows: np.ndarray
) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        for row in rows:
            person = identities.people[row]
            known = places is not None and not np.isnan(places[row, 0])
            writer.writerow(
                [
                    round(float(sightings.times[row]), 3),
                    int(identities.tracklets[row]),
                    person,
                    round(float(identities.confidences[row]), 3) if person else "",
                    *(round(side, 1) for side in sightings.boxes[row].tolist()),
                    *(places[row].round(3).tolist() if places is not None and known else ("", "")),
                    "",
                ]
            )
