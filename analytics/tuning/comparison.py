"""Model selection: tunes every method, and compares them by cross-validated F1."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from analytics.detectors import Detector, Method
from analytics.lessons import Lesson
from analytics.scoring import Score
from analytics.stops import StopParameters
from analytics.thresholds import TUNING
from analytics.tuning.counting import ObservedVisits
from analytics.tuning.folds import FoldBy, Folds, make_folds
from analytics.tuning.search import Search, Trial, choose, count_detector, score_of, search


@dataclass(frozen=True)
class Candidate:
    """`detector` is tuned on everything. `folds` holds the scores of the same recipe without each fold."""

    name: str
    detector: Detector | None
    folds: list[Score]

    @property
    def held_out(self) -> Score:
        return sum(self.folds, Score())

    @property
    def f1_deviation(self) -> float:
        return float(np.std([score.f1 for score in self.folds], ddof=1)) if len(self.folds) > 1 else 0.0


@dataclass(frozen=True)
class Comparison:
    """Counts and settings only: it holds nothing about any one person."""

    grid: Search
    current: Candidate
    methods: list[Candidate]
    as_groups: Score | None  # the group method, held out, where any member stands for the group
    lessons: int
    visits: int
    has_sensed_facing: bool
    stops_near_students: int  # by the recommended method

    @property
    def recommended(self) -> Candidate | None:
        return _recommend(self.methods)

    def candidates(self, cut_off: float) -> dict[str, Candidate]:
        """The detector in use, the paper's two choices, and each method at its best F1."""
        chosen, validations = choose(self.grid.grid(), cut_off), self.grid.cross_validate(cut_off)
        papers = [
            Candidate(
                name,
                Detector(trial.parameters) if trial else None,
                [
                    row.trial.score if row.trial else self.grid.nothing_found(row.fold - 1)
                    for row in validations
                    if row.choice == name
                ],
            )
            for name, trial in chosen.items()
        ]
        return {each.name: each for each in (self.current, *papers, *self.methods)}

    def to_json(self) -> dict[str, Any]:
        return {
            **vars(self),
            "grid": {
                "max_gap": self.grid.settings[0].max_gap,
                "folds": self.grid.folds.names,
                "kind": self.grid.folds.kind,
                "counts": self.grid.counts.tolist(),
            },
            "current": asdict(self.current),
            "methods": [asdict(each) for each in self.methods],
            "as_groups": self.as_groups and asdict(self.as_groups),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Comparison":
        grid = stored["grid"]
        folds = Folds(grid["kind"], grid["folds"], {}, np.empty(0))
        parts = {
            "grid": Search.of_usual_grid(grid["max_gap"], folds, np.array(grid["counts"])),
            "current": _stored_candidate(stored["current"]),
            "methods": [_stored_candidate(each) for each in stored["methods"]],
            "as_groups": stored["as_groups"] and Score(**stored["as_groups"]),
        }
        return cls(**{**stored, **parts})


def compare(
    lessons: Sequence[Lesson],
    current: Detector,
    *,
    fold_by: FoldBy = "period",
    on_lesson_done: Callable[[], object] = lambda: None,
) -> Comparison:
    folds, max_gap = make_folds(lessons, fold_by), current.parameters.max_gap
    logs = [ObservedVisits(lesson, folds) for lesson in lessons]
    has_groups = any(any(lesson.groups.values()) for lesson in lessons)
    rules = [each for each in Method if each != Method.CLASSIFIER and (has_groups or each != Method.GROUP)]
    searches = search(lessons, max_gap, methods=rules, folds=folds, on_lesson_done=on_lesson_done)
    methods = [*(_rule(method, result) for method, result in searches.items()), _classifier(logs, searches)]
    best = _recommend(methods)
    return Comparison(
        searches[Method.RANGE],
        Candidate("current", current, [score_of(fold[0]) for fold in count_detector(logs, current)]),
        methods,
        _as_groups(logs, searches[Method.GROUP]) if Method.GROUP in searches else None,
        len(lessons),
        sum(len(log.named) for log in logs),
        any(not np.isnan(teacher.facing).all() for lesson in lessons for teacher in lesson.teachers),
        sum(
            bool(students)
            for lesson in lessons
            for teacher in lesson.teachers
            for _stop, students in (best.detector if best and best.detector else current).find_visits(
                lesson, teacher
            )
        ),
    )


def _best(trials: Sequence[Trial]) -> Trial:
    return max(trials, key=lambda trial: (round(trial.score.f1, 12), trial.score.precision))


def _tested(folds: Folds) -> range:
    return range(len(folds.names) if len(folds.names) > 1 else 0)


def _rule(method: Method, result: Search) -> Candidate:
    best = _best(result.grid())
    scores = [
        result.on_fold(fold, _best(result.grid(without_fold=fold)).parameters).score
        for fold in _tested(result.folds)
    ]
    return Candidate(method.value, Detector(best.parameters, method) if best.score.hits else None, scores)


def _classifier(logs: Sequence[ObservedVisits], searches: dict[Method, Search]) -> Candidate:
    """Cross-validates the classifier. In each fold, it finds stops with the best rule's setting."""
    from analytics.tuning.learning import learn  # loads scikit-learn, which reading a result does not need

    def learnt(fold: int | None) -> Detector | None:
        rules = [_best(result.grid(without_fold=fold)) for result in searches.values()]
        return learn(logs, _best(rules).parameters, without_fold=fold)

    grid = searches[Method.RANGE]
    scores = [
        score_of(count_detector(logs, detector)[fold, 0])
        if (detector := learnt(fold))
        else grid.nothing_found(fold)
        for fold in _tested(grid.folds)
    ]
    return Candidate(Method.CLASSIFIER.value, learnt(None), scores)


def _as_groups(logs: Sequence[ObservedVisits], result: Search) -> Score:
    """The held-out score by group and not by student: a visit to any member is a visit to the group."""
    total = Score()
    for fold in _tested(result.folds):
        parameters = _best(result.grid(without_fold=fold)).parameters
        for log in logs:
            total += score_of(_count_groups(log, parameters)[fold, 0])
    return total


def _count_groups(log: ObservedVisits, parameters: StopParameters) -> np.ndarray:
    lesson, detector, firsts = log.lesson, Detector(parameters, Method.GROUP), dict[str, str]()
    stand_in = {
        student: firsts.setdefault(group, student) for student, group in lesson.groups.items() if group
    }
    rows = [
        replace(row, students=tuple({stand_in.get(each, each) for each in row.students}))
        for row in lesson.observations
    ]
    members = np.array(
        [[stand_in.get(each, each) == first for each in lesson.students] for first in lesson.students]
    )
    teachers = []
    for teacher in lesson.teachers:
        around = detector.surroundings(lesson, teacher)
        costs = np.where(
            members.reshape(len(members), len(members)), detector.costs(around)[:, None, :], np.inf
        )
        teachers.append((around.stops, costs.min(axis=2, initial=np.inf)))
    return ObservedVisits(replace(lesson, observations=rows), log.folds).count(teachers, [detector.limit])


def _recommend(methods: Sequence[Candidate]) -> Candidate | None:
    useful = [each for each in methods if each.detector and each.held_out.hits]
    best = max((each.held_out.f1 for each in useful), default=0)
    return next((each for each in useful if each.held_out.f1 >= best - TUNING.worthwhile_gain), None)


def _stored_candidate(stored: dict[str, Any]) -> Candidate:
    detector = stored["detector"] and Detector.from_json(stored["detector"])
    return Candidate(stored["name"], detector, [Score(**score) for score in stored["folds"]])
