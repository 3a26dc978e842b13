"""How far a fitted camera can be trusted."""

import numpy as np
from scipy.spatial.distance import pdist

from reid.survey.calibration import Fit
from reid.survey.thresholds import SURVEY

DRAWS = 40
# Metres. A visit rests on distances in this range.
NEAR = (0.3, 3)
MAX_PLACES = 80
# Metres. No box is centred on its person, however well the camera is known.
UNMODELLED = 0.08


def expected_error(fit: Fit) -> float:
    """The median error of a distance under 3 m, over cameras drawn from the posterior and noisy depths."""
    random, located, seats = np.random.default_rng(0), fit.located(), fit.calibration.cues.seats
    used = random.permutation(seats if seats >= SURVEY.min_class else len(located.places))[:MAX_PLACES]
    distances = pdist(located.places[used])
    is_near = (distances > NEAR[0]) & (distances < NEAR[1])
    if not is_near.any():
        return np.inf
    errors = []
    for unknowns in fit.draws(DRAWS):
        drawn = fit.located(unknowns).places * np.exp(random.normal(0, located.depth_sigmas))[:, None]
        errors.append(np.abs(pdist(drawn[used]) - distances)[is_near])
    return float(np.hypot(np.median(np.nan_to_num(errors, nan=np.inf)), UNMODELLED))
