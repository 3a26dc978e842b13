"""The x and y columns, and the unit that they are in."""

import re

import numpy as np

from analytics.errors import InputError, MissingAnswer
from analytics.readers.numbers import read_numbers
from analytics.readers.options import UNITS
from analytics.readers.tables import Table
from analytics.thresholds import READING
from analytics.tracks import Floats

_SPELLINGS = ("chosen{}", "{}", "pos{}", "{}pos", "position{}", "{}position", "{}coordinate", "coordinates{}")
COORDINATE_HEADINGS = {
    axis: tuple(spelling.format(axis) for spelling in (*_SPELLINGS, "datacoordinates{}")) for axis in "xyz"
}

_UNIT_NAMES = {
    "mm": r"mm|millimet(re|er)s?",
    "cm": r"cm|centimet(re|er)s?",
    "m": r"m|met(re|er)s?",
    "ft": r"ft|feet|foot",
}
_LARGEST_COORDINATE = 1e8


def read_xy(
    table: Table, given: float | None, *, fixed: float | None = None, usual: float | None = None
) -> tuple[Floats, float]:
    """Points in metres, NaN where missing, and the metres per unit that were used.

    A unit in the headings, or `fixed` by the format, outranks the one `given`, which may be meant
    for another file. Where the columns only resemble a format, its `usual` unit is a default.
    """
    stated = _stated_unit(table) or fixed
    scale = stated or given or usual
    xy = np.empty((len(table), 2))
    if scale:
        for index, axis in enumerate("xy"):
            xy[:, index] = read_numbers(table, axis, metres_per_unit=scale)
    if scale and usual and not stated and not np.isnan(xy).all():
        farthest = max(np.nanmax(xy), -np.nanmin(xy))
        if not given and farthest * usual < READING.room_metres[0]:
            scale = None
        elif given and farthest * given > READING.room_metres[1] >= farthest * usual:
            scale = usual
    if not scale:
        raise missing_unit(table)
    # Some loggers write their largest number for "no position".
    xy[(xy > _LARGEST_COORDINATE / scale) | (xy < -_LARGEST_COORDINATE / scale)] = np.nan
    xy *= scale
    return xy, scale


def missing_unit(table: Table) -> MissingAnswer:
    return MissingAnswer(
        f"{table.name} does not say what unit its x and y are in. Give the unit or the scale.", "unit"
    )


def _stated_unit(table: Table) -> float | None:
    x, y = table.columns["x"], table.columns["y"]
    units = {unit for unit, name in _UNIT_NAMES.items() for axis in (x, y) if re.fullmatch(name, axis.unit)}
    if len(units) > 1:
        raise InputError(f"{table.name}: {x.heading} and {y.heading} are in different units. Use one.")
    return UNITS[units.pop()] if units else None
