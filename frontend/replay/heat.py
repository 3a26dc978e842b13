"""The replay's heat map, for the plan, its table and its download."""

import math
from collections.abc import Collection

from django import forms
from django.http import Http404, QueryDict

from analytics.measures.heat import Square, heat_map
from analytics.thresholds import WALKING
from classroom.results.reflection import Reflection
from frontend.replay.data import as_drawn, people

# The page holds times in hundredths of a second.
_TOLERANCE = 0.011


class _Choice(forms.Form):
    people = forms.RegexField(r"\A[0-9]{1,18}(,[0-9]{1,18})*\Z", required=False)
    start = forms.FloatField(required=False)
    end = forms.FloatField(required=False)


def heat_asked(reflection: Reflection, query: QueryDict) -> tuple[list[int], list[Square]]:
    """Whose map it is, and its squares inside the room, warmest first."""
    choice = _Choice(query)
    if not choice.is_valid():
        raise Http404
    asked, room = choice.cleaned_data, reflection.lesson.kept_room
    whose = _whose(reflection, [int(each) for each in asked["people"].split(",") if each])
    squares = heat_map(
        [as_drawn(reflection.tracks[person]) for person in whose if person in reflection.tracks],
        ((asked["start"] or 0) - _TOLERANCE, asked["end"] or math.inf),
        corner=(room.min_x, room.min_y),
        max_gap=room.max_gap + _TOLERANCE,
    )
    # The last row and column may reach past a wall.
    reach = WALKING.heat_cell_metres / 2 - 1e-9
    inside = [
        Square(*(round(value, 3) for value in each))
        for each in squares
        if 0 < each.x - room.min_x < room.width + reach and 0 < each.y - room.min_y < room.depth + reach
    ]
    return whose, sorted(inside, key=lambda each: (-each.seconds, each.first_time))


def _whose(reflection: Reflection, chosen: Collection[int]) -> list[int]:
    """With nobody chosen it is the teachers' map, since a seated class would drown them out."""
    shown = [each["id"] for each in people(reflection)]
    teachers = [each.id for each in reflection.teachers if each.id in reflection.tracks]
    return [each for each in shown if each in chosen] or teachers or shown
