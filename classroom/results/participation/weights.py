"""Each teacher's weights: the defaults, until their own ratings give better ones for later lessons."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from django.db.models import OuterRef, Subquery

from analytics.participation.fusion import Weights
from analytics.participation.learning import Trial, learn
from classroom.models.lessons import Lesson
from classroom.models.participation import LearnedWeights, Rating
from classroom.models.results import StudentResult
from classroom.results.participation.stored import features_allowed
from classroom.school.lessons.facts import learned_by_teachers_of

MOST_RATINGS = 1000


@dataclass(frozen=True)
class WeightsInUse:
    weights: Weights
    is_learned: bool = False
    trial: Trial | None = None


def weights_of(learned: dict[str, Any] | None) -> WeightsInUse:
    """From a lesson's `learned_weights`."""
    if learned is None:
        return WeightsInUse(Weights())
    weights = Weights.from_vector(learned["weights"]) if learned["weights"] else Weights()
    return WeightsInUse(weights, bool(learned["weights"]), Trial(**learned["trial"]))


def learn_weights(teacher: int) -> None:
    rated = rated_features(teacher)
    weights, trial = learn(rated.features, rated.levels, rated.lessons)
    LearnedWeights.objects.update_or_create(
        teacher_id=teacher,
        defaults={"weights": weights and weights.to_vector().tolist(), "trial": asdict(trial)},
    )
    for lesson in Lesson.objects.filter(teachers=teacher, is_finished=False):
        Lesson.objects.filter(pk=lesson.pk).update(learned_weights=learned_by_teachers_of(lesson))


@dataclass(frozen=True, eq=False)
class Rated:
    features: np.ndarray
    levels: np.ndarray
    lessons: np.ndarray


def rated_features(teacher: int) -> Rated:
    result = StudentResult.objects.filter(analysis=OuterRef("lesson"), student=OuterRef("student"))
    ratings = Rating.objects.filter(teacher=teacher).annotate(features=Subquery(result.values("features")))
    latest = ratings.exclude(features=None).order_by("-pk")[:MOST_RATINGS]
    rows = list(latest.values_list("student", "features", "level", "lesson"))
    students, packed, levels, lessons = zip(*rows, strict=True) if rows else [()] * 4
    return Rated(features_allowed(students, packed), np.array(levels, int), np.array(lessons, int))
