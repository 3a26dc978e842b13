"""Ties the picture to the floor, from points that are known in both."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from reid.errors import FloorError

# Points whose spread across is less than this share of their spread along are in a line.
THINNEST = 0.02
# A misfit of this share of the points' spread is a wrong pairing, not a shaky click.
WORST_MISFIT = 0.15
# Focal lengths, in picture diagonals: from a 130° lens to a 10° one. Most are near 80°.
FOCAL_LENGTHS = np.geomspace(0.23, 6, 400)
USUAL_FOCAL_LENGTH = 0.6


@dataclass(frozen=True, eq=False)
class Camera:
    homography: np.ndarray  # pixels to metres, with a positive third coordinate on this side of the horizon
    error: float  # root mean square misfit of the points, in metres; always 0 with four points

    def to_floor(self, pixels: ArrayLike) -> np.ndarray:
        """Metres, and NaN beyond the horizon."""
        mapped = homogeneous(pixels) @ self.homography.T
        return mapped[:, :2] / np.where(mapped[:, 2:] > 0, mapped[:, 2:], np.nan)

    def viewpoint(self, frame_size: tuple[int, int]) -> "Viewpoint":
        """Where the camera hangs, given square pixels and a lens centred on the picture."""
        width, height = frame_size
        to_centre = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, 1]])
        to_picture = to_centre @ np.linalg.inv(self.homography)
        # The right focal length makes the floor's axes equally long and at right angles.
        focals = FOCAL_LENGTHS * np.hypot(width, height)
        views = to_picture / np.column_stack([focals, focals, np.ones_like(focals)])[:, :, None]
        stretches = np.linalg.svd(views[:, :, :2], compute_uv=False)
        misfit = np.log(stretches[:, 0] / stretches[:, 1]) / 0.02
        best = (misfit**2 + (np.log(FOCAL_LENGTHS / USUAL_FOCAL_LENGTH) / 0.5) ** 2).argmin()
        x_axis, y_axis, origin = (views[best] / np.sqrt(stretches[best].prod())).T
        up = np.cross(x_axis, y_axis)
        # Plans are drawn with y either way, and the camera is above the floor in both.
        from_view = np.linalg.inv(np.column_stack([x_axis, y_axis, -np.sign(up @ origin) * up]))
        to_view = np.diag([1 / focals[best], 1 / focals[best], 1]) @ to_centre
        return Viewpoint(-from_view @ origin, from_view @ to_view, float(focals[best]))


@dataclass(frozen=True, eq=False)
class Viewpoint:
    position: np.ndarray  # x, y and height in metres
    to_rays: np.ndarray
    focal_length: float  # in pixels

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """For each pixel, the step in x, y and height that goes one metre deeper into the picture."""
        return homogeneous(pixels) @ self.to_rays.T


def homogeneous(points: ArrayLike) -> np.ndarray:
    return np.pad(np.asarray(points, float), ((0, 0), (0, 1)), constant_values=1)


def fit_camera(image_points: ArrayLike, floor_points: ArrayLike) -> Camera:
    pixels, metres = (np.asarray(points, float).reshape(-1, 2) for points in (image_points, floor_points))
    if len(pixels) != len(metres) or not (np.isfinite(pixels).all() and np.isfinite(metres).all()):
        raise FloorError("Every floor point needs a place in the picture and a place on the floor.")
    if len(pixels) < 4:
        raise FloorError(f"At least four floor points are needed, not {len(pixels)}. Add some more.")
    for points, where in ((pixels, "in the picture"), (metres, "on the floor")):
        if _in_a_line(points):
            raise FloorError(
                f"Too many of the floor points lie in a line {where}. Choose points that are spread "
                "out, like the corners of a large rectangle."
            )
    # OpenCV fits in single precision, which survey coordinates would exhaust.
    middle = metres.mean(axis=0)
    fitted = cv2.findHomography(pixels, metres - middle)[0]
    if fitted is not None:
        homography = np.array([[1, 0, middle[0]], [0, 1, middle[1]], [0, 0, 1]]) @ fitted
        homography *= np.sign(homogeneous(pixels)[0] @ homography[2])
        error = float(np.sqrt(((Camera(homography, 0).to_floor(pixels) - metres) ** 2).sum(axis=1).mean()))
        # A crossed order puts the horizon between the points, which makes the error NaN.
        if error <= WORST_MISFIT * np.sqrt(metres.var(axis=0).sum()):
            return Camera(homography, error)
    raise FloorError(
        "No camera could see the floor points in this order: two of them are probably swapped. Check that "
        "each point in the picture is paired with the same spot on the floor."
    )


def _in_a_line(points: np.ndarray) -> bool:
    """Whether all the points but one are. Such a set leaves the fit free to turn about the line."""
    points = np.unique(points, axis=0)
    if len(points) < 4:
        return True
    centred = points - points.mean(axis=0)
    scatters = centred.T @ centred - centred[:, :, None] * centred[:, None] * len(points) / (len(points) - 1)
    across, along = np.linalg.eigvalsh(scatters).T
    return bool((across <= THINNEST**2 * along).any())
