"""Monocular localisation on the ground plane: by the feet where those show, and otherwise by the head."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from reid.geometry.bodies import Bodies, Sizes, cut_edges
from reid.geometry.boxes import anchors
from reid.geometry.camera import Camera
from reid.geometry.lens import Viewpoint
from reid.geometry.ranging import walked_places
from reid.geometry.thresholds import GEOMETRY


def floor_positions(
    camera: Camera, people: Sequence[tuple[np.ndarray, np.ndarray]], frame_size: tuple[int, int]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each person's times and boxes, two arrays of metres, with NaN where the frame cannot tell.

    The first is the likeliest place, and the second the place if they sit there and are of usual height.
    """
    viewpoint, found = camera.viewpoint(frame_size), []
    with np.errstate(divide="ignore", invalid="ignore"):
        for times, boxes in people:
            person = _Projected.of(times, boxes, camera, viewpoint)
            if_seated = person.if_seated()
            places = (
                walked_places(times, boxes, viewpoint, camera.sizes)
                if _is_walker(boxes)
                else person.sitting_or_standing()
            )
            is_lost = np.isnan(person.head_rays[:, 0]) & np.isnan(person.feet[:, 0])
            distances = np.linalg.norm(places - viewpoint.position[:2], axis=1)
            places[is_lost | ~(distances < GEOMETRY.max_distance)] = np.nan
            found.append((places, if_seated))
    return found


def _is_walker(boxes: np.ndarray) -> bool:
    """Whether they are on their feet for more than an errand."""
    points = anchors(boxes)
    strides = np.linalg.norm(points[4:] - points[:-4], axis=1) / np.median(boxes[:, 2])
    is_upright = boxes[:, 3] > GEOMETRY.standing_aspect * boxes[:, 2]
    return bool((strides > 1.2).sum() > GEOMETRY.walking_share * len(boxes) or is_upright.mean() > 0.5)


@dataclass(frozen=True)
class _Projected:
    """One person's boxes as the camera sees them."""

    viewpoint: Viewpoint
    sizes: Sizes | None
    times: np.ndarray
    head_rays: np.ndarray  # NaN where the head is above the frame
    feet: np.ndarray  # the floor behind the box's lower edge; NaN where that is below the frame
    angular_widths: np.ndarray
    slender: np.ndarray

    @classmethod
    def of(cls, times: np.ndarray, boxes: np.ndarray, camera: Camera, viewpoint: Viewpoint) -> "_Projected":
        bodies = Bodies.of(boxes, viewpoint)
        is_cut_above, is_cut_below, _ = cut_edges(boxes, viewpoint.lens.frame_size)
        away, descents = bodies.foot_rays[:, :2], -bodies.foot_rays[:, 2:]
        feet = viewpoint.position[:2] + away * (
            viewpoint.position[2] / np.where(descents > 0, descents, np.nan)
            + GEOMETRY.foot_offset / np.linalg.norm(away, axis=1, keepdims=True)
        )
        feet[is_cut_below] = np.nan
        head_rays = np.where(is_cut_above[:, None], np.nan, bodies.head_rays)
        slender = boxes[:, 3] > 1.7 * boxes[:, 2]
        return cls(viewpoint, camera.sizes, times, head_rays, feet, bodies.angular_widths, slender)

    def if_seated(self) -> np.ndarray:
        if self.sizes:
            return self._below_head(self.sizes.seated_height, self.sizes.seated_width)
        height = GEOMETRY.usual_seated_height
        return self._below_head(height, GEOMETRY.width_share * height / GEOMETRY.seated_share)

    def sitting_or_standing(self) -> np.ndarray:
        heights = self._heights()
        stature = self.sizes.pupil_stature if self.sizes else GEOMETRY.usual_stature
        seated_height = self.sizes.seated_height if self.sizes else GEOMETRY.usual_seated_height
        seated = self.if_seated()
        least = 0.85 * stature if self.sizes else GEOMETRY.min_stature
        if len(upright := heights[self.slender & (heights > least)]) >= 3:
            # Legs may be hidden most of the time, which only the few tallest boxes would show.
            usual, tall = np.percentile(upright, [75, 92])
            whole = upright >= GEOMETRY.whole_share * (tall if tall > 1.15 * usual else usual)
            stature = float(np.median(upright[whole]))
            if not self.sizes:
                seated_height = GEOMETRY.seated_share * stature
                seated = self._below_head(seated_height, GEOMETRY.width_share * stature)
        standing = np.where(
            heights[:, None] >= GEOMETRY.whole_share * stature,
            self.feet,
            self._below_head(GEOMETRY.stooped_share * stature, GEOMETRY.width_share * stature),
        )
        too_tall = heights > np.where(self.slender, 0.95, 1.2) * seated_height
        is_seated = _seated(self.times, standing, seated, too_tall, self.slender)
        places = np.where(is_seated[:, None], seated, standing)
        return np.where(np.isnan(self.head_rays[:, :1]), self.feet, places)

    def _floor_depths(self) -> np.ndarray:
        """How deep along the head's ray the head is, if the box ends at the feet."""
        reach = np.linalg.norm(self.feet - self.viewpoint.position[:2], axis=1)
        return reach / np.linalg.norm(self.head_rays[:, :2], axis=1)

    def _heights(self) -> np.ndarray:
        """How tall the person is if the box ends at their feet. Hidden legs make this too small."""
        return self.viewpoint.position[2] + self._floor_depths() * self.head_rays[:, 2]

    def _below_head(self, head_height: float, width: float) -> np.ndarray:
        """A high camera tells distance by the head's place in the frame, a low one only by size."""
        drop = head_height - self.viewpoint.position[2]
        by_head = np.log(drop / self.head_rays[:, 2])
        by_width = np.log(width / ndimage.median_filter(self.angular_widths, 5, mode="nearest"))
        trust = drop**2 / (drop**2 + (GEOMETRY.head_sigma / GEOMETRY.width_sigma) ** 2)
        depths = np.exp(np.where(np.isfinite(by_head), trust * by_head + (1 - trust) * by_width, by_width))
        # Nobody is behind the floor that their box hides, and no box on the floor lies above the horizon.
        depths = np.fmin(depths, self._floor_depths())
        if trust > 0.9:
            depths[~np.isfinite(by_head)] = np.nan
        return self.viewpoint.position[:2] + depths[:, None] * self.head_rays[:, :2]


def _seated(
    times: np.ndarray, standing: np.ndarray, seated: np.ndarray, too_tall: np.ndarray, slender: np.ndarray
) -> np.ndarray:
    """The likeliest sequence of sitting and standing, by the Viterbi algorithm.

    The two put a head in places a metre or more apart. Nobody jumps that far, so a person who is
    seen to walk stays standing behind a desk, until their head drops.
    """
    places = np.stack([standing, seated], axis=1)
    before, after = (np.arange(len(times)) + np.array([[-2], [2]])).clip(0, len(times) - 1)
    step = np.minimum(*(np.linalg.norm(seated[other] - seated, axis=1) for other in (before, after)))
    walking = step > GEOMETRY.walking_speed * np.maximum((times[after] - times[before]) / 2, 1)
    costs = np.column_stack([np.where(slender, 0, 0.003), 0.5 * too_tall + 0.3 * walking + 0.003 * slender])
    jumps = np.nan_to_num(np.linalg.norm(places[1:, None] - places[:-1, :, None], axis=-1))
    moves = jumps / np.maximum(np.diff(times) / 5, 1)[:, None, None] + 0.3 * (1 - np.eye(2))
    # Staying seated or staying up costs the same, or the state nearer the camera would always win.
    moves[:, 0, 0] = moves[:, 1, 1] = np.minimum(moves[:, 0, 0], moves[:, 1, 1])

    stand, sit = costs[0].tolist()
    # Flat lists of floats: a small list for each step would keep the garbage collector busy.
    steps = np.hstack([moves.reshape(-1, 4), costs[1:]]).T.tolist()
    got_up, stayed_down = [], []
    for stay_up, sit_down, get_up, stay_down, stand_cost, sit_cost in zip(*steps, strict=True):
        to_stand, to_sit = (stand + stay_up, sit + get_up), (stand + sit_down, sit + stay_down)
        got_up.append(to_stand[1] < to_stand[0])
        stayed_down.append(to_sit[1] < to_sit[0])
        stand, sit = min(to_stand) + stand_cost, min(to_sit) + sit_cost
    states = [sit < stand]
    for choices in zip(reversed(got_up), reversed(stayed_down), strict=True):
        states.append(choices[states[-1]])
    return np.array(states[::-1])
