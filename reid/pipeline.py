"""All the stages in order, for one video: what `reid.track_video` and `deskround track` both run."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reid.geometry.views import find_views, spans_outside
from reid.identity.assignment import build_tracks
from reid.identity.people import find_people
from reid.inputs import Inputs
from reid.posture.model import load_posture_model
from reid.posture.reading import read_video
from reid.scanning.scan import load_models, scan_video
from reid.survey.chart import TakenSeat, taken_seats
from reid.survey.survey import Doubt, survey_room
from reid.table import Table, names_of, tabulate

TEACHER = "teacher"
DOUBTS = {
    Doubt.FEW_PEOPLE: "Too few people are seen, in too few places, to tell where the camera is",
    Doubt.EYE_LEVEL: "The camera is too low to tell how far away people are",
    Doubt.TIERED: "The seats seem to be tiered, and not on one floor",
    Doubt.MOVING: "The camera does not stay still",
}
# From a stage's name to a context, which gives a function that takes the seconds of video done so far.
Progress = Callable[[str], AbstractContextManager[Callable[[float], None]]]


@dataclass(frozen=True, eq=False)
class Result:
    table: Table
    postures: np.ndarray  # for each row of the table, or "" where none was read
    models: dict[str, str]
    warnings: list[str]
    seats: pd.DataFrame  # student, x, y, group
    estimate_error: float | None  # metres, where the camera was estimated from the people

    def to_dataframe(self) -> pd.DataFrame:
        table, is_named = self.table, self.table.people != ""
        left, top, width, height = table.boxes.astype(float).T
        return pd.DataFrame(
            {
                "time": table.times,
                "tracklet": table.tracklets,
                "person": pd.Series(table.people, dtype=str).where(is_named),
                "confidence": np.where(is_named, table.confidences, np.nan),
                "left": left,
                "top": top,
                "width": width,
                "height": height,
                "x": table.places[:, 0],
                "y": table.places[:, 1],
                "posture": pd.Series(self.postures, dtype=str).where(self.postures != ""),
            }
        )


def run_pipeline(
    inputs: Inputs, *, posture: bool, progress: Progress = lambda stage: nullcontext(lambda seconds: None)
) -> Result:
    # Both are loaded first, so that a missing model does not come to light after a long scan.
    posture_model, models = load_posture_model() if posture else None, load_models()
    video, duration = inputs.video, inputs.info.duration
    with progress("Finding people") as advance:
        detections = scan_video(video, duration, models, advance)
    views = find_views(detections.shots, duration)
    tracks, setups = build_tracks(detections, views), inputs.setups(views)
    ignored = {number: setup.ignored for number, setup in setups.items()}
    survey = survey_room(
        tracks, views, marks=inputs.marks, ignored=ignored, teacher_stature=inputs.teacher_stature
    )
    if is_estimated := not inputs.cameras:
        setups = {
            number: replace(setup, camera=survey.cameras.get(number)) for number, setup in setups.items()
        }
    people = find_people(tracks, views, marks=inputs.marks, setups=setups, seats=inputs.seats)
    seats = taken_seats(survey, people, is_survey_plan=is_estimated)
    if is_estimated:
        for seat in seats:
            people.places[seat.rows] = seat.place

    expected = dict.fromkeys([*(mark.key for mark in inputs.marks), *inputs.seats])
    # Whoever has a mark and no seat is the teacher already.
    needs_teacher = inputs.seats and expected.keys() == inputs.seats.keys() and TEACHER not in expected
    walker = TEACHER if needs_teacher else ""
    table = tabulate(people, is_enrolled=bool(expected), walker=walker)
    chart = _chart(seats, names_of(people, is_enrolled=bool(expected), walker=walker))

    postures, made_with = np.full(len(table.times), "", object), detections.models
    if posture_model:
        rows = table.posture_rows()
        with progress("Reading posture") as advance:
            times, boxes = table.times[rows], table.boxes[rows]
            features = read_video(video, times, boxes, posture_model, name=video.name, on_progress=advance)
        postures = table.postures(posture_model.classifier.probabilities(features))
        made_with = made_with | {"posture": posture_model.name}

    found, warnings = table.rows_by_person(), []
    if missing := [name for name in expected if name not in found]:
        warnings.append(f"Not found in their enrolment box or seat: {', '.join(missing)}.")
    calibrated = [view for number, view in enumerate(views) if setups[number].camera]
    if is_estimated and survey.doubt and len(table.times):
        warnings.append(f"{DOUBTS[survey.doubt]}, so there are no metres. Floor points would give them.")
    if calibrated and (lost := spans_outside(calibrated, duration)):
        warnings.append(
            f"The camera moved, so there are no floor positions for {_listed(lost)}. To get them, give floor "
            "points for each view, with a time column that says in which frame they were marked."
        )
    return Result(table, postures, made_with, warnings, chart, survey.error if is_estimated else None)


def _chart(seats: Sequence[TakenSeat], names: Sequence[str]) -> pd.DataFrame:
    """Someone who changed seats is given the one that they sat in most. The nameless are seat-1 and so on."""
    students = {}
    for number, seat in sorted(enumerate(seats, 1), key=lambda pair: len(pair[1].rows)):
        students[names[seat.identity] or f"seat-{number}"] = number
    rows = [
        (student, *seats[number - 1].place.tolist(), f"table-{seats[number - 1].table + 1}")
        for student, number in sorted(students.items(), key=lambda pair: pair[1])
    ]
    return pd.DataFrame(rows, columns=["student", "x", "y", "group"])


def _listed(spans: Sequence[tuple[float, float]]) -> str:
    listed = ", ".join(f"{start:.0f} to {end:.0f} s" for start, end in spans[:10])
    return f"{listed} and more" if spans[10:] else listed
