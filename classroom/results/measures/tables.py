"""The tables of measures, which the page, the API and the export share."""

from classroom.core.archive import Table

# In these columns, the API gives a person's id and the export their pseudonym.
PEOPLE = ("student", "teacher", "first", "second")

SHARE_WATCHED = {"share_watched": "The share of the lesson or phase in which a visit would have been seen"}
STATUS = "visited; missed; or unknown where none was seen, but under 0.9 of the time was watched"
_RECEIVED = {
    "visits": "How many overlap the span; empty where none was seen but one could have been overlooked",
    "seconds": "Their time within the span; empty where the log gives no lengths",
    "seconds_to_first": "From the first moment watched; empty without a visit, or if too little was seen",
    "longest_wait": "The longest time without a visit, at either end too; empty if too little was seen",
    **SHARE_WATCHED,
}
_HALL = {
    "intimate": "Seconds within 0.46 m",
    "personal": "Seconds from there to 1.22 m",
    "social": "Seconds from there to 2.10 m",
}
_CAUSES = {
    "by_seating": "Seconds within 1.22 m with both at their seats",
    "by_choice": "Seconds within 1.22 m with either away from their seat, in meetings of 10 s or more",
}
_TWO = {"first": "One of the two", "second": "The other"}
COVERAGE = Table(
    "coverage",
    "How much of the lesson or phase was watched. The other tables hold only what was seen.",
    {
        "start": "Seconds from the lesson's start",
        "end": "Likewise. For a lesson without a stated length, the last moment recorded.",
        "seconds_watched": "With every teacher tracked, or without positions, with an observer watching",
        **SHARE_WATCHED,
        "is_well_watched": "True from a share of 0.9. Only then is anyone missed.",
    },
)
TABLES = [
    COVERAGE,
    Table(
        "student_visits",
        "The visits to each student who was there",
        {"student": "Who", "group": "Their seat's", **_RECEIVED, "status": STATUS},
    ),
    Table(
        "group_visits",
        "The visits to any member of each group",
        {"group": "Its name", "students": "How many are counted", **_RECEIVED},
    ),
    Table(
        "teacher_movement",
        "How each teacher who was seen used the floor",
        {
            "teacher": "Who",
            "seconds_tracked": "For how long their position is known",
            "stops": "How many overlap the span",
            "seconds_stopped": "Their time within the span",
            "mean_stop": "Seconds",
            "median_stop": "Seconds",
            "longest_stop": "Seconds",
            "metres": "The distance walked, in steps of 0.5 m or more",
            "mean_speed": "Metres a second, stops included",
            "speed_between_stops": "Metres a second",
            "spatial_entropy_bits": "Shannon entropy of their time over squares of 1 m",
            **SHARE_WATCHED,
        },
    ),
    Table(
        "visit_spread",
        "How evenly visits went to the students who were there; empty if too little was seen",
        {
            "teacher": "Who; empty for all teachers together",
            "gini_of_visits": "0 is even",
            "gini_of_time": "0 is even",
            "entropy_bits": "Shannon entropy of the visits over students",
            "evenness": "1 less gini_of_time, or gini_of_visits where there are no lengths; 1 is even",
            "normalised_entropy": "entropy_bits as a share of the greatest possible",
            **SHARE_WATCHED,
        },
    ),
    Table(
        "zone_times",
        "Each teacher's time in each zone",
        {"teacher": "Who", "zone": "Its name; empty for no zone", "seconds": "How long", **SHARE_WATCHED},
    ),
    Table(
        "heat",
        "Each teacher's time in squares of 0.5 m",
        {
            "teacher": "Who",
            "x": "Of the square's middle, in metres",
            "y": "Likewise",
            "seconds": "How long",
            **SHARE_WATCHED,
        },
    ),
    Table(
        "group_moves",
        "How often a teacher's next visit was to another group",
        {
            "teacher": "Who",
            "from_group": "Its name",
            "to_group": "Its name",
            "moves": "How many",
            **SHARE_WATCHED,
        },
    ),
    Table(
        "co_teachers",
        "How far apart each two teachers were",
        {**_TWO, "seconds": "With both seen", "median_metres": "Apart", "seconds_together": "Within 2.10 m"},
    ),
    Table(
        "student_company",
        "Each tracked student's time by the distance to their nearest classmate",
        {
            "student": "Who",
            "seen": "Seconds in which they were tracked",
            **_HALL,
            "public": "Seconds with nobody seen within 2.10 m",
            **_CAUSES,
            "alone": "Seconds with nobody within 1.22 m",
            "unsure": "Seconds with nobody seen within 1.22 m, but the seat of someone unseen",
        },
    ),
    Table(
        "student_pairs",
        "The network: each two students who came within 2.10 m",
        {**_TWO, **_HALL, **_CAUSES, "in_passing": "Seconds within 1.22 m in shorter meetings"},
    ),
    Table(
        "gatherings",
        "Groups over time, in windows of 30 s: a row for each member",
        {
            "gathering": "Numbered within the span",
            "start": "Seconds from the lesson's start",
            "end": "Seconds from the lesson's start",
            "is_by_choice": "True if the seating chart does not explain it",
            "student": "Who",
        },
    ),
]
