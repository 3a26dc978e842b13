"""The priors and thresholds of the survey. A sigma is a standard deviation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SurveyThresholds:
    # Evidence.

    # Frames, spread over the video, in which seats are looked for.
    max_frames: int = 240
    # A seat is taken in at least this share of the frames in which the class sits.
    min_occupancy: float = 0.25
    # Box widths. A head this far from a seat's usual one is not in that seat.
    seat_reach: float = 0.75
    # The people on their feet who are used, and the boxes of each.
    max_walkers: int = 10
    max_walker_boxes: int = 50
    # Where there is no class, fewer boxes of walkers than this give no camera.
    min_walker_boxes: int = 20
    # With fewer seats than this, the video is not of a class, and whoever walks is an adult.
    min_class: int = 4
    # With fewer of either, the walker's pace and the seats' rows are not used.
    min_strides: int = 6
    min_seats_in_rows: int = 8
    # Log likelihood ratio. Below this the seats are taken to be in no rows.
    min_row_evidence: float = -1
    # Difference in chi-square, above which a box that keeps its place is an adult who stands there.
    standing_evidence: float = 6

    # Bodies. Sigmas without a unit are of logarithms.

    adult_sigma: float = 0.05
    # The mean stature of a class, from 6 to 18 years, and the spread within one.
    pupil_stature: float = 1.47
    class_sigma: float = 0.13
    pupil_sigma: float = 0.05
    # Shares of the stature: the top of a seated pupil's head, and the width of their box.
    seated_share: float = 0.77
    seated_width_share: float = 0.33
    seated_width_sigma: float = 0.16
    # The width of a standing person's box as a share of their stature, its spread between people, and
    # its spread from one moment to the next.
    standing_width_share: float = 0.33
    build_sigma: float = 0.10
    walking_width_sigma: float = 0.18
    # Of the two shares of width: detectors and clothes differ from one video to another.
    width_share_sigma: float = 0.08
    # How much boxes may narrow or widen: as a power of the distance, and from the frame's middle to its side.
    far_narrowing: float = -0.12
    far_narrowing_sigma: float = 0.1
    side_narrowing: float = -0.05
    side_narrowing_sigma: float = 0.15
    # Metres walked in two seconds, its spread between people, and from one stride to the next.
    stride: float = 1.8
    usual_stride_sigma: float = 0.35
    stride_sigma: float = 0.22
    # Metres: the heads of seated pupils around their plane, and a walker's head and feet.
    seated_head_sigma: float = 0.05
    walking_sigma: float = 0.04

    # The teacher's path among the seats.

    # Metres covered in three seconds: at most this at rest, and at least this on a walk.
    rest_reach: float = 0.5
    walk_reach: float = 1.5
    # Metres from a seat: where a teacher stops, and the room that its pupil takes up.
    beside_seat: float = 0.65
    beside_sigma: float = 0.2
    seat_room: float = 0.3
    # Of the seats' distances from the camera against the teacher's, as the boxes alone give them.
    seat_scale_sigma: float = 0.05

    # The camera.

    # Frame diagonals: between a phone's main lens and its wide one.
    focal_length: float = 0.52
    focal_sigma: float = 0.28
    distortion: float = -0.03
    distortion_sigma: float = 0.08
    # Radians.
    roll_sigma: float = 0.05
    # Metres.
    camera_height: float = 2.4
    camera_height_sigma: float = 0.35

    # Doubts.

    # Metres. A visit is a stop within about a metre, which a larger error cannot tell from the next desk.
    max_error: float = 0.35
    # The fit's mean cost for a box: about 1 for a camera that explains them. Low views cause higher ones.
    max_cost: float = 2.8
    # A known distance that raises the fit's cost by more than this is taken for a slip, and left out.
    max_known_cost: float = 8
    # Metres. No classroom's ceiling is higher.
    max_class_camera_height: float = 5.5
    # Rise over run. Seats that climb more steeply than this are tiered.
    max_rake: float = 0.12
    # The prior on that slope where it is let free, and the log likelihood ratio that it must then gain.
    rake_sigma: float = 0.25
    rake_evidence: float = 4
    # Metres. A camera that is less than this above the pupils' heads sees them one behind another.
    min_clearance: float = 0.35
    # Metres. Level with the teacher's head, that head tells no distance, and a third of the visits are wrong.
    min_teacher_clearance: float = 0.15
    # The share of the detections that must be in views that can be tied to the main one.
    min_steady_share: float = 0.5


SURVEY = SurveyThresholds()
