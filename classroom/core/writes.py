"""Helpers that every write shares."""

import datetime
import math
from collections.abc import Iterable
from typing import TypeVar

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext as _

M = TypeVar("M", bound=models.Model)


class TooLarge(ValidationError):
    """A file is past a stated limit."""


def check_row(row: models.Model, *, exclude: Iterable[str] = ()) -> None:
    # NaN passes every minimum and maximum, since no comparison with it is true.
    if any(isinstance(value, float) and not math.isfinite(value) for value in vars(row).values()):
        raise ValidationError(_("Numbers must be finite."))
    empty = [field.name for field in row._meta.fields if field.null and getattr(row, field.attname) is None]
    row.full_clean(exclude=[*exclude, *empty])


def check_day(day: datetime.date) -> None:
    """For a day that is counted from, since the calendar's first has none before it."""
    if not 1900 <= day.year <= 2999:
        raise ValidationError(_("Give a day between the years 1900 and 2999."))


def save_row(row: M) -> M:
    check_row(row)
    row.save()
    return row
