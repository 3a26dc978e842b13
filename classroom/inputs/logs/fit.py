"""Checks that a readable log belongs to this lesson and this room. One that does not would mislead."""

import datetime
from collections.abc import Mapping, Sequence

import numpy as np
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from numpy.typing import ArrayLike

from analytics.errors import InputError, MissingAnswer
from analytics.lessons import natural_order
from analytics.readers import label_key, listed
from analytics.tracks import Track
from classroom.models.lessons import LONGEST_LESSON_SECONDS
from classroom.models.sources import Source

MOST_OBSERVATIONS = 20_000
# Sensors overshoot walls, and people step into the corridor.
ROOM_MARGIN = 1.0
# A room's worth of metres read as centimetres comes to less than this.
SMALLEST_PLAUSIBLE_COORDINATE = 0.2


def choose_lesson(source: Source, spans: Mapping[str, tuple[float, float]], is_absolute: bool) -> str:
    """`spans` holds the first and last time of each lesson in the file."""
    if not spans:
        raise InputError(_("%s has no usable rows. Export it again, and upload that.") % source.name)
    named = [key for key in spans if label_key(key) == label_key(source.lesson_key)]
    if named or (len(spans) == 1 and (not source.lesson_key or "" in spans)):
        return next(iter(named or spans))
    start, end = _window(source, is_absolute)
    at_the_time = [key for key, (first, last) in spans.items() if first < end and last >= start]
    if is_absolute and len(at_the_time) == 1 and not source.lesson_key:
        return at_the_time[0]
    raise MissingAnswer(
        _("%(file)s holds these lessons: %(keys)s. Say which is this one.")
        % {"file": source.name, "keys": listed(sorted(spans, key=natural_order))},
        "lesson_key",
    )


def lesson_window(source: Source, times: Sequence[ArrayLike], is_absolute: bool) -> tuple[float, float]:
    """The stretch of the file's own clock that falls in the lesson."""
    everything, (start, end) = np.concatenate(times), _window(source, is_absolute)
    inside = everything[(everything >= start) & (everything < end)]
    if not len(inside):
        raise _outside_lesson(source, everything.min(), everything.max(), is_absolute)
    if inside.max() - (inside.min() if is_absolute else start) > LONGEST_LESSON_SECONDS:
        raise InputError(
            _(
                "%s runs past the limit of 4 hours for a lesson. Give the lesson a start time and a "
                "length, or set the clock offset on the file's page."
            )
            % source.name
        )
    return start, end


def check_inside_room(source: Source, tracks: Sequence[Track]) -> None:
    if source.lesson.room.is_drawn:
        raise InputError(
            _(
                "This lesson's room was drawn from a video, so the coordinates in %s have no place on it. "
                "Add the log to a lesson in a room that an admin has measured."
            )
            % source.name
        )
    room, xy = source.lesson.kept_room, np.concatenate([track.xy for track in tracks])
    corner, size = np.array([room.min_x, room.min_y]), np.array([room.width, room.depth])
    inside = (xy >= corner - ROOM_MARGIN) & (xy <= corner + size + ROOM_MARGIN)
    if inside.all(axis=1).mean() >= 0.5 and np.abs(xy).max() >= SMALLEST_PLAUSIBLE_COORDINATE:
        return
    (low_x, low_y), (high_x, high_y) = np.percentile(xy, [1, 99], axis=0)
    raise InputError(
        _(
            "The positions in %(file)s do not fit the room: x runs from %(low_x).4g to %(high_x).4g m and y "
            "from %(low_y).4g to %(high_y).4g m, in a room of %(width).4g by %(depth).4g m. Check the unit "
            "on the file's page, or ask an admin to check the room's size and sensor coordinates."
        )
        % {
            "file": source.name,
            "low_x": low_x,
            "high_x": high_x,
            "low_y": low_y,
            "high_y": high_y,
            "width": room.width,
            "depth": room.depth,
        }
    )


def check_observation_count(source: Source, count: int) -> None:
    if count > MOST_OBSERVATIONS:
        raise InputError(
            _("%(file)s has more than the limit of %(most)d observations for one lesson. Split it by lesson.")
            % {"file": source.name, "most": MOST_OBSERVATIONS}
        )


def _window(source: Source, is_absolute: bool) -> tuple[float, float]:
    lesson = source.lesson
    length = lesson.minutes * 60 if lesson.minutes else LONGEST_LESSON_SECONDS
    if not is_absolute:
        start, end = 0.0, float(length if lesson.minutes else np.inf)
    elif lesson.start_time is not None:
        start = lesson.unix_time(lesson.start_time)
        end = start + length
    else:
        start, end = lesson.unix_time(), lesson.unix_time(datetime.time.max)
    return start - source.offset, end - source.offset


def _outside_lesson(source: Source, first: float, last: float, is_absolute: bool) -> InputError:
    if not is_absolute:
        return InputError(
            _(
                "%(file)s runs from second %(first).0f to %(last).0f, which is outside the lesson. "
                "Set the clock offset on the file's page."
            )
            % {"file": source.name, "first": first, "last": last}
        )
    zone = source.lesson.time_zone
    first_seen, last_seen = (
        date_format(source.lesson.local_time(time), "j F Y, H:i") for time in (first, last)
    )
    return InputError(
        _(
            "%(file)s was recorded from %(first)s to %(last)s (%(zone)s), which is not when this lesson was. "
            "Change the lesson's date or time, or upload another file."
        )
        % {"file": source.name, "first": first_seen, "last": last_seen, "zone": zone}
    )
