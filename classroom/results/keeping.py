"""What a lesson's analysis keeps of the last one, when it is made again only for someone's consent.

Some results depend on classmates, such as who was nearest. Worked out afresh, they would move.
"""

from collections import defaultdict

from classroom.models.lessons import Lesson
from classroom.models.results import Analysis, Stop, StudentResult, Visit

Visited = dict[int, float | None]  # by student, with a classifier's probability


class KeptResults:
    def __init__(self, lesson: Lesson, changing: list[int] | None) -> None:
        """It keeps nothing of the people in `changing`. With None, nothing at all."""
        self.features: dict[int, bytes] = {}
        self._visited: dict[tuple[int, float, float], Visited] = defaultdict(dict)
        self.has_analysis, self.floor_in_view = False, None
        if changing is None:
            return
        for analysis in Analysis.objects.filter(lesson=lesson):
            self.has_analysis, self.floor_in_view = True, analysis.floor_in_view
        results = StudentResult.objects.filter(analysis=lesson.pk).exclude(student__in=changing)
        self.features = {pk: bytes(packed) for pk, packed in results.values_list("student", "features")}
        for stop in Stop.objects.filter(analysis=lesson.pk).values_list("teacher", "start", "end"):
            self._visited[stop] = {}
        visits = Visit.objects.filter(stop__analysis=lesson.pk, student__in=self.features)
        for teacher, start, end, student, probability in visits.values_list(
            "stop__teacher", "stop__start", "stop__end", "student", "probability"
        ):
            self._visited[teacher, start, end][student] = probability

    def visited(self, stop: Stop, found: Visited) -> Visited:
        kept = self._visited.get((stop.teacher_id, stop.start, stop.end))
        if kept is None:
            return found
        return kept | {pk: probability for pk, probability in found.items() if pk not in self.features}
