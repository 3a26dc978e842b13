"""All the stages in order, for one video: what `reid.track_video` and `deskround track` both run."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reid.geometry.views import find_views, spans_outside
from reid.identity.assignment import build_tracks
from reid.identity.people import find_people
from reid.inputs import Inputs
from reid.posture.model import load_posture_model
from reid.posture.reading import read_video
from reid.scanning.scan import load_models, scan_video
from reid.table import Table, tabulate

TEACHER = "teacher"
# From a stage's name to a context, which gives a function that takes the seconds of video done so far.
Progress = Callable[[str], AbstractContextManager[Callable[[float], None]]]


@dataclass(frozen=True, eq=False)
class Result:
    table: Table
    postures: np.ndarray  # for each row of the table, or "" where none was read
    models: dict[str, str]
    warnings: list[str]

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
    people = find_people(tracks, views, marks=inputs.marks, setups=setups, seats=inputs.seats)

    expected = dict.fromkeys([*(mark.key for mark in inputs.marks), *inputs.seats])
    # Whoever has a mark and no seat is the teacher already.
    needs_teacher = inputs.seats and expected.keys() == inputs.seats.keys() and TEACHER not in expected
    table = tabulate(people, is_enrolled=bool(expected), walker=TEACHER if needs_teacher else "")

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
    if inputs.cameras and (lost := spans_outside(calibrated, duration)):
        warnings.append(
            f"The camera moved, so there are no floor positions for {_listed(lost)}. To get them, add floor "
            "points for each new view, with a time column that says in which frame they were marked."
        )
    return Result(table, postures, made_with, warnings)


def _listed(spans: Sequence[tuple[float, float]]) -> str:
    listed = ", ".join(f"{start:.0f} to {end:.0f} s" for start, end in spans[:10])
    return f"{listed} and more" if spans[10:] else listed
