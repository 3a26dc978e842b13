"""Stops and visits as rows, with the reason where there are none."""

import json
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from analytics.api.inputs import Inputs
from analytics.detectors import Detector, Method
from analytics.errors import InputError
from analytics.lessons import Lesson
from analytics.readers.tables import FilePath
from analytics.stops import StopParameters, detect_stop_rows
from analytics.tracks import Track

_RULES = [each.value for each in Method if each != Method.CLASSIFIER]


class Found(NamedTuple):
    """Times are seconds on the log's clock, and places are metres."""

    columns: list[str]
    rows: list[tuple[Any, ...]]
    stops: int
    why_empty: str


def choose_detector(parameters: StopParameters, method: str, given: Detector | FilePath | None) -> Detector:
    """A `given` detector, or its file from a tuning, replaces the method and the parameters."""
    if isinstance(given, Detector):
        return given
    if given is None:
        if method not in _RULES:
            raise InputError(
                f"The method is one of {', '.join(_RULES)}, not “{method}”. A classifier comes from tuning."
            )
        return Detector(parameters, Method(method))
    try:
        return Detector.from_json(json.loads(Path(given).read_bytes()))
    except OSError as error:
        raise InputError(f"{given} cannot be opened: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{given} is not a detector.json as tune writes it. Tune again.") from error


def find_stops(inputs: Inputs, parameters: StopParameters) -> Found:
    rows = [
        (lesson, person, *stop)
        for (lesson, person), track in inputs.tracks.items()
        for stop in detect_stop_rows(track, parameters).tolist()
    ]
    why = "" if rows else _why_no_stops(inputs, list(inputs.tracks.values()), parameters)
    return Found(["lesson", "person", "start", "end", "x", "y"], rows, len(rows), why)


def find_visits(inputs: Inputs, detector: Detector) -> Found:
    """A row for each stop and student."""
    columns = ["lesson", "start", "end", "x", "y", "student", *["probability"] * bool(detector.classifier)]
    stops = [
        (lesson.name, astuple(stop), students)
        for lesson in inputs.lessons
        for stop, students in detector.find_visits(lesson, lesson.teacher)
    ]
    rows = [
        (lesson, *stop, student, probability)[: len(columns)]
        for lesson, stop, students in stops
        for student, probability in students.items()
    ]
    why = ""
    if not stops:
        why = _why_no_stops(inputs, [lesson.teacher for lesson in inputs.lessons], detector.parameters)
    elif not rows:
        why = _why_no_visits(inputs.lessons, detector)
    return Found(columns, rows, len(stops), why)


def _why_no_stops(inputs: Inputs, tracks: Sequence[Track], parameters: StopParameters) -> str:
    if not tracks:
        return "The file holds nobody's positions."
    duration, max_gap, spelt = parameters.duration, parameters.max_gap, inputs.spelling
    steps = np.concatenate([np.diff(track.times) for track in tracks])
    if len(steps) and (step := np.median(steps)) > max_gap:
        return (
            f"The samples are {step:,.0f} s apart, and {spelt['max_gap']} is {max_gap:g} s. If the times "
            f"are not seconds, give their unit, as in {spelt['time_unit']}."
        )
    if (longest := max(track.seconds_covered(max_gap) for track in tracks)) < duration:
        return f"No track covers more than {longest:g} s, and {spelt['duration']} is {duration:g} s."
    return (
        f"Nobody stayed within {parameters.radius:g} m for {duration:g} s with no gap. The positions cover "
        f"{floor_size(tracks)}. If that is wrong, so is the unit."
    )


def _why_no_visits(lessons: Sequence[Lesson], detector: Detector) -> str:
    distances = [detector.surroundings(lesson, lesson.teacher).distances.ravel() for lesson in lessons]
    if not np.isfinite(known := np.concatenate(distances)).any():
        return "No student has a seat or a position at the time of a stop."
    if (nearest := np.nanmin(known)) <= detector.parameters.range:
        return f"A student was {nearest:.2f} m from a stop, but the {detector.method} method rules them out."
    return (
        f"The nearest student to any stop is {nearest:,.2f} m away, and the range is "
        f"{detector.parameters.range:g} m. Check that the seats and the positions share a unit and an origin."
    )


def floor_size(tracks: Sequence[Track]) -> str:
    """Like "8.20 by 6.10 m". It makes a wrong unit plain."""
    width, depth = np.ptp([edge(track.xy, axis=0) for track in tracks for edge in (np.min, np.max)], axis=0)
    return f"{width:,.2f} by {depth:,.2f} m"
