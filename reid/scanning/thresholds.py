"""The thresholds of detection. Changing one changes the boxes, so raise `scan.METHOD` with it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ScanningThresholds:
    # Tiled detection. "Detector pixels" are those of the frame as it is scaled for the detector.

    # Pixels. A smaller box gives no crop to embed.
    min_box_side: int = 4
    # A frame is scaled to between these numbers of pixels, about the sizes that DETR was trained on.
    min_input_pixels: int = 768 * 576
    max_input_pixels: int = 1333 * 750
    # People in one window. From this many DETR begins to skip some, so the window is cut into tiles.
    crowd: int = 14
    # Detector pixels. DETR also skips people who are lower than this, so their tiles are enlarged.
    small_height: float = 56
    tile_zoom: float = 1.4
    # Each level of tiles costs more than the whole frame did.
    max_tile_depth: int = 2
    # Share of a window's side. A box this close to an edge probably goes on beyond it.
    truncation_margin: float = 0.015
    # A crowd is looked at once more, at this share of the scale and with a blur of so many pixels.
    coarse_scale: float = 0.7
    coarse_blur: float = 1.0
    # A box from that look counts if other boxes cover less than this share of it.
    coarse_overlap: float = 0.25

    # Non-maximum suppression.

    # Two boxes with this IoU are on one person.
    nms_iou: float = 0.6
    # Share of the smaller box that lies in the larger. Above it, the smaller may be on a body part.
    nms_containment: float = 0.8
    # A nested box with this score is kept, as a pupil behind someone who stands.
    nested_score: float = 0.9
    # Added to a box's score, times its IoU with last frame's box, so that boxes do not flicker.
    continuity_bonus: float = 0.3

    # Motion gating. The shares are of a box's pixels that changed since the detector last saw them.

    # Levels of 255: above the noise of a dim room once pixels are averaged into the thumbnail.
    changed_levels: int = 16
    # Below this share, a person counts as settled.
    settled_share: float = 0.03
    # Above this, someone who was just walking is detected again.
    walker_moved_share: float = 0.1
    # The same for a settled person beside unexplained change, who may be rising from their chair.
    rising_share: float = 0.3
    # The same for any other settled person. Someone at a desk may fidget a good deal.
    settled_moved_share: float = 0.5
    # Detector pixels. DETR finds little in a smaller window.
    min_window_side: float = 288
    # Share of the frame. When the windows cover more, the whole frame is as cheap.
    max_window_share: float = 0.5
    # Seconds. The gating starts afresh this often, which finds whoever it missed and embeds everyone again.
    run_seconds: float = 15
    # A box's score is multiplied by this at each miss, so that a false box does not stay for ever.
    miss_decay: float = 0.8
    # Patches of unexplained change. With this many, it may be the camera that moved.
    camera_patches: int = 3

    # The seat detector, which DETR teaches.

    # Seconds. In a shorter video, learning costs more than it saves.
    min_learning_seconds: float = 150
    # The least and the most frames that DETR searches for it.
    learning_frames: tuple[int, int] = (16, 30)
    # A place is a seat if it is taken in this share of them. With fewer seats, nothing is learned.
    seat_share: float = 0.5
    min_learning_seats: int = 4
    # A spot that changed in this share of them, with nobody there, calls for no search by itself.
    restless_share: float = 0.18
    # A frame is scaled to this many pixels, at which a pupil in the back row still covers a few cells.
    seat_input_pixels: int = 576 * 320
    # Of a colour's mean to its usual one. In other light it misses more people, so a run does without it.
    max_light_ratio: float = 1.35
    # From 0 to 1. A cell with less heat is not the centre of anyone.
    seat_heat: float = 0.4
    # The IoU with their last box at which its box counts for someone who was settled, and for anyone else.
    same_seat_iou: float = 0.35
    arriving_iou: float = 0.6


SCANNING = ScanningThresholds()
