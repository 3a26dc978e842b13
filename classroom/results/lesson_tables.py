"""The data behind a lesson's charts, a table at a time, as its audience may see it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from classroom.access.audience import Audience
from classroom.models.lessons import Phase
from classroom.results.measures import tables as measures
from classroom.results.measures.building import Measures
from classroom.results.participation import tables as participation
from classroom.results.participation.summary import Participation
from classroom.results.pixel_paths import picture_paths
from classroom.results.reflection import Reflection

_OWN = {
    "students": ["student", "seat", "seat_x", "seat_y", "status", "visits", "seconds", "share_watched"],
    "stops": ["teacher", "start", "end", "x", "y", "student", "share_watched"],
    "observations": ["start", "end", "student", "event", "share_watched"],
    "positions": ["person", "time", "x", "y"],
    "picture_paths": ["video", "person", "time", "pixel_x", "pixel_y"],
}
_MEASURES, _PARTICIPATION = (
    {table.name: list(table.columns) for table in module.TABLES} for module in (measures, participation)
)
COLUMNS = _OWN | _MEASURES | _PARTICIPATION


def lesson_table(
    name: str, audience: Audience, reflection: Reflection, names: Mapping[int, str], phase: Phase | None
) -> Iterator[Iterable[Any]]:
    """The header, then the rows. Only measures go by the phase."""
    rows: Iterable[Any]
    if name in _OWN:
        rows = _own_rows(name, reflection)
    elif name in _MEASURES:
        rows = map(dict.values, Measures(audience, reflection).tables(phase)[name])
    else:
        rows = map(dict.values, participation.participation_tables(Participation(audience, reflection))[name])
    is_person = [column in (*measures.PEOPLE, "person") for column in COLUMNS[name]]
    yield COLUMNS[name]
    for row in rows:
        yield [names.get(cell) if is_id else cell for cell, is_id in zip(row, is_person, strict=True)]


def _own_rows(name: str, reflection: Reflection) -> Iterator[tuple[Any, ...]]:
    share = reflection.share_watched
    if name == "students":
        for each in reflection.students:
            place = each.seat or (None, None)
            yield each.id, each.seat_label, *place, each.status, *reflection.figures(each), share
    elif name == "stops":
        for stop in reflection.stops:
            for student in stop.students or [0]:
                yield stop.teacher, stop.start, stop.end, round(stop.x, 3), round(stop.y, 3), student, share
    elif name == "observations":
        for row in reflection.observations:
            yield from ((row.start, row.end, student, row.event, share) for student in row.students or [0])
    elif name == "positions":
        for person, track in reflection.tracks.items():
            for time, (x, y) in zip(track.times.tolist(), track.xy.round(3).tolist(), strict=True):
                yield person, time, x, y
    else:
        for video, paths in picture_paths(reflection):
            for person, times, feet in paths:
                for time, (x, y) in zip(times.tolist(), feet.astype(int).tolist(), strict=True):
                    yield video.pk, person, time, x, y
