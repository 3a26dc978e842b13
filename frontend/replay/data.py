"""What the replay's scripts are given. Times are seconds from the lesson's start, and places are metres."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from django.urls import reverse

from analytics.tracks import Track
from classroom.access.audience import Audience
from classroom.access.rules import allowed
from classroom.models.reflecting import Note
from classroom.models.results import Basis
from classroom.results.reflection import Reflection, Status
from frontend.charts import style
from frontend.charts.paths import medians_of_three
from frontend.names import names_in_reflection

Data = dict[str, Any]

NEIGHBOUR_SECONDS = 1.5
FARTHEST = 1e6


def scene(reflection: Reflection) -> Data:
    """What stays the same while the page is open."""
    room = reflection.lesson.kept_room
    return {
        "lesson": reflection.lesson.pk,
        "recorded": {"start": reflection.span.start, "end": reflection.span.end},
        "maxGap": room.max_gap,
        "room": {**room.edges, "picture": reverse("api:room-plan", args=[room.pk]) if room.plan else None},
        "people": people(reflection),
        "tracks": {person: packed(track) for person, track in reflection.tracks.items()},
    }


def people(reflection: Reflection) -> list[Data]:
    names = names_in_reflection(reflection)
    teachers = [
        {"id": each.id, "name": names[each.id], "colour": style.teacher_colour(index), "isTeacher": True}
        for index, each in enumerate(reflection.teachers)
    ]
    return teachers + [
        {
            "id": each.id,
            "name": names[each.id],
            "colour": style.student_colour(each.id),
            "seat": each.seat,
            "areVisitsKnown": each.status != Status.UNKNOWN,
        }
        for each in reflection.students
        if each.status != Status.ABSENT
    ]


def events(reflection: Reflection, audience: Audience) -> list[Data]:
    """Everything on the time line, in order. `isCounted` marks what the visits are counted from."""
    notes = allowed(audience.user, Note).filter(lesson=reflection.lesson).select_related("lesson")
    are_logs_counted = reflection.basis == Basis.OBSERVATIONS
    rows = [
        *(
            _event("phase", each.start, each.end, id=each.pk, type=each.kind, name=each.name)
            | {"text": str(each)}
            for each in reflection.phases
        ),
        *(_event("note", each.time, each.time, id=each.pk, text=audience.words(each)) for each in notes),
        *(
            _event("stop", each.start, each.end, teacher=each.teacher, students=each.students)
            | {"place": [round(each.x, 2), round(each.y, 2)], "isCounted": True}
            for each in reflection.stops
        ),
        *(
            _event("logged", each.start, each.end, students=each.students, text=each.event)
            | {"isCounted": are_logs_counted}
            for each in reflection.observations
        ),
        *(
            _event("wrong", each.time, each.time, id=each.pk, students=[each.student_id])
            for each in reflection.wrong_visits
        ),
    ]
    return sorted(rows, key=lambda row: row["start"])


def _event(kind: str, start: float, end: float, **details: Any) -> Data:
    return {"kind": kind, "start": round(start, 2), "end": round(end, 2), "students": [], **details}


def packed(track: Track) -> Data:
    x, y = _steadied(track).T
    return steps({"times": track.times, "x": x, "y": y}, scale=100)


def as_drawn(track: Track) -> Track:
    """The samples that the page unpacks."""
    times, x, y = np.cumsum(list(packed(track).values()), axis=1) / 100
    kept = np.diff(times, append=np.inf) > 0
    return Track(times[kept], np.column_stack([x, y])[kept], track.readings[kept])


def steps(columns: Mapping[str, np.ndarray], *, scale: int) -> Data:
    """Whole numbers, each as the step from the one before, which are short and compress well."""
    whole = {
        name: np.rint(np.clip(each, -FARTHEST, FARTHEST) * scale).astype(np.int64)
        for name, each in columns.items()
    }
    return {name: np.diff(each, prepend=0).tolist() for name, each in whole.items()}


def _steadied(track: Track) -> np.ndarray:
    """The median of each three seconds in a row, or a sensor's jitter would make still people dance."""
    xy, is_close = track.xy.copy(), np.diff(track.times) <= NEIGHBOUR_SECONDS
    np.copyto(xy[1:-1], medians_of_three(track.xy)[1:-1], where=(is_close[:-1] & is_close[1:])[:, None])
    return xy
