"""The camera that makes everyone a likely size: robust least squares, with priors on the lens and bodies.

Each box has one unknown, its depth, and up to three cues to it: the height of the head, the width, and
the feet. The camera is right when those agree.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from reid.geometry.bodies import Bodies, Sizes, cut_edges
from reid.geometry.lens import Lens, Viewpoint
from reid.geometry.thresholds import GEOMETRY
from reid.survey.evidence import Evidence
from reid.survey.thresholds import SURVEY

# Where each unknown is. Lengths are logarithms. Each walker's stature and build follow these.
FOCAL, TILT, ROLL, HEIGHT, DISTORTION, CLASS, SEATED_WIDTH, STANDING_WIDTH, RAKE_X, RAKE_Y, WALKERS = range(
    11
)
BOUNDS = {FOCAL: np.log([0.25, 3]), TILT: (-0.3, 1.2), HEIGHT: np.log([0.5, 50]), DISTORTION: (-0.5, 0.1)}
# The errors of one walker's boxes are alike, so all of them count as no more than this many.
BOXES_PER_WALKER = 15
ROUNDS = 5
# Degrees of freedom of the Student's t distribution that the misfits are taken to follow.
TAILS = 4


@dataclass(frozen=True)
class KnownDistance:
    """Two spots of the picture, `height` metres above the floor, that are `metres` apart."""

    first: tuple[float, float]
    second: tuple[float, float]
    metres: float
    height: float = 0


@dataclass(frozen=True, eq=False)
class Fit:
    unknowns: np.ndarray
    covariance: np.ndarray
    cost: float
    weights: np.ndarray  # for each box, of its head, width and feet


class Calibration:
    """Boxes are the seats' first, then the walkers'. The plan has the camera at 0, 0, looking towards -y."""

    def __init__(
        self,
        evidence: Evidence,
        teacher_stature: float | None,
        known: KnownDistance | None,
        *,
        is_raked: bool = False,
    ) -> None:
        self.frame_size, self.known = evidence.frame_size, known
        walkers, self.seats = evidence.walkers, len(evidence.sitters)
        rows = np.concatenate([np.empty(0, int), *walkers])
        counts = np.array([len(own) for own in walkers], int)
        self.boxes = np.vstack([evidence.seat_boxes, evidence.boxes[rows]])
        self.owners = np.repeat(np.arange(len(walkers)), counts)
        self.is_pupil = (np.arange(len(walkers)) > 0) & evidence.is_class
        self.shares = np.append(np.ones(self.seats), (BOXES_PER_WALKER / counts[self.owners]).clip(max=1))
        self.may_show_feet = np.append(np.zeros(self.seats, bool), evidence.may_show_feet[rows])
        cut_top, cut_bottom, cut_side = cut_edges(evidence.seat_boxes, self.frame_size)
        # The frame's edge takes away a part of the box.
        self.sigmas = np.vstack(
            [
                np.column_stack(
                    [
                        SURVEY.seated_head_sigma * np.where(cut_top, 5, 1),
                        SURVEY.seated_width_sigma * np.select([cut_side, cut_bottom], [5, 2], 1),
                        np.ones(self.seats),
                    ]
                ),
                np.tile([SURVEY.walking_sigma, SURVEY.stride_sigma, SURVEY.walking_sigma], (len(rows), 1)),
            ]
        )

        rake_sigma = 0.2 if is_raked else 1e-3
        statures = [
            (0, SURVEY.pupil_sigma) if is_pupil else (np.log(SURVEY.adult_stature), SURVEY.adult_sigma)
            for is_pupil in self.is_pupil
        ]
        self.adult_stature = teacher_stature or SURVEY.adult_stature
        if teacher_stature and statures:
            statures[0] = (np.log(teacher_stature), 0.01)
        self.means, self.spreads = np.array(
            [
                (np.log(SURVEY.focal_length), SURVEY.focal_sigma),
                (0.3, 0.3),
                (0, SURVEY.roll_sigma),
                (np.log(SURVEY.camera_height), SURVEY.camera_height_sigma),
                (SURVEY.distortion, SURVEY.distortion_sigma),
                (np.log(SURVEY.pupil_stature), SURVEY.class_sigma),
                (np.log(SURVEY.seated_width_share), 0.08),
                (np.log(SURVEY.standing_width_share), 0.08),
                (0, rake_sigma),
                (0, rake_sigma),
                *statures,
                *[(0, SURVEY.build_sigma)] * len(walkers),
            ]
        ).T

    def viewpoint(self, unknowns: np.ndarray) -> Viewpoint:
        width, height = self.frame_size
        focal = float(np.exp(unknowns[FOCAL]) * np.hypot(width, height))
        (sin_tilt, sin_roll), (cos_tilt, cos_roll) = (
            np.sin(unknowns[[TILT, ROLL]]),
            np.cos(unknowns[[TILT, ROLL]]),
        )
        tilted = np.array([[1, 0, 0], [0, sin_tilt, -cos_tilt], [0, -cos_tilt, -sin_tilt]])
        rolled = np.array([[cos_roll, -sin_roll, 0], [sin_roll, cos_roll, 0], [0, 0, 1]])
        to_camera = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, focal]]) / focal
        lens = Lens(self.frame_size, focal, float(unknowns[DISTORTION].clip(-0.5, 0.1)))
        return Viewpoint(np.array([0, 0, np.exp(unknowns[HEIGHT])]), tilted @ rolled @ to_camera, lens)

    def sizes(self, unknowns: np.ndarray) -> Sizes:
        pupil = float(np.exp(unknowns[CLASS]))
        adult = float(np.exp(unknowns[WALKERS])) if len(self.is_pupil) else self.adult_stature
        return Sizes(SURVEY.seated_share * pupil, float(np.exp(unknowns[SEATED_WIDTH])) * pupil, pupil, adult)

    def solve(self, start: Fit | None = None) -> Fit:
        """Iteratively reweighted, from a low and from a high camera unless there is a `start`."""
        if start:
            return self._solved(start.unknowns, start.weights)
        aspects = self.boxes[:, 3] / self.boxes[:, 2]
        is_whole = self.may_show_feet & (aspects > GEOMETRY.standing_aspect)
        weights = np.column_stack([np.ones((len(aspects), 2)), is_whole])
        starts = np.tile(self.means, (2, 1))
        starts[:, [FOCAL, HEIGHT]] = np.log([(0.55, 2.2), (0.7, 3.5) if self.seats else (1, 6)])
        return min((self._solved(each, weights) for each in starts), key=lambda fit: fit.cost)

    def locate(self, unknowns: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each box: its place, its cues' misfits in sigmas, and the sigma of its depth as a share."""
        viewpoint, sizes = self.viewpoint(unknowns), self.sizes(unknowns)
        bodies, height = Bodies.of(self.boxes, viewpoint), viewpoint.position[2]
        own, builds = unknowns[WALKERS:].reshape(2, -1)
        statures = np.exp(own + self.is_pupil * unknowns[CLASS])
        widths = statures * np.exp(builds + unknowns[STANDING_WIDTH])
        heads = np.append(np.full(self.seats, sizes.seated_height), statures[self.owners])
        by_width = (
            np.append(np.full(self.seats, sizes.seated_width), widths[self.owners]) / bodies.angular_widths
        )

        # Metres of height for each metre of depth, above the seats' plane and above the floor.
        rays = bodies.head_rays
        reach = np.linalg.norm(rays[:, :2], axis=1)
        head_slopes = rays[:, 2].copy()
        head_slopes[: self.seats] -= rays[: self.seats, :2] @ unknowns[[RAKE_X, RAKE_Y]]
        descents = bodies.foot_rays[:, 2] / np.linalg.norm(bodies.foot_rays[:, :2], axis=1)
        slopes = np.column_stack([head_slopes, descents * reach]) / self.sigmas[:, ::2]
        offsets = (
            np.column_stack([height - heads, height - GEOMETRY.foot_offset * descents]) / self.sigmas[:, ::2]
        )

        depths = by_width
        for _ in range(3):
            gradients = np.column_stack([slopes[:, 0] * depths, 1 / self.sigmas[:, 1], slopes[:, 1] * depths])
            misfits = self._misfits(depths, by_width, slopes, offsets)
            precisions = (weights * gradients**2).sum(axis=1)
            depths = depths * np.exp((-(weights * gradients * misfits).sum(axis=1) / precisions).clip(-1, 1))
        return (
            depths[:, None] * rays[:, :2],
            self._misfits(depths, by_width, slopes, offsets),
            precisions**-0.5,
        )

    def _misfits(
        self, depths: np.ndarray, by_width: np.ndarray, slopes: np.ndarray, offsets: np.ndarray
    ) -> np.ndarray:
        head, feet = (offsets + slopes * depths[:, None]).T
        return np.column_stack([head, np.log(depths / by_width) / self.sigmas[:, 1], feet])

    def _residuals(self, unknowns: np.ndarray, weights: np.ndarray) -> np.ndarray:
        misfits = self.locate(unknowns, weights)[1]
        parts = [(misfits * np.sqrt(weights * self.shares[:, None])).ravel()]
        priors = (unknowns - self.means) / self.spreads
        # A long lens on a high mast is rare, and no absurdity.
        for index in (FOCAL, HEIGHT):
            priors[index] = np.sign(priors[index]) * np.sqrt(TAILS * np.log1p(priors[index] ** 2 / TAILS))
        parts.append(priors)
        if known := self.known:
            viewpoint = self.viewpoint(unknowns)
            rays = viewpoint.rays(np.array([known.first, known.second], float))
            spots = rays[:, :2] * (known.height - viewpoint.position[2]) / rays[:, 2:].clip(max=-0.01)
            parts.append(
                [(np.linalg.norm(spots[0] - spots[1]) - known.metres) / (0.03 + 0.02 * known.metres)]
            )
        return np.concatenate(parts)

    def _solved(self, unknowns: np.ndarray, weights: np.ndarray) -> Fit:
        bounds = np.tile([-np.inf, np.inf], (len(unknowns), 1))
        bounds[list(BOUNDS)] = list(BOUNDS.values())
        for _ in range(ROUNDS):
            result = least_squares(
                self._residuals,
                unknowns,
                args=(weights,),
                bounds=bounds.T,
                x_scale=self.spreads,
                max_nfev=8,
                ftol=1e-3,
            )
            unknowns = result.x
            weights, cost = self._reweighted(unknowns, weights)
        priors = result.fun[weights.size :]
        return Fit(unknowns, np.linalg.inv(result.jac.T @ result.jac), cost + priors @ priors / 2, weights)

    def _reweighted(self, unknowns: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
        """Expectation: whether each box shows the feet, and how far it is an outlier."""
        costs, squares = [], []
        for feet in (0, 1):
            cues = np.tile([1, 1, feet], (len(weights), 1))
            misfits = self.locate(unknowns, cues)[1]
            squares.append((cues * misfits**2).sum(axis=1))
            costs.append((TAILS + 1 + feet) / 2 * np.log1p(squares[-1] / TAILS))
            if not feet:
                # A box may end above the feet, where a desk hides them, but never far below.
                costs[0] += self.may_show_feet * (2 + np.log1p((misfits[:, 2].clip(max=0) / 8) ** 2))
        is_whole = self.may_show_feet & (costs[1] < costs[0])
        trust = (TAILS + 1 + is_whole) / (TAILS + np.where(is_whole, squares[1], squares[0]))
        weights = np.column_stack([trust, trust, trust * is_whole])
        return weights, float(self.shares @ np.where(is_whole, costs[1], costs[0]))
