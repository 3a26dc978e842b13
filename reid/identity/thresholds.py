"""The thresholds of re-identification.

Evidence is a log likelihood ratio: above 0 speaks for one person, and below 0 for two. Similarity is the
cosine of two whitened embeddings. Frames are those of the scan, two a second.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class IdentityThresholds:
    # Cannot-link costs and link affinities.

    # Share of its weight that a fully occluded box loses as proof of where someone was.
    occlusion_discount: float = 0.6
    # Two boxes that lie on one another may be one person found twice, so they cost only this share.
    duplicate_weight: float = 0.1
    # Box sizes a second: a run. Nobody gets further between two tracks that are up to so many seconds apart.
    max_speed: float = 2.5
    max_dash_seconds: float = 4.0
    # An association of probability p gives -log(1 - p) times this as evidence.
    affinity_weight: float = 2
    # The most evidence from all associations together, which in a long lesson add up between neighbours.
    max_affinity: float = 6

    # Clustering.

    # Clustering and whitening take turns this often, since each improves the other.
    rounds: int = 2
    # Evidence per unit of similarity, here and in reassignment.
    appearance_weight: float = 10
    # Two tracks are as likely one person as two at this similarity.
    neutral_similarity: float = 0.45
    # A seated person looks as much like their seat as like themselves, so appearance has this floor.
    min_seated_appearance: float = -2.0
    # The floor is higher where an affinity above `followed_affinity` says that they were seen to go there.
    min_followed_appearance: float = -1.2
    followed_affinity: float = 0.5
    # The most evidence from never being seen together, which two people who are there for long seldom are.
    max_exclusion: float = 2.5
    # Share of its frames that a cluster must spend in a seat to count as seated.
    seated_share: float = 0.5
    # A box's height over its width, from which its person stands in full view, and so is in no seat.
    standing_aspect: float = 2.0
    # Evidence per unit of IoU between two seats above `same_seat_iou`, up to `max_seat_overlap` units.
    seat_weight: float = 8
    same_seat_iou: float = 0.3
    max_seat_overlap: float = 0.35
    # Merges of two seated clusters are scaled by this, so that they come after every walk that was seen.
    seat_merge_priority: float = 0.03
    # Cannot-link costs are divided by this share of the shorter cluster's frames, and then weighted.
    # So a long cluster survives a few wrong frames, and a short one does not survive one.
    forgiven_share: float = 0.1
    cannot_link_weight: float = 3.0

    # Identity switches.

    # Similarity, summed over embeddings, that a track must gain to be cut and go on as somebody else.
    switch_cost: float = 0.3
    # Embeddings. The mean of fewer is too noisy to judge by.
    min_embeddings: int = 12
    # Two walkers can be mixed up where they are within a box size and this many seconds of each other.
    meeting_seconds: float = 1.1
    # Similarity that a swap must gain.
    min_swap_gain: float = 0.2

    # Reassignment.

    # A tracklet this similar to an identity is as likely theirs as nobody's.
    unknown_similarity: float = 0.25
    # Evidence grows with the root of a tracklet's embeddings up to this many. More only repeat its light.
    max_embeddings: int = 9
    # Evidence for staying in the cluster that the tracklet was in.
    cluster_prior: float = 2.5
    # Share of its frames. A cluster that is stationary for more is left as it is: its seat says more.
    fixed_share: float = 0.7
    # Frames that make a cluster an identity. Fewer will do if they are unoccluded and have a high score.
    min_frames: int = 12
    min_glimpse_frames: int = 3
    glimpse_score: float = 0.9
    # A seated person who jumps this many box sizes and is back within so many frames never left.
    jump_sizes: float = 2.0
    max_jump_frames: int = 60

    # Settling, which refines new tracks by the seats that people keep.

    # Rounds of matching, and then more in which spurious identities are dissolved.
    settling_rounds: int = 3
    dissolving_rounds: int = 2
    # A walk covers this many box sizes in this many frames.
    walk_sizes: float = 0.8
    walk_frames: int = 4
    # A seat is someone's home from this share of the video's frames, and this many.
    # In less than a minute, the walks that were seen say more than the seats do.
    home_share: float = 0.1
    min_home_frames: int = 120
    # Box sizes within which half of a home's boxes lie.
    home_radius: float = 0.5
    # Box sizes. A long stay this far from a home is a change of seat, even if no walk was seen.
    other_seat_sizes: float = 1.2
    # Added to a home's spreads: across and down in box sizes, then of log width and log height.
    min_home_spreads: tuple[float, ...] = (0.06, 0.06, 0.12, 0.2)
    # Box sizes. Two homes whose top edges are this close are on one person.
    head_sizes: float = 0.1
    # Nobody's boxes can found a new identity if they have this score.
    sure_score: float = 0.8
    # A box that fits a home worse than this is not offered to it.
    min_home_evidence: float = -3
    # One that fits it worse than this is somewhere else, which costs as much unless a walk led there.
    far_evidence: float = -6
    # A box keeps its identity, however odd it looks, unless another box or identity has a better claim.
    min_owner_evidence: float = 0.1
    # An identity is rare below this share of the video's frames.
    rare_share: float = 0.25
    # A rare one is dissolved if less than this share of its boxes are clear, or more than this fit others.
    min_clear_share: float = 0.5
    explained_share: float = 0.7
    # A home's tracks that begin within so many seconds become one. The next is associated this probably.
    joined_seconds: float = 60
    home_link_probability: float = 0.99

    # Marks.

    # A mark means a detection with this IoU, within this many seconds: about one step of the scan.
    mark_iou: float = 0.3
    mark_seconds: float = 0.55
    # The detector can miss a seated pupil for a while. Whoever fills that very box shortly after is them.
    seated_mark_iou: float = 0.5
    seated_mark_seconds: float = 15
    # With this IoU, a mark replaces an earlier one even if that fitted better.
    exact_mark_iou: float = 0.9

    # Names from the seating chart.

    # Frames in a seat after which someone has settled in it.
    settling_frames: int = 60
    # How well someone fills a seat, from 0 to 1: the least that gives a name, and what counts as fully.
    min_seat_fit: float = 0.15
    good_seat_fit: float = 0.5
    # Metres that someone must range over to be suggested as the teacher.
    walker_range: float = 1.0

    # Names from a gallery.

    # No suggestion is made below this similarity.
    gallery_similarity: float = 0.25
    # With this many people, their mean embedding is that of the camera and the day, and can be taken out.
    min_people_to_centre: int = 5

    # False detections.

    # Share of a box in an ignored area. A teacher in front of a screen reaches below it; its picture cannot.
    ignored_share: float = 0.9
    # Share of a box's pixels that change when a person stirs. A poster or a coat never does.
    stirring_share: float = 0.03

    # Confidence.

    # Only a mark gives more.
    max_confidence: float = 0.99
    # Among look-alikes a change of seat rests on a few seconds' walk, so confidence falls by this factor.
    changed_seat_factor: float = 0.7
    # A place is someone's seat from this many frames, and this share of all of theirs.
    seat_frames: int = 40
    seat_share: float = 0.1
    # Below this, a name is offered for review, and a masked copy hides the person.
    sure_confidence: float = 0.85
    # Seconds. A shorter doubt is not worth a question, and doubts closer together are asked as one.
    min_doubt_seconds: float = 1.5
    doubt_gap_seconds: float = 5


IDENTITY = IdentityThresholds()
