"""Prints what `analytics.api` finds for `stops` and `visits`. Only results go to stdout."""

import io
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click
from defusedcsv import csv
from tqdm import tqdm

from analytics.api.detection import Found, find_stops, find_visits, floor_size
from analytics.api.inputs import Inputs
from analytics.detectors import Detector
from analytics.stops import StopParameters


class CommandInputs(Inputs):
    spelling = {
        "unit": "--unit mm|cm|m|ft or --scale METRES_PER_UNIT",
        "unit_or_scale": "--unit or --scale",
        "day_first": "--day-first or --month-first",
        "time_zone": "--time-zone, as in --time-zone Europe/Oslo",
        "person": "--person ID",
        "columns": "--column, --seats-column or --log-column to say which is which, as in --column x=East",
        "visit_events": "--visit-event NAME",
        "time_unit": '--column "time=timestamp (ms)"',
        "duration": "--duration",
        "max_gap": "--max-gap",
        "offset": "--offset {:g}",
    }


def take_parameters(options: dict[str, Any]) -> StopParameters:
    """Removes them from `options`, which leaves what `read_inputs` takes."""
    return StopParameters(**{field.name: options.pop(field.name) for field in fields(StopParameters)})


def read_inputs(positions: Path, **options: Any) -> Inputs:
    with _showing(f"Reading {positions}"):
        return CommandInputs(positions, **options)


def print_stops(inputs: Inputs, parameters: StopParameters) -> None:
    with _showing("Finding stops"):
        found = find_stops(inputs, parameters)
    _print(inputs, found, f"Found {_count(found.stops, 'stop')}.")


def print_visits(inputs: Inputs, detector: Detector) -> None:
    with _showing("Finding visits"):
        found = find_visits(inputs, detector)
    _print(inputs, found, f"Found {_count(len(found.rows), 'visit')} in {_count(found.stops, 'stop')}.")


def introduce(inputs: Inputs) -> None:
    """Call it only once all input is accepted, so that an error stands alone."""
    if tracks := list(inputs.log.tracks.values()):
        samples = _count(sum(map(len, tracks)), "sample")
        say(f"{inputs.name}: {samples} in {_count(len(tracks), 'track')}, over {floor_size(tracks)}.")
    say(*inputs.notes)


def say(*messages: str) -> None:
    for message in filter(None, messages):
        click.echo(message, err=True)


def _print(inputs: Inputs, found: Found, summary: str) -> None:
    introduce(inputs)
    clock = inputs.log.clock.format
    formats: dict[str, Callable[[float], str]] = {"start": clock, "end": clock, "x": _metres, "y": _metres}
    formats["probability"] = "{:.3f}".format
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(found.columns)
    for row in found.rows:
        writer.writerow([formats.get(name, str)(cell) for name, cell in zip(found.columns, row, strict=True)])
    click.echo(text.getvalue().encode(), nl=False)  # UTF-8 whatever the console's code page
    say(summary, found.why_empty)


def _metres(value: float) -> str:
    return f"{round(value, 4) + 0.0:.4f}"  # adding 0 turns -0 into 0


def _showing(step: str) -> tqdm:
    return tqdm(desc=step, bar_format="{desc}", disable=None, leave=False)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
