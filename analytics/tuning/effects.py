"""Least-squares regression of the score on the parameters, and a t-test's power analysis."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from scipy.stats import zscore
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.power import TTestIndPower

from analytics.errors import InputError
from analytics.tuning.search import Trial

ALPHA = 0.05


@dataclass(frozen=True)
class Effect:
    term: str
    beta: float
    low: float
    high: float
    p: float


@dataclass(frozen=True)
class Regression:
    effects: list[Effect]
    r_squared: float


@dataclass(frozen=True)
class StudySize:
    """Stops for a two-sided t-test between two groups of them."""

    per_group: int
    detected: int  # so that twice `per_group` are true visits, as the paper advises
    diluted: int  # if false stops cannot be weeded out, and so shrink the effect
    lessons: int


def regress(grid: Sequence[Trial]) -> Regression | None:
    """The mean of precision and recall on the standardised parameters. None if all settings score alike."""
    outcome = np.array([(trial.score.precision + trial.score.recall) / 2 for trial in grid])
    if np.ptp(outcome) == 0:
        return None
    parameters = zscore([astuple(trial.parameters)[:3] for trial in grid])
    fit = OLS(outcome, np.column_stack([np.ones(len(grid)), parameters])).fit()
    rows = np.column_stack([fit.params, fit.conf_int(ALPHA), fit.pvalues]).tolist()
    terms = ("intercept", "duration", "radius", "range")
    return Regression(
        [Effect(term, *row) for term, row in zip(terms, rows, strict=True)], float(fit.rsquared)
    )


def check_power(effect_size: float, power: float) -> None:
    if not 0.05 <= effect_size <= 2:
        raise InputError(f"The effect size is Cohen's d, from 0.05 to 2, not {effect_size:g}.")
    if not 0.5 <= power <= 0.99:
        raise InputError(f"The power must be from 0.5 to 0.99, not {power:g}.")


def study_size(effect_size: float, power: float, *, precision: float, stops_per_lesson: float) -> StudySize:
    check_power(effect_size, power)
    per_group = math.ceil(TTestIndPower().solve_power(effect_size, power=power, alpha=ALPHA))
    detected = math.ceil(2 * per_group / precision)
    return StudySize(
        per_group, detected, math.ceil(2 * per_group / precision**2), math.ceil(detected / stops_per_lesson)
    )
