"""What a scan of a simulated lesson might find, made without a picture or a model.

Boxes come from the room's geometry, with noise and misses. Embeddings are made up. Any figure measured on
them is from simulated detections, and says nothing of the detector or the embedder.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

from reid.arrays import unit
from reid.geometry.boxes import from_corners
from reid.geometry.landmarks import Landmarks
from reid.geometry.views import Shot
from reid.scanning.detections import STEP_SECONDS, Detections

from ..truth import SimulatedLesson
from .camera import Camera
from .looks import USUAL_CAST, Cast, dress
from .outlines import POSES, Outlines, outline_people

_LENGTH = 256
# A scan keeps a box and its embedding for this many frames, unless an edge moves by this share of its width.
_CARRIED_FRAMES, _MOVED = 30, 0.15
_EDGE_NOISE = 0.035
# Half of those of whom this share shows are found.
_HALF_FOUND = 0.3
_SECOND_BOX_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class SimulatedDetections:
    """Arrays have a row for each detection."""

    detections: Detections
    people: np.ndarray
    """`TEACHER`, or a seat's label."""
    places: np.ndarray
    stances: np.ndarray
    camera: Camera


def simulate_detections(
    lesson: SimulatedLesson,
    camera: Camera,
    *,
    cast: Cast = USUAL_CAST,
    uniform: bool = False,
    seed: int = 0,
    day: int = 0,
) -> SimulatedDetections:
    """The seed decides how people are built, as it does in `render_video`. All else is new each `day`."""
    looks = dress(lesson.room, uniform, np.random.default_rng(seed), cast)
    rng, times = np.random.default_rng([seed, day, 2]), np.arange(0, lesson.seconds, STEP_SECONDS)
    outlines = outline_people(lesson, camera, looks, times, rng)
    sources = _last_looked_at(outlines.edges)
    everyone = np.arange(len(outlines.people))[:, None]
    # A detector that misses someone tends to go on missing them.
    luck = ndimage.gaussian_filter1d(rng.normal(size=sources.shape), 4, axis=1) * 3.8
    sureness = ((outlines.shown - _HALF_FOUND) * 8 + 1.5 * luck)[everyone, sources]
    is_found = (sureness > 0) & (outlines.shown[everyone, sources] > 0.1)
    has_second = is_found & (rng.random(sources.shape) < _SECOND_BOX_SHARE)[everyone, sources]
    frames, people, is_second = np.nonzero(np.stack([is_found.T, has_second.T], axis=-1))

    looked, embedding_rows = np.unique(
        (sources[people, frames] * len(everyone) + people) * 2 + is_second, return_inverse=True
    )
    (when, who), is_part = divmod(looked // 2, len(everyone)), looked % 2 == 1
    boxes = _noisy(outlines.edges[who, when], is_part, camera.size, rng)
    scores = np.where(
        is_part, rng.uniform(0.5, 0.85, len(who)), 0.5 + 0.495 * special.erf(sureness[who, when] / 2)
    )
    stirs = (sources[people, frames] == frames) | (rng.random(len(frames)) < 0.3)
    no_landmarks = Landmarks(np.empty((0, 2), np.float32), np.empty((0, 32), np.uint8), camera.size)
    detections = Detections(
        times=times[frames],
        boxes=boxes[embedding_rows],
        scores=scores[embedding_rows],
        motions=stirs * rng.uniform(0.02, 0.3, len(frames)),
        embeddings=_embeddings(outlines, who, when, camera, uniform, rng),
        embedding_rows=embedding_rows,
        shots=[Shot(0.0, no_landmarks)],
        frame_size=camera.size,
        models={"detector": "simulated", "embedder": "simulated"},
    )
    stances = np.array([pose.stance for pose in POSES])[outlines.poses[people, frames]]
    return SimulatedDetections(
        detections, np.array(outlines.people)[people], outlines.places[people, frames], stances, camera
    )


def _last_looked_at(edges: np.ndarray) -> np.ndarray:
    """For each person and frame, the frame whose box a scan would still be carrying."""
    sources, everyone = np.zeros(edges.shape[:2], int), np.arange(len(edges))
    for frame in range(1, edges.shape[1]):
        held = edges[everyone, sources[:, frame - 1]]
        is_still = np.abs(edges[:, frame] - held).max(axis=1) < _MOVED * (held[:, 2] - held[:, 0])
        sources[:, frame] = np.where(is_still & bool(frame % _CARRIED_FRAMES), sources[:, frame - 1], frame)
    return sources


def _noisy(
    edges: np.ndarray, is_part: np.ndarray, size: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    """A part is a second box, on the head and shoulders. The lower edge is the least sure."""
    width, height = (edges[:, 2:] - edges[:, :2]).T
    spreads = _EDGE_NOISE * np.column_stack([width, 0.5 * width, width, 1.5 * height])
    edges = edges + spreads * rng.standard_t(5, edges.shape).clip(-4, 4)
    edges[is_part, 3] -= 0.5 * height[is_part]
    boxes = from_corners(edges.clip(0, np.tile(size, 2)))
    boxes[:, 2:] = boxes[:, 2:].clip(4)
    return boxes


def _embeddings(
    outlines: Outlines,
    who: np.ndarray,
    when: np.ndarray,
    camera: Camera,
    uniform: bool,
    rng: np.random.Generator,
) -> np.ndarray:
    """The person and whoever hides them, mixed with the background, the pose and the side that is seen."""

    def directions(count: int) -> np.ndarray:
        return unit(rng.standard_normal((count, _LENGTH), np.float32))

    own = directions(len(outlines.people))
    if uniform:
        own[1:] = 0.6 * own[1:] + 0.8 * directions(1)
    places, shown = outlines.places[who, when], outlines.shown[who, when, None]
    person = own[who] * (0.4 + 0.6 * shown) + own[outlines.hiders[who, when]] * 0.6 * (1 - shown)
    # Waves about two metres long, so that neighbours share some of their background.
    background = np.cos(places @ rng.normal(0, 1.5, (2, 64)) + rng.uniform(0, 2 * np.pi, 64)) @ directions(64)
    side = outlines.headings[who, when] - np.arctan2(*(places - camera.position[:2]).T[::-1])
    view = np.column_stack([np.cos(side), np.sin(side)]) @ directions(2)
    pose = directions(len(POSES))[outlines.poses[who, when]]
    return unit(person + 0.6 * unit(background) + 0.5 * view + 0.5 * pose + 0.9 * directions(len(who)))
