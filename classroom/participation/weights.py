"""Each teacher's weights: the defaults, until their own ratings give better ones."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass

import numpy as np
from django.db.models import OuterRef, Subquery

from analytics.participation.fusion import Weights
from analytics.participation.learning import Trial, learn
from classroom.participation.models import LearnedWeights, Rating
from classroom.participation.stored import features_allowed
from classroom.results.models import StudentResult

MOST_RATINGS = 1000


@dataclass(frozen=True)
class WeightsInUse:
    weights: Weights
    is_learned: bool = False
    trial: Trial | None = None


def weights_of(teachers: Iterable[int]) -> WeightsInUse:
    """Of co-teachers, the first who has learned ones."""
    return choose_weights(LearnedWeights.objects.filter(teacher__in=list(teachers)))


def choose_weights(rows: Iterable[LearnedWeights]) -> WeightsInUse:
    row = min(rows, key=lambda each: (each.weights is None, each.pk), default=None)
    if row is None:
        return WeightsInUse(Weights())
    weights = Weights.from_vector(row.weights) if row.weights else Weights()
    return WeightsInUse(weights, bool(row.weights), Trial(**row.trial))


def learn_weights(teacher: int) -> None:
    rated = rated_features(teacher)
    weights, trial = learn(rated.features, rated.levels, rated.lessons)
    LearnedWeights.objects.update_or_create(
        teacher_id=teacher,
        defaults={"weights": weights and weights.to_vector().tolist(), "trial": asdict(trial)},
    )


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
