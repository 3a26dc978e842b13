"""Suggests names from the seating chart. A suggestion counts for nothing until a user confirms it."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from classroom.sources.models import Positions, Source

FURTHEST_FROM_SEAT = 0.8
# Someone who keeps within this of one place half the time is sitting there.
SITTING_SPREAD = 0.5
WALKING_SPREAD = 1.0


def suggest_people(source: Source) -> dict[int, int]:
    """A person's id for each unnamed found person's. The caller checks the person's consent."""
    lesson = source.lesson
    named = set(source.found_people.exclude(person=None).values_list("person", flat=True))
    rows = Positions.objects.filter(found_person__in=source.found_people.unnamed())
    tracks = {row.found_person_id: track.xy for row in rows if len(track := row.track)}
    usual_place = {pk: np.median(xy, axis=0) for pk, xy in tracks.items()}
    from_usual = {pk: np.linalg.norm(xy - usual_place[pk], axis=1) for pk, xy in tracks.items()}
    suggestions = {}

    teachers = list(lesson.teachers.values_list("pk", flat=True))
    walkers = [pk for pk in tracks if np.percentile(from_usual[pk], 75) > WALKING_SPREAD]
    if len(teachers) == 1 and teachers[0] not in named and len(walkers) == 1:
        suggestions[walkers[0]] = teachers[0]

    sitters = [pk for pk in tracks if pk not in suggestions and np.median(from_usual[pk]) < SITTING_SPREAD]
    # Students without consent keep their seats here, or they would be suggested as a neighbour.
    free = list(lesson.placements.filter(is_absent=False).exclude(x=None).exclude(student__in=named))
    if sitters and free:
        distances = cdist([usual_place[pk] for pk in sitters], [each.position for each in free])
        # Of two figures at one seat, the one seen for longer is the better guess.
        seen = np.array([[len(tracks[pk])] for pk in sitters])
        cost = (np.minimum(distances, FURTHEST_FROM_SEAT) ** 2 - FURTHEST_FROM_SEAT**2) * np.sqrt(seen)
        for sitter, seat in zip(*linear_sum_assignment(cost), strict=True):
            if distances[sitter, seat] < FURTHEST_FROM_SEAT:
                suggestions[sitters[sitter]] = free[seat].student_id
    return suggestions
