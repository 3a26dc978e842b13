"""The ground-plane homography, from marked floor points or an estimate, and the camera that it implies."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from reid.errors import FloorError
from reid.geometry.bodies import Sizes
from reid.geometry.lens import Lens, Viewpoint, homogeneous, transformed
from reid.geometry.thresholds import GEOMETRY

# Focal lengths, in frame diagonals: from a 130° lens to a 10° one.
FOCAL_LENGTHS = np.geomspace(0.23, 6, 400)
# Metres. `in_view` looks no further than this from the camera, in steps of this size.
REACH, CELL = 20, 0.1
# Metres from a seat to a teacher who has stopped at it.
BESIDE = 0.4


@dataclass(frozen=True, eq=False)
class Camera:
    # Undistorted pixels to metres, with a positive third coordinate on this side of the horizon.
    homography: np.ndarray
    # Metres. The points' root mean square misfit, which is 0 with four; for an estimate, the survey's error.
    error: float
    lens: Lens | None = None
    sizes: Sizes | None = None  # of an estimate alone

    def to_floor(self, pixels: ArrayLike) -> np.ndarray:
        """Metres, and NaN beyond the horizon."""
        points = np.asarray(pixels, float).reshape(-1, 2)
        return transformed(self.homography, self.lens.undistorted(points) if self.lens else points)

    def to_picture(self, points: ArrayLike, height: float = 0) -> np.ndarray:
        """The pixels of places that are `height` metres above the floor, and NaN behind the camera."""
        if self.lens:
            return _seen(self.viewpoint(self.lens.frame_size), points, height)
        if height:
            raise ValueError("To draw above the floor, give fit_camera the frame's size.")
        return transformed(np.linalg.inv(self.homography), points)

    def moved(self, similarity: ArrayLike) -> "Camera":
        """The same camera on another plan. People grow with the room, so that they keep their places."""
        matrix = np.asarray(similarity, float)
        scale = float(np.sqrt(abs(np.linalg.det(matrix[:2, :2]))))
        sizes = self.sizes and Sizes(**{name: size * scale for name, size in asdict(self.sizes).items()})
        return Camera(matrix @ self.homography, self.error * scale, self.lens, sizes)

    def in_view(self, frame_size: tuple[int, int]) -> np.ndarray:
        """The polygon of floor on which a seated child, and a teacher beside them, would be seen."""
        viewpoint = self.viewpoint(frame_size)
        seated = self.sizes.seated_height if self.sizes else GEOMETRY.usual_seated_height
        adult = self.sizes.adult_stature if self.sizes else GEOMETRY.usual_stature
        steps = np.arange(-REACH, REACH, CELL)
        places = viewpoint.position[:2] + np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)

        def shows(height: float) -> np.ndarray:
            pixels = _seen(viewpoint, places, height)
            return (
                ((pixels >= 0) & (pixels <= frame_size)).all(axis=1).reshape(len(steps), -1).astype(np.uint8)
            )

        # The child's head, and the teacher's chest on any side of them: less than that is not detected.
        around = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(BESIDE / CELL) + 1,) * 2)
        is_seen = shows(0.85 * seated) & cv2.erode(shows(0.7 * adult), around)
        outlines = cv2.findContours(is_seen, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        if not outlines[0]:
            return np.empty((0, 2))
        outline = cv2.approxPolyDP(max(outlines[0], key=cv2.contourArea), 1, closed=True)
        return viewpoint.position[:2] + steps[outline[:, 0]]

    def viewpoint(self, frame_size: tuple[int, int]) -> Viewpoint:
        """Where the camera hangs, given square pixels and a lens centred on the frame."""
        width, height = frame_size
        to_centre = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, 1]])
        to_pixels = to_centre @ np.linalg.inv(self.homography)
        # The right focal length makes the floor's axes equally long and at right angles.
        diagonal = np.hypot(width, height)
        focals = np.array([self.lens.focal_length]) if self.lens else FOCAL_LENGTHS * diagonal
        poses = to_pixels / np.column_stack([focals, focals, np.ones_like(focals)])[:, :, None]
        scales = np.linalg.svd(poses[:, :, :2], compute_uv=False)
        misfit = np.log(scales[:, 0] / scales[:, 1]) / 0.02
        best = (misfit**2 + (np.log(focals / diagonal / GEOMETRY.usual_focal_length) / 0.5) ** 2).argmin()
        x_axis, y_axis, origin = (poses[best] / np.sqrt(scales[best].prod())).T
        up = np.cross(x_axis, y_axis)
        # Plans are drawn with y either way, and the camera is above the floor in both.
        from_camera = np.linalg.inv(np.column_stack([x_axis, y_axis, -np.sign(up @ origin) * up]))
        to_camera = np.diag([1 / focals[best], 1 / focals[best], 1]) @ to_centre
        lens = self.lens or Lens((width, height), float(focals[best]))
        return Viewpoint(-from_camera @ origin, from_camera @ to_camera, lens)

    def to_json(self) -> dict[str, Any]:
        return {
            "homography": self.homography.tolist(),
            "error": self.error,
            "lens": self.lens and {**asdict(self.lens), "frame_size": list(self.lens.frame_size)},
            "sizes": self.sizes and asdict(self.sizes),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Camera":
        lens, sizes = stored["lens"], stored["sizes"]
        return cls(
            np.array(stored["homography"]),
            stored["error"],
            lens and Lens(**{**lens, "frame_size": tuple(lens["frame_size"])}),
            sizes and Sizes(**sizes),
        )


def _seen(viewpoint: Viewpoint, places: ArrayLike, height: float) -> np.ndarray:
    return viewpoint.pixels(homogeneous(np.reshape(places, (-1, 2))) * [1, 1, height] - viewpoint.position)


def fit_camera(
    image_points: ArrayLike, floor_points: ArrayLike, frame_size: tuple[int, int] | None = None
) -> Camera:
    """With `frame_size`, the camera can also draw what is above the floor."""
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
        if error <= GEOMETRY.max_misfit * np.sqrt(metres.var(axis=0).sum()):
            camera = Camera(homography, error)
            return replace(camera, lens=camera.viewpoint(frame_size).lens) if frame_size else camera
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
    return bool((across <= GEOMETRY.min_point_spread**2 * along).any())
