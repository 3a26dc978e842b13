"""The thresholds of masking. Each errs towards blurring, and stays even where no benchmark needs it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MaskingThresholds:
    # Share of a box's size that is added around anyone else, for a limb or a head that sticks out.
    margin: float = 0.08
    # Seconds. Two people cannot exchange seats in this time, and nobody strays far from a straight line.
    short_gap_seconds: float = 2.6
    # Seconds between two detections, up to which the box between them is known well enough to show.
    max_step_seconds: float = 1.1
    # Seconds for which a place stays blurred around a lost walker, and around a box that is nobody's.
    walker_linger_seconds: float = 5
    stray_linger_seconds: float = 0.6
    # Pixels across the blurred frame's longer side. A face a third of the frame high keeps about four.
    blurred_pixels: int = 20
    # Metres around a seat, and above the floor, that a seated pupil may fill.
    seat_reach: float = 0.3
    seated_heights: tuple[float, float] = (0.6, 1.45)


MASKING = MaskingThresholds()
