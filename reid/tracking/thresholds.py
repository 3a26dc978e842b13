"""The thresholds of tracking.

Evidence is a log likelihood ratio: above 0 speaks for one person, and below 0 for two. Distances are in box
sizes, which makes them the same near the camera and far from it. Similarity is the cosine of two embeddings.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrackingThresholds:
    # The motion model.

    # Square box sizes. The area over which a stranger could turn up: the ratio's denominator.
    room_area: float = 15
    # Box sizes. How far a still person's box jitters, as a standard deviation.
    jitter_sigma: float = 0.08
    # That deviation grows by this share of a stride, since walkers swerve.
    swerve_share: float = 0.3
    # How fast the odds of stopping fall, per box size of stride. Nobody stops dead in the middle of one.
    braking: float = 8
    # Box sizes a second, for someone who sets off in any direction.
    walking_speed: float = 0.8
    # A box's size may change by this log ratio for nothing, and costs this evidence per unit beyond.
    free_resize: float = 0.15
    resize_cost: float = 3

    # Appearance.

    # Evidence per unit of similarity above the neutral one, which speaks for neither side.
    appearance_weight: float = 6
    neutral_similarity: float = 0.25
    # Similarity past this comes from a shared pose and background, and cannot tell look-alikes apart.
    max_similarity: float = 0.5

    # Frame-to-frame linking.

    # Seconds: two steps of the scan, and a little.
    max_step_seconds: float = 1.1
    # A link needs this evidence, and this lead over its best rival. A cut is easier to mend than a swap.
    min_link_evidence: float = 1.0
    min_link_lead: float = 2.5
    # Linking and whitening take turns this often, since each improves the other.
    rounds: int = 2

    # Stays.

    # Someone is stationary who keeps within this many box sizes for this many frames.
    stationary_radius: float = 0.3
    stationary_frames: int = 6
    # Seconds for which a stay outlasts a missed detection. Nobody else can sit down in that time.
    max_stay_gap_seconds: float = 3.0
    # A tracklet joins a stay with this IoU and this similarity. The second keeps passers-by out.
    stay_iou: float = 0.4
    stay_similarity: float = 0.2

    # Tracklet association.

    # Seconds. After this, a walker could be anywhere. Someone seated may be hidden for much longer.
    max_walk_gap_seconds: float = 6.0
    max_hidden_seconds: float = 90
    # Seconds. The detector can hold on to a box for a moment after its person has another.
    max_overlap_seconds: float = 1.6
    # Evidence lost for each second that a walker goes unseen.
    gap_cost: float = 0.4
    # Frames at each end of a tracklet, from which its place and appearance are taken.
    end_frames: int = 6
    # Evidence for walking on the same way, and against turning back.
    heading_weight: float = 2.0
    # Evidence that a long, confident tracklet has a successor. Nobody vanishes in the middle of a room.
    persistence_weight: float = 2.0
    # The odds of rising or sitting down, which change a box by more than any step does.
    rising_odds: float = 1.5
    # IoU from which two stationary ends may be in one seat.
    same_seat_iou: float = 0.3
    # A still box changes little, so a new appearance in the same seat counts this many times.
    seated_appearance_factor: float = 3.5
    # A pair with less evidence is left out of the matching.
    min_pair_evidence: float = -4
    # An association this probable is made at once. One below the second is forgotten.
    sure_probability: float = 0.995
    min_probability: float = 0.05
    # The probability of a link within a tracklet, and between tracklets. A mark cuts at the weakest.
    tracklet_link_probability: float = 0.9995
    stay_link_probability: float = 0.998
    # Share of a box that another covers, from which the two may be duplicates on one person.
    duplicate_share: float = 0.7

    # Whitening.

    # How far the scatter is drawn towards a sphere when there are no examples. It falls as they grow.
    shrinkage: float = 0.4
    min_shrinkage: float = 0.03
    # Share of the variance that is put back as a common direction, in a video of one person.
    solo_variance: float = 0.3
    # Shares of the variance that lie between tracklets: for one person at most, and for two at least.
    one_or_two_people: tuple[float, float] = (0.2, 0.26)


TRACKING = TrackingThresholds()
