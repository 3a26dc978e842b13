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
    # Seconds between whole-frame detections, which find whoever the gating missed.
    full_frame_seconds: float = 15
    # Seconds for which a box that has hardly moved keeps its embedding.
    embedding_seconds: float = 15
    # A box's score is multiplied by this at each miss, so that a false box does not stay for ever.
    miss_decay: float = 0.8


SCANNING = ScanningThresholds()
