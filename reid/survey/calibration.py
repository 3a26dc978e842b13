"""The camera that makes everyone a likely size: iteratively reweighted least squares, with priors."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import least_squares

from reid.geometry.bodies import Sizes
from reid.geometry.camera import Camera
from reid.geometry.lens import Viewpoint
from reid.survey import unknowns as at
from reid.survey.cues import TAILS, Cues, Located
from reid.survey.rows import Rows, Seating
from reid.survey.thresholds import SURVEY

# Focal lengths in frame diagonals, and heights in metres, from which the search starts.
STARTS_IN_CLASS, STARTS_OUTSIDE = [(0.55, 1.4), (0.55, 2.6)], [(0.55, 2.2), (0.7, 4), (1.2, 7)]
# One walker's strides are alike, so all of them count as no more than this many.
MAX_STRIDES = 25


@dataclass(frozen=True)
class KnownDistance:
    """Two spots of the picture, `height` metres above the floor, that are `metres` apart."""

    first: tuple[float, float]
    second: tuple[float, float]
    metres: float
    height: float = 0


@dataclass(frozen=True, eq=False)
class Calibration:
    """All that the camera is fitted to."""

    cues: Cues
    known: KnownDistance | None = None
    rows: Rows | None = None
    strides: np.ndarray = field(default_factory=lambda: np.empty((0, 2, 2)))
    is_raked: bool = False

    def solve(self) -> "Fit":
        guesses = STARTS_IN_CLASS if self.cues.seats >= SURVEY.min_class else STARTS_OUTSIDE
        starts = np.tile(self.cues.priors[:, 0], (len(guesses), 1))
        starts[:, [at.FOCAL, at.HEIGHT]] = np.log(guesses)
        fits = [self.refine(start, self.cues.first_weights(), rounds=4) for start in starts]
        return min(fits, key=lambda fit: fit.cost)

    def refine(self, unknowns: np.ndarray, weights: np.ndarray, rounds: int = 2) -> "Fit":
        bounds = np.tile([-np.inf, np.inf], (len(unknowns), 1))
        bounds[list(at.BOUNDS)] = list(at.BOUNDS.values())
        unknowns, sigmas = unknowns.clip(*bounds.T), self.cues.priors[:, 1].copy()
        if self.is_raked:
            sigmas[at.RAKE] = SURVEY.rake_sigma
        for _ in range(rounds):
            result = least_squares(
                self._residuals,
                unknowns,
                args=(weights, sigmas),
                bounds=bounds.T,
                x_scale=sigmas.clip(max=0.3),
                max_nfev=8,
                ftol=1e-3,
            )
            unknowns = result.x
            weights, cost = self.cues.reweighted(unknowns)
        others = result.fun[weights.size :]
        return Fit(
            self, unknowns, np.linalg.inv(result.jac.T @ result.jac), cost + others @ others / 2, weights
        )

    def _residuals(self, unknowns: np.ndarray, weights: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
        cues = self.cues
        located, viewpoint = cues.locate(unknowns, weights), at.viewpoint_of(unknowns, cues.frame_size)
        priors = (unknowns - cues.priors[:, 0]) / sigmas
        # A long lens on a high mast is rare, and no absurdity.
        priors[[at.FOCAL, at.HEIGHT]] = _heavy_tailed(priors[[at.FOCAL, at.HEIGHT]])
        parts = [(located.misfits * np.sqrt(weights * cues.shares[:, None])).ravel(), priors]
        if self.rows:
            parts.append(self.rows.misfits(seating_of(located, cues), unknowns[at.ROW_ANGLE]))
        if count := len(self.strides):
            misfits = (np.log(_lengths(viewpoint, self.strides)) - unknowns[at.STRIDE]) / SURVEY.stride_sigma
            parts.append(_heavy_tailed(misfits) * np.sqrt(min(MAX_STRIDES / count, 1)))
        if known := self.known:
            lengths = _lengths(viewpoint, np.array([[known.first, known.second]]), known.height)
            parts.append(np.log(lengths / known.metres) / (0.02 + 0.04 / known.metres))
        return np.concatenate(parts)


@dataclass(frozen=True, eq=False)
class Fit:
    calibration: Calibration
    unknowns: np.ndarray
    covariance: np.ndarray
    cost: float
    weights: np.ndarray  # by box and cue

    @property
    def viewpoint(self) -> Viewpoint:
        return at.viewpoint_of(self.unknowns, self.calibration.cues.frame_size)

    @property
    def sizes(self) -> Sizes:
        return self.calibration.cues.sizes(self.unknowns)

    def camera(self, error: float = 0) -> Camera:
        return Camera(self.viewpoint.homography(), error, self.viewpoint.lens, self.sizes)

    def located(self, unknowns: np.ndarray | None = None) -> Located:
        return self.calibration.cues.locate(self.unknowns if unknowns is None else unknowns, self.weights)

    def seating(self, unknowns: np.ndarray | None = None) -> Seating:
        return seating_of(self.located(unknowns), self.calibration.cues)

    def draws(self, count: int) -> np.ndarray:
        """Unknowns from the posterior, by Laplace's approximation."""
        return np.random.default_rng(0).multivariate_normal(
            self.unknowns, self.covariance, count, check_valid="ignore"
        )

    def with_rows(self) -> "Fit":
        """Refitted so that the seats line up, if any likely camera makes them."""
        pairs, precision = self.seating().near_pairs(), np.linalg.inv(self.covariance)

        def merit(unknowns: np.ndarray) -> float:
            step = unknowns - self.unknowns
            return float(
                np.nan_to_num(
                    self.seating(unknowns).likeliest_angle(pairs)[1] - step @ precision @ step / 2,
                    nan=-np.inf,
                )
            )

        # A grid over the focal length and the horizon, with all else at its likeliest for them.
        searched = [at.FOCAL, at.TILT]
        root = np.linalg.cholesky(self.covariance[np.ix_(searched, searched)])
        grid = np.mgrid[-2.4:2.5:0.6, -2.4:2.5:0.6].reshape(2, -1).T
        starts = self.unknowns + grid @ np.linalg.solve(root, self.covariance[searched])
        fits = [self._lined_up(start, pairs) for start in sorted(starts, key=merit)[-3:]]
        fit = max(fits, key=lambda each: merit(each.unknowns))
        return fit if fit.seating().likeliest_angle(pairs)[1] > SURVEY.min_row_evidence else self

    def _lined_up(self, start: np.ndarray, pairs: np.ndarray) -> "Fit":
        """By expectation-maximisation over which pairs are in line."""
        fit = replace(self, unknowns=start.copy())
        fit.unknowns[at.ROW_ANGLE] = fit.seating().likeliest_angle(pairs)[0]
        for _ in range(4):
            rows = Rows.of(fit.seating(), pairs, fit.unknowns[at.ROW_ANGLE])
            fit = replace(self.calibration, rows=rows).refine(fit.unknowns, fit.weights, rounds=1)
        return fit

    def seat_places(self) -> np.ndarray:
        seating, rows = self.seating(), self.calibration.rows
        return rows.straightened(seating, self.unknowns[at.ROW_ANGLE]) if rows else seating.places


def seating_of(located: Located, cues: Cues) -> Seating:
    return Seating(located.places[: cues.seats], located.depth_sigmas[: cues.seats])


def _heavy_tailed(misfits: np.ndarray) -> np.ndarray:
    """Residuals whose squares are the cost of Student's t."""
    return np.sign(misfits) * np.sqrt((TAILS + 1) * np.log1p(misfits**2 / TAILS))


def _lengths(viewpoint: Viewpoint, ends: np.ndarray, height: float = 0) -> np.ndarray:
    """Metres between pairs of pixels that are `height` above the floor."""
    rays = viewpoint.rays(ends.reshape(-1, 2).astype(float))
    spots = rays[:, :2] * max(viewpoint.position[2] - height, 0.05) / (-rays[:, 2:]).clip(0.01)
    return np.linalg.norm(spots[::2] - spots[1::2], axis=1)
