"""The thresholds of fitting the camera, noticing its moves, and placing people on the floor."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GeometryThresholds:
    # The homography.

    # Spread across over spread along. Thinner points are in a line, and leave the fit free to turn.
    min_point_spread: float = 0.02
    # Share of the points' spread. A larger misfit is a wrong pairing, not a shaky click.
    max_misfit: float = 0.15
    # Frame diagonals. The prior on the focal length: most lenses are near 80°.
    usual_focal_length: float = 0.6

    # Camera motion.

    # Frame diagonals. A shift of this size moves the back of a room by about 0.1 m.
    moved_shift: float = 0.005
    # Frame diagonals. RANSAC's tolerance: one or two pixels of the thumbnail.
    inlier_shift: float = 0.003
    # Matched keypoints. Fewer can fit a homography by chance.
    min_matches: int = 15
    # Keypoints. With fewer, a frame is too dark or too blocked to tell.
    min_keypoints: int = 80
    # Seconds. A camera that rests for less is still on its way.
    min_view_seconds: float = 3

    # Floor positions.

    # Metres. Assumed for someone who is never seen from head to foot.
    usual_stature: float = 1.6
    usual_seated_height: float = 1.2
    adult_stature: float = 1.7
    # Metres. A box that gives a smaller stature has its legs hidden.
    min_stature: float = 1.0
    # Shares of a person's stature: their height when seated, and their box's width.
    seated_share: float = 0.78
    width_share: float = 0.36
    # A box that holds this share of the stature shows the feet.
    whole_share: float = 0.92
    # Someone who stands behind a desk is usually leaning towards it, to this share of their stature.
    stooped_share: float = 0.975
    # Standard deviations that weigh the two cues to depth: head height in metres, and width as a share.
    head_sigma: float = 0.08
    width_sigma: float = 0.3
    # Metres from the toe nearest the camera, where a box ends, to the middle of the body.
    foot_offset: float = 0.1
    # Metres a second. Whoever moves faster is not seated.
    walking_speed: float = 0.35
    # Metres from the camera. Near the horizon, one pixel is many metres.
    max_distance: float = 150
    # A box's height over its width, above which its person is on their feet.
    standing_aspect: float = 2.2
    # Someone who walks in more than this share of their boxes is followed as a walker.
    walking_share: float = 0.03

    # Seats.

    # Metres. The standard deviation of where a seated pupil seems to be, around their seat.
    seat_sigma: float = 0.35
    # Metres. Someone who sits this close to a seat is put on it.
    seat_radius: float = 0.45
    # Metres. The chart is shifted by no more than this, so that nobody moves to a neighbour's seat.
    max_chart_shift: float = 0.35
    # People. Fewer cannot show how the whole chart is shifted.
    min_sitters: int = 6


GEOMETRY = GeometryThresholds()
