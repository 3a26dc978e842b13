"""What the survey solves for, as one vector: the layout, the priors, and the camera that it stands for."""

import numpy as np

from reid.geometry.lens import Lens, Viewpoint
from reid.survey.thresholds import SURVEY

# Each one's prior mean and sigma. Lengths are logarithms, and angles are radians.
PRIORS = np.array(
    [
        (np.log(SURVEY.focal_length), SURVEY.focal_sigma),
        (0.25, 0.3),
        (0, SURVEY.roll_sigma),
        (np.log(SURVEY.camera_height), SURVEY.camera_height_sigma),
        (SURVEY.distortion, SURVEY.distortion_sigma),
        (np.log(SURVEY.pupil_stature), SURVEY.class_sigma),
        (np.log(SURVEY.seated_width_share), SURVEY.width_share_sigma),
        (np.log(SURVEY.standing_width_share), SURVEY.width_share_sigma),
        (SURVEY.far_narrowing, SURVEY.far_narrowing_sigma),
        (SURVEY.side_narrowing, SURVEY.side_narrowing_sigma),
        (np.log(SURVEY.stride), SURVEY.usual_stride_sigma),
        (0, 10),
        (0, 1e-3),
        (0, 1e-3),
    ]
)
FOCAL, TILT, ROLL, HEIGHT, DISTORTION = range(5)
CLASS, SEATED_WIDTH, STANDING_WIDTH, FAR_NARROWING, SIDE_NARROWING, STRIDE, ROW_ANGLE = range(5, 12)
RAKE = slice(12, 14)
# Each walker's stature follows, and then each one's build.
WALKERS = len(PRIORS)
BOUNDS = {
    FOCAL: (np.log(0.25), np.log(3)),
    TILT: (-0.3, 1.2),
    HEIGHT: (np.log(0.5), np.log(50)),
    DISTORTION: (-0.5, 0.1),
}


def viewpoint_of(unknowns: np.ndarray, frame_size: tuple[int, int]) -> Viewpoint:
    """On a plan that has the camera at 0, 0, looking towards -y."""
    width, height = frame_size
    focal = float(np.exp(unknowns[FOCAL]) * np.hypot(width, height))
    tilt, roll = unknowns[[TILT, ROLL]]
    tilted = np.array([[1, 0, 0], [0, np.sin(tilt), -np.cos(tilt)], [0, -np.cos(tilt), -np.sin(tilt)]])
    rolled = np.array([[np.cos(roll), -np.sin(roll), 0], [np.sin(roll), np.cos(roll), 0], [0, 0, 1]])
    to_camera = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, focal]]) / focal
    lens = Lens(frame_size, focal, float(unknowns[DISTORTION].clip(*BOUNDS[DISTORTION])))
    return Viewpoint(np.array([0, 0, np.exp(unknowns[HEIGHT])]), tilted @ rolled @ to_camera, lens)
