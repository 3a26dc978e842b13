"""How far from the camera a walker is: a hidden Markov model over distance, decoded by Viterbi.

A box gives the bearing well, and the distance only through a guess: that it ends at the feet, or that its
person stands upright. A teacher who crouches at a desk breaks both, but is still where they stopped.
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from reid.arrays import Groups
from reid.geometry.bodies import Bodies, Sizes, cut_edges
from reid.geometry.lens import Viewpoint
from reid.geometry.thresholds import GEOMETRY

DISTANCES = 96
STATURES = np.geomspace(1.05, 2.05, 46)
# A coat or a bag makes every box of one person wider, by such a factor.
BUILDS, BUILD_SIGMA = (0.87, 0.93, 1, 1.12, 1.25, 1.37, 1.5), 0.12
# The head's height as a share of the stature, its sigma, and the cost of that posture: upright, bent
# over a desk, and crouching or seated.
POSTURES = np.array([(0.993, 0.015, 0), (0.95, 0.028, 0.7), (0.68, 0.07, 1.4)])
# Costs are negative log likelihoods: of hidden feet, of a box that is nonsense, and of a change of posture.
HIDDEN_FEET, OUTLIER, POSTURE_CHANGE = 2, 7, 2
# The width of a walker's box, as a share of their stature.
WIDTH_SHARE = 0.34
# Metres from the nearer toe to the body, in mid-stride. An estimated camera has this in its sizes already.
STRIDING_FOOT = 0.22
# Box widths. Until a box has changed by this much, it is the same evidence again.
SAME_BOX = 0.1


def walked_places(
    times: np.ndarray, boxes: np.ndarray, viewpoint: Viewpoint, sizes: Sizes | None
) -> np.ndarray:
    """One person's places in metres."""
    steps = _steps(times, boxes)
    cues = _Cues.of(np.array([np.median(boxes[rows], axis=0) for rows in steps.rows]), viewpoint)
    # Someone who stays in one spot gives the same error again and again.
    moves = np.abs(np.diff(cues.bearings, prepend=np.inf)) + np.abs(np.diff(cues.head_slopes, prepend=np.inf))
    weights = (0.4 + moves / cues.widths).clip(max=1)
    stature, build = _body(cues, weights, sizes)
    cues = cues.widened(1 / build)
    distances = cues.candidates(stature)
    costs = cues.costs(distances, stature) * weights[:, None]
    seconds = times[steps.firsts[1:]] - times[steps.lasts[:-1]]
    chosen = distances[_viterbi(cues, distances, costs, seconds, moves[1:] / cues.widths[1:], stature)]

    own = _Cues.of(boxes, viewpoint)
    chosen = chosen[steps.numbers]
    # Feet that are about there refine the distance. Floor points measure the floor itself, so feet then lead.
    cells = (chosen * (distances[1] / distances[0] - 1) * own.foot_slopes) ** 2
    trust, reach = (cells / (cells + own.foot_sigmas() ** 2), 0.06) if sizes else (0.85, 0.09)
    is_whole = ~own.is_cut_below & (np.abs(own.foot_heights(chosen[:, None])[:, 0]) < reach * stature)
    chosen += is_whole * trust * (own.floor_distances() - chosen)
    return viewpoint.position[:2] + chosen[:, None] * np.column_stack(
        [np.cos(own.bearings), np.sin(own.bearings)]
    )


@dataclass(frozen=True, eq=False)
class _Cues:
    """For each box. Slopes and widths are metres for each metre along the floor."""

    height: float
    foot_offset: float
    bearings: np.ndarray
    head_slopes: np.ndarray
    foot_slopes: np.ndarray
    widths: np.ndarray
    is_cut_above: np.ndarray
    is_cut_below: np.ndarray
    is_cut_aside: np.ndarray

    @classmethod
    def of(cls, boxes: np.ndarray, viewpoint: Viewpoint) -> "_Cues":
        bodies = Bodies.of(boxes, viewpoint)
        head, foot = (
            rays / np.hypot(rays[:, :1], rays[:, 1:2]) for rays in (bodies.head_rays, bodies.foot_rays)
        )
        middle = (bodies.head_rays + bodies.foot_rays) / 2
        return cls(
            viewpoint.position[2],
            GEOMETRY.foot_offset,
            np.unwrap(np.arctan2(middle[:, 1], middle[:, 0])),
            head[:, 2],
            foot[:, 2],
            bodies.angular_widths / np.hypot(middle[:, 0], middle[:, 1]),
            *cut_edges(boxes, viewpoint.lens.frame_size),
        )

    def only(self, rows: np.ndarray) -> "_Cues":
        return replace(self, **{name: each[rows] for name, each in vars(self).items() if np.ndim(each)})

    def widened(self, factor: float) -> "_Cues":
        return replace(self, widths=self.widths * factor)

    def head_heights(self, distances: np.ndarray) -> np.ndarray:
        return self.height + self.head_slopes[:, None] * distances

    def foot_heights(self, distances: np.ndarray) -> np.ndarray:
        return self.height + self.foot_slopes[:, None] * (distances - self.foot_offset)

    def foot_sigmas(self) -> np.ndarray:
        """Metres of height. The nearer foot may be half a stride from the body."""
        return np.hypot(0.04, 0.15 * self.foot_slopes)

    def floor_distances(self) -> np.ndarray:
        return self.height / (-self.foot_slopes).clip(1e-6) + self.foot_offset

    def candidates(self, stature: float) -> np.ndarray:
        by_width = WIDTH_SHARE * stature / self.widths
        near, far = np.percentile(np.minimum(by_width, self.floor_distances()), [0.5, 99.5])
        return np.geomspace(0.65 * near, 1.4 * far, DISTANCES)

    def costs(self, distances: np.ndarray, stature: float, postures: np.ndarray = POSTURES) -> np.ndarray:
        """For each box and distance."""
        step = np.log(distances[1] / distances[0]) / 2
        heads = self.head_heights(distances) / stature
        blur = step * (self.height / stature - heads)
        by_head = np.min(
            [cost + (heads - share) ** 2 / (sigma**2 + blur**2) / 2 for share, sigma, cost in postures],
            axis=0,
        )
        by_head[self.is_cut_above] = 1 + ((heads[self.is_cut_above] - 1).clip(0) / 0.03) ** 2
        feet = self.foot_heights(distances)
        on_floor = feet**2 / (self.foot_sigmas()[:, None] ** 2 + (step * self.height) ** 2) / 2
        hidden = np.where(self.is_cut_below, 0, HIDDEN_FEET)[:, None]
        by_feet = np.where(feet > 0, np.minimum(on_floor, hidden), on_floor)
        # A box is narrowed by whoever stands in front far more often than it is widened.
        excess = np.log(self.widths[:, None] * distances / (WIDTH_SHARE * stature))
        sigmas = np.where(excess > 0, 0.22, np.where(self.is_cut_aside, 1, 0.3)[:, None])
        return np.minimum(
            by_head + by_feet + 2.5 * np.log1p((excess / sigmas) ** 2 / 4), OUTLIER + 0.01 * on_floor**0.5
        )


def _steps(times: np.ndarray, boxes: np.ndarray) -> Groups:
    """Runs of boxes that are nearly the same."""
    numbers, number, held, before = [], -1, [np.inf] * 4, -np.inf
    for time, box in zip(times.tolist(), boxes.tolist(), strict=True):
        change = max(
            abs(box[0] - held[0]), 2 * abs(box[1] - held[1]), abs(box[2] - held[2]), abs(box[3] - held[3]) / 3
        )
        if change > SAME_BOX * box[2] or time - before > 3:
            number, held = number + 1, box
        numbers.append(number)
        before = time
    return Groups(np.array(numbers))


def _body(cues: _Cues, weights: np.ndarray, sizes: Sizes | None) -> tuple[float, float]:
    """The stature and build that best explain the boxes in which they move, as an adult or as a pupil."""
    rows = np.argsort(-weights, kind="stable")[: max(int((weights > 0.8).sum()), 5)]
    rows = rows[:: len(rows) // 40 + 1]
    moving, distances = cues.only(rows), cues.candidates(GEOMETRY.usual_stature)
    if not sizes:
        moving = replace(moving, foot_offset=STRIDING_FOOT)
    adult, adult_sigma = (sizes.adult_stature, 0.02) if sizes else (GEOMETRY.adult_stature, 0.06)
    pupil, pupil_sigma = (sizes.pupil_stature, 0.06) if sizes else (1.4, 0.12)

    def cost(body: tuple[float, float]) -> float:
        stature, build = body
        misfit = moving.widened(1 / build).costs(distances, stature, POSTURES[:1]).min(axis=1).mean()
        rarity = min(
            (np.log(stature / adult) / adult_sigma) ** 2, 3 + (np.log(stature / pupil) / pupil_sigma) ** 2
        )
        return float(min(len(rows), 20) * misfit + (rarity + (np.log(build) / BUILD_SIGMA) ** 2) / 2)

    # Coarsely first, which takes a third of the time.
    stature, _ = min(itertools.product(STATURES[::3].tolist(), BUILDS[::2]), key=cost)
    return min(
        itertools.product(STATURES[np.abs(np.log(STATURES / stature)) < 0.05].tolist(), BUILDS), key=cost
    )


def _viterbi(
    cues: _Cues,
    distances: np.ndarray,
    costs: np.ndarray,
    seconds: np.ndarray,
    moves: np.ndarray,
    stature: float,
) -> np.ndarray:
    """Each step's distance, by index. Nobody jumps, and a head keeps its height within a posture."""
    gaps = np.abs(distances[:, None] - distances).astype(np.float32)
    squares = (0.6 * (gaps - (distances[1] / distances[0] - 1) * distances / 2).clip(0) ** 2).astype(
        np.float32
    )
    heads = (cues.head_heights(distances) / (0.025 * stature)).astype(np.float32)
    # Metres: how far a walker usually goes in this time, and less where the box has hardly moved.
    reaches = (0.5 * seconds).clip(0.25, 4) * (0.7 + moves).clip(max=1.7)
    totals, choices, states = costs[0].astype(np.float32), [], np.arange(len(distances))
    for step, reach in enumerate(reaches.tolist(), 1):
        paths = np.minimum(np.abs(heads[step, :, None] - heads[step - 1]), POSTURE_CHANGE)
        paths += totals + np.minimum(squares * (1 / reach**2), 4 * OUTLIER)
        choices.append(paths.argmin(axis=1))
        totals = (paths[states, choices[-1]] + costs[step] - totals.min()).astype(np.float32)
    path = [totals.argmin()]
    for chosen in reversed(choices):
        path.append(chosen[path[-1]])
    return np.array(path[::-1])
