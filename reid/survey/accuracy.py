"""How far a fitted camera can be trusted."""

import numpy as np
from scipy.spatial.distance import pdist

from reid.survey.calibration import Calibration, Fit

DRAWS = 40
# Metres. A visit rests on distances in this range.
NEAR = (0.3, 3)
MAX_PLACES = 80


def expected_error(calibration: Calibration, fit: Fit) -> float:
    """The median error of a distance under 3 m, over cameras drawn from the posterior and noisy depths."""
    random = np.random.default_rng(0)
    places, _, depth_sigmas = calibration.locate(fit.unknowns, fit.weights)
    used = np.arange(calibration.seats) if calibration.seats >= 4 else random.permutation(len(places))
    used = used[:MAX_PLACES]
    distances = pdist(places[used])
    is_near = (distances > NEAR[0]) & (distances < NEAR[1])
    if not is_near.any():
        return np.inf
    errors = []
    for unknowns in random.multivariate_normal(fit.unknowns, fit.covariance, DRAWS, check_valid="ignore"):
        drawn = calibration.locate(unknowns, fit.weights)[0] * np.exp(random.normal(0, depth_sigmas))[:, None]
        errors.append(np.abs(pdist(drawn[used]) - distances)[is_near])
    return float(np.median(np.nan_to_num(errors, nan=np.inf)))
