"""How well a camera explains the boxes.

Each box has one unknown, its depth, and up to three cues to it: the height of the head, the width, and
the feet. The camera is right when those agree. Arrays have a row for each seat, then the walkers' boxes.
"""

from dataclasses import dataclass

import numpy as np

from reid.geometry.bodies import Bodies, Sizes, cut_edges
from reid.geometry.lens import homogeneous
from reid.geometry.thresholds import GEOMETRY
from reid.survey import unknowns as at
from reid.survey.evidence import Evidence
from reid.survey.thresholds import SURVEY

# The errors of one walker's boxes are alike, so all of them count as no more than this many.
BOXES_PER_WALKER = 15
# Degrees of freedom of the Student's t distribution that the misfits are taken to follow.
TAILS = 4


@dataclass(frozen=True, eq=False)
class Located:
    places: np.ndarray
    misfits: np.ndarray  # of the head, the width and the feet, in sigmas
    depth_sigmas: np.ndarray  # as shares of the distance


class Cues:
    def __init__(
        self,
        evidence: Evidence,
        teacher_stature: float | None,
        width_sigma: float = SURVEY.seated_width_sigma,
    ) -> None:
        walkers, self.seats, self.frame_size = evidence.walkers, len(evidence.sitters), evidence.frame_size
        rows = np.concatenate([np.empty(0, int), *walkers])
        counts = np.array([len(own) for own in walkers], int)
        self.boxes = np.vstack([evidence.seat_boxes, evidence.boxes[rows]])
        self.owners = np.repeat(np.arange(len(walkers)), counts)
        self.is_pupil = (np.arange(len(walkers)) > 0) & evidence.is_class
        self.shares = np.append(np.ones(self.seats), (BOXES_PER_WALKER / counts[self.owners]).clip(max=1))
        self.may_show_feet = np.append(np.zeros(self.seats, bool), evidence.may_show_feet[rows])

        # The frame's edge takes away a part of the box.
        cut_top, cut_bottom, cut_side = cut_edges(evidence.seat_boxes, self.frame_size)
        self.sigmas = np.tile(
            [SURVEY.walking_sigma, SURVEY.walking_width_sigma, SURVEY.walking_sigma], (len(self.boxes), 1)
        )
        self.sigmas[: self.seats, 0] = SURVEY.seated_head_sigma * np.where(cut_top, 5, 1)
        self.sigmas[: self.seats, 1] = width_sigma * np.select([cut_side, cut_bottom], [5, 2], 1)

        # Those at the back are more hidden, and those at the side are seen more from the side.
        self._narrowing = np.zeros((len(self.boxes), 2))
        self._narrowing[:, 1] = (
            (2 * self.boxes[:, 0] + self.boxes[:, 2]) / self.frame_size[0] - 1
        ) ** 2 - 0.25
        if evidence.is_class:
            # The log of the distance, as the box's place alone tells it: its own width would add its noise.
            places = homogeneous(evidence.seat_boxes[:, :2])
            far = -places @ np.linalg.lstsq(places, np.log(evidence.seat_boxes[:, 2]))[0]
            self._narrowing[: self.seats, 0] = far - np.median(far)

        self._adult_stature = teacher_stature or GEOMETRY.adult_stature
        adult = np.log(GEOMETRY.adult_stature), SURVEY.adult_sigma
        statures = [(0.0, SURVEY.pupil_sigma) if is_pupil else adult for is_pupil in self.is_pupil]
        if teacher_stature and statures:
            statures[0] = np.log(teacher_stature), 0.01
        self.priors = np.array([*at.PRIORS, *statures, *[(0, SURVEY.build_sigma)] * len(walkers)])

    def sizes(self, unknowns: np.ndarray) -> Sizes:
        pupil = float(np.exp(unknowns[at.CLASS]))
        adult = float(np.exp(unknowns[at.WALKERS])) if len(self.is_pupil) else self._adult_stature
        return Sizes(
            SURVEY.seated_share * pupil, float(np.exp(unknowns[at.SEATED_WIDTH])) * pupil, pupil, adult
        )

    def first_weights(self) -> np.ndarray:
        is_whole = self.may_show_feet & (self.boxes[:, 3] > GEOMETRY.standing_aspect * self.boxes[:, 2])
        return np.column_stack([np.ones((len(is_whole), 2)), is_whole])

    def locate(self, unknowns: np.ndarray, weights: np.ndarray, sizes: Sizes | None = None) -> Located:
        """By Gauss-Newton steps on each box's depth. `weights` are by box and cue."""
        viewpoint, sizes = at.viewpoint_of(unknowns, self.frame_size), sizes or self.sizes(unknowns)
        bodies, height = Bodies.of(self.boxes, viewpoint), viewpoint.position[2]
        own, builds = unknowns[at.WALKERS :].reshape(2, -1)
        statures = np.exp(own + self.is_pupil * unknowns[at.CLASS])
        widths = statures * np.exp(builds + unknowns[at.STANDING_WIDTH])
        heads = np.append(np.full(self.seats, sizes.seated_height), statures[self.owners])
        by_width = (
            np.append(np.full(self.seats, sizes.seated_width), widths[self.owners]) / bodies.angular_widths
        )
        by_width *= np.exp(self._narrowing @ unknowns[[at.FAR_NARROWING, at.SIDE_NARROWING]])

        # Metres of height for each metre of depth, above the seats' plane and above the floor.
        rays = bodies.head_rays
        descents = bodies.foot_rays[:, 2] / np.hypot(*bodies.foot_rays[:, :2].T)
        slopes = np.column_stack([rays[:, 2], descents * np.hypot(*rays[:, :2].T)])
        slopes[: self.seats, 0] -= rays[: self.seats, :2] @ unknowns[at.RAKE]
        offsets = np.column_stack([height - heads, height - GEOMETRY.foot_offset * descents])

        # With sigmas in metres, a smaller room would always fit better.
        size = sizes.adult_stature / self._adult_stature
        sigmas = self.sigmas * [size, 1, size]

        def misfits(depths: np.ndarray) -> np.ndarray:
            head, feet = (offsets + slopes * depths[:, None]).T
            return np.column_stack([head, np.log(depths / by_width), feet]) / sigmas

        depths = by_width
        for _ in range(3):
            gradients = (
                np.column_stack([slopes[:, 0] * depths, np.ones(len(depths)), slopes[:, 1] * depths]) / sigmas
            )
            precisions = (weights * gradients**2).sum(axis=1)
            depths = depths * np.exp(
                (-(weights * gradients * misfits(depths)).sum(axis=1) / precisions).clip(-1, 1)
            )
        return Located(depths[:, None] * rays[:, :2], misfits(depths), precisions**-0.5)

    def reweighted(self, unknowns: np.ndarray) -> tuple[np.ndarray, float]:
        """Weights for whether each box shows the feet and how far it is an outlier, and the boxes' cost."""
        ones = np.ones((len(self.boxes), 3))
        without, whole = self.locate(unknowns, ones * [1, 1, 0]).misfits, self.locate(unknowns, ones).misfits
        squares = np.array([(without[:, :2] ** 2).sum(axis=1), (whole**2).sum(axis=1)])
        costs = np.array([[TAILS + 1], [TAILS + 2]]) / 2 * np.log1p(squares / TAILS)
        # A box may end above the feet, where a desk hides them, but never far below.
        costs[0] += self.may_show_feet * (2 + np.log1p((without[:, 2].clip(max=0) / 8) ** 2))
        is_whole = self.may_show_feet & (costs[1] < costs[0])
        trust = (TAILS + 1 + is_whole) / (TAILS + np.choose(is_whole, squares))
        return np.column_stack([trust, trust, trust * is_whole]), float(
            self.shares @ np.choose(is_whole, costs)
        )
