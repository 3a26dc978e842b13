"""The room from its seats: the direction of the rows, the tables and the walls."""

from typing import Literal

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist

Front = Literal["top", "bottom", "left", "right", ""]
# The way that a pupil faces, on a plan whose y grows downward.
FACING: dict[Front, tuple[int, int]] = {"top": (0, -1), "bottom": (0, 1), "left": (-1, 0), "right": (1, 0)}
# Metres. Seats nearer than the first are at one table, and those further apart than the second are not.
TABLE_GAPS = (0.55, 1.3)
MAX_TABLE = 8
# Metres from one chair's middle to the next, at the least.
MIN_GAP = 0.42
# Metres from the outermost seat to the wall, and between two rows.
MARGIN, ROW_GAP = 0.9, 0.35


def rotation(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), -np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0], [0, 0, 1]])


def row_angle(seats: np.ndarray) -> float:
    """Within 45° of the x axis: the direction along which, or across which, most seats line up."""
    first, second = np.triu_indices(len(seats), 1)
    steps = seats[first] - seats[second]
    angles = np.radians(sorted(np.arange(-45, 45, 0.5), key=abs))
    along, across = steps @ [np.cos(angles), np.sin(angles)], steps @ [-np.sin(angles), np.cos(angles)]
    lined_up = np.exp(-((np.minimum(np.abs(along), np.abs(across)) / 0.15) ** 2) / 2)
    return float(angles[lined_up.sum(axis=0).argmax()])


def spread_out(seats: np.ndarray) -> np.ndarray:
    """Seats that would overlap on the plan, pushed apart."""
    for _ in range(5):
        steps = seats[:, None] - seats
        gaps = np.linalg.norm(steps, axis=2, keepdims=True).clip(1e-6)
        seats = seats + (steps / gaps * (MIN_GAP - gaps).clip(0) / 2).sum(axis=1)
    return seats


def find_tables(seats: np.ndarray) -> np.ndarray:
    """Single-linkage clusters, cut at the widest step in the gaps that leaves no table too large."""
    if len(seats) < 2:
        return np.zeros(len(seats), int)
    tree = linkage(pdist(seats), "single")
    gaps = np.append(tree[:, 2], np.inf).clip(*TABLE_GAPS)
    largest = np.maximum.accumulate(tree[:, 3])
    steps = np.where((largest <= MAX_TABLE) & (tree[:, 2] < TABLE_GAPS[1]), gaps[1:] / gaps[:-1], 0)
    cut = tree[len(steps) - 1 - steps[::-1].argmax(), 2] if steps.any() else 0
    return fcluster(tree, cut, "distance") - 1


def front_first(seats: np.ndarray, front: Front) -> np.ndarray:
    """The order of the seats: row by row from the front, and along each row as the plan is read."""
    facing = np.array(FACING[front or "top"])
    back, along = -seats @ facing, seats @ np.abs(facing[::-1])
    order = np.argsort(back)
    rows = np.cumsum(np.diff(back[order], prepend=-np.inf) > ROW_GAP)
    return order[np.lexsort((along[order], rows))]


def find_bounds(seats: np.ndarray, walked: np.ndarray) -> tuple[float, float, float, float]:
    """Left, top, right and bottom. A few stray places do not move a wall."""
    edges = [seats - MARGIN, seats + MARGIN]
    if len(walked):
        edges.append(np.percentile(walked, [2, 98], axis=0) + np.array([[-0.5], [0.5]]))
    (left, top), (right, bottom) = (
        np.vstack(edges).min(axis=0).tolist(),
        np.vstack(edges).max(axis=0).tolist(),
    )
    return left, top, right, bottom
