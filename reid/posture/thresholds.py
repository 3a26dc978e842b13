"""The thresholds of reading posture."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PostureThresholds:
    # Pixels of the video. In a smaller box, a head is a dozen pixels wide and shows no direction.
    min_box_side: int = 40
    # A crop's features are reused if its box has this IoU with the last one, and at most this share of
    # its pixels changed. A nod changes little of a crop, so almost nothing may differ.
    same_box_iou: float = 0.8
    unchanged_share: float = 0.005

    # The likeliest pose needs this probability. Otherwise the answer is "cannot tell".
    min_probability: float = 0.45
    # A back in an unfamiliar room is easily taken for a turned head, so this probability of one is enough.
    back_probability: float = 0.2
    # Seconds from which a glance down becomes "head down".
    sustained_seconds: float = 15

    # The next four are in widths of the box, which, unlike its height, no desk hides.
    # A box that moved less is in the same place.
    same_place: float = 0.5
    # A head this far below its usual height is bent over, and one this far above it is standing.
    bent_drop: float = 0.3
    standing_rise: float = 0.5
    # A box this high holds someone standing, wherever their head usually is.
    standing_height: float = 2.6
    # The usual height is the median of this many upright steps, on one side in time.
    max_usual_steps: int = 48
    min_usual_steps: int = 2


POSTURE = PostureThresholds()
