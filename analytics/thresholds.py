"""The fixed thresholds of each stage, with their units and reasons.

What a user can set or tune is in `analytics.stops.StopParameters`. Changing a value here changes results.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """Telling a logger's faults from a real path."""

    # Loggers write rows slightly out of order. A step back of more than this is a change of the clock.
    jitter_seconds: float = 5
    # (0, 0) is a real place if the reading beside it is within a second's walk. Otherwise it is a lost one.
    walked_metres: float = 1.5
    # Two readings are of different places if they are farther apart than the noise plus a brisk walk.
    noise_metres: float = 1.0
    walking_metres_a_second: float = 1.5
    # No sensor reports this seldom, so bare numbers this far apart are probably not seconds.
    longest_step_seconds: float = 100
    # A room's size and the gap between seats. Outside these, the assumed unit is wrong.
    room_metres: tuple[float, float] = (0.1, 500)
    seat_gap_metres: tuple[float, float] = (0.3, 20)
    # An observer may start before the sensors do. A log that misses them by more is on another clock.
    clock_slack_seconds: float = 300


@dataclass(frozen=True)
class Facing:
    """Finding which way a teacher faced."""

    # Slower is sensor noise, and faster is a jump in the readings.
    walking_metres_a_second: tuple[float, float] = (0.4, 2.5)
    # Of walking, a second each. Fewer cannot fix a tag's zero.
    fewest_samples: int = 20
    # The mean cosine between the calibrated yaw and the way of walking. Below this, the tag swings.
    least_agreement: float = 0.5
    # Over the opposite sense of rotation, since walking up and down one line fits both.
    least_lead: float = 0.1
    # The way someone came is taken from a place beyond the sensor's noise, shortly before the stop.
    approach_metres: float = 0.5
    approach_seconds: int = 10


@dataclass(frozen=True)
class Visits:
    """Saying whom a stop was a visit to."""

    # The teacher often hides the student they are with, so a recent position still counts.
    last_seen_seconds: float = 30
    # A large table's width. A member who is this much farther off than the nearest has left the group.
    table_metres: float = 2.5
    # To either side of the way that a sensor says the teacher faced.
    sensed_cone_degrees: float = 60
    # A teacher walks up an aisle and turns to one side, so the way they came only rules out those behind.
    approach_cone_degrees: float = 120
    # The classifier ignores students beyond a table's width, who would swamp its examples.
    farthest_metres: float = 2.5


@dataclass(frozen=True)
class Scoring:
    """Matching observed visits to stops, and to another observer's."""

    # An observer writes a visit down a little early or late.
    match_seconds: float = 5
    # After a pause this long in a log, the next entry may be the start of a lesson.
    pause_seconds: float = 600

    @property
    def between_observers_seconds(self) -> float:
        """Each of the two may be early or late."""
        return 2 * self.match_seconds


@dataclass(frozen=True)
class ClockOffset:
    """Suggesting a shift of an observer's clock. A wrong suggestion is worse than none."""

    # Votes are smoothed by about as much as an observer's delay varies.
    spread_seconds: float = 2.5
    # The best shift needs this many times the support of the best one that is not part of its own peak.
    lead_over_rival: float = 1.6
    peak_width_seconds: float = 30
    # Of the logged visits, so many must then meet a stop. A few do by chance.
    fewest_matches: int = 5
    least_share_matched: float = 1 / 3
    # The widest gap between two time zones.
    farthest_seconds: float = 26 * 3600


@dataclass(frozen=True)
class Tuning:
    """Choosing a detector by cross-validation."""

    most_folds: int = 5
    # In held-out F1. A less simple method must gain more than this, or the gain may be chance.
    worthwhile_gain: float = 0.02
    # Pairs of a stop and a student, of each class, without which no classifier is fitted.
    fewest_examples: int = 10


@dataclass(frozen=True)
class Watching:
    """What may be claimed of a lesson that was only partly seen."""

    # Of its length. Below this, the unseen part could hold the visits that seem to be missing.
    well_watched_share: float = 0.9
    # Of another lesson's length. In anything shorter, far fewer students could have had a visit.
    clip_share: float = 0.4
    # Metres: the usual error of a place in a video. A stop this far out of range may have been in it.
    video_margin: float = 0.2


@dataclass(frozen=True)
class Walking:
    """Measuring a teacher's use of the floor."""

    # About one standing person, so that the heat map tells neighbouring desks apart.
    heat_cell_metres: float = 0.5
    # Coarser, so that a sensor's noise does not spread one standing place over several squares.
    entropy_cell_metres: float = 1.0
    # That noise adds up to hundreds of metres a lesson, so a step counts only once it is this long.
    smallest_step_metres: float = 0.5


@dataclass(frozen=True)
class Proximity:
    """Who was near whom among the students."""

    # The outer edges of Hall's zones, as Shou et al. give them. "Near" is within the personal zone.
    intimate_metres: float = 0.46
    personal_metres: float = 1.22
    social_metres: float = 2.10
    # Allows for leaning and for a sensor's noise.
    at_seat_metres: float = 0.8
    # Anything shorter is walking past. A short break is a lost reading, and does not end a meeting.
    shortest_meeting_seconds: int = 10
    longest_break_seconds: int = 3
    # Groups are found afresh in each window.
    window_seconds: int = 30


@dataclass(frozen=True)
class Participation:
    """How much evidence a student's participation level needs."""

    # Of the moments at which posture is read in a minute. With fewer, that minute is not known.
    fewest_moments_seen: int = 4
    # In minutes, and as a share of those filmed. A glimpse does not stand for a lesson.
    fewest_minutes_seen: int = 5
    least_share_seen: float = 0.25
    # From a platform. One quiz alone would put everyone at the top level or the bottom one.
    fewest_records: int = 2
    # Behaviour is compared this long before and after a visit, once there are enough visits to average.
    around_visit_seconds: int = 120
    fewest_visits: int = 5


@dataclass(frozen=True)
class WeightLearning:
    """Fitting the participation weights to a teacher's own ratings."""

    # Enough to hold whole lessons out, and still have more ratings than weights.
    fewest_ratings: int = 30
    fewest_lessons: int = 3
    most_folds: int = 5
    # In levels. A smaller gain is as likely to be chance.
    least_gain: float = 0.1
    # The ridge penalty: how strongly the default weights hold, against errors in levels.
    pull: float = 1.5


READING = Reading()
FACING = Facing()
VISITS = Visits()
SCORING = Scoring()
CLOCK_OFFSET = ClockOffset()
TUNING = Tuning()
WATCHING = Watching()
WALKING = Walking()
PROXIMITY = Proximity()
PARTICIPATION = Participation()
WEIGHT_LEARNING = WeightLearning()
