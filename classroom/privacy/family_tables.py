"""The part of a family's export that is about taking part, teachers' remarks and research."""

from collections.abc import Sequence

from analytics.participation import fusion
from analytics.participation.behaviours import PostureSeries
from classroom.core.archive import Table
from classroom.models.lessons import Placement
from classroom.models.school import Person
from classroom.research.export import LESSON, SPAN
from classroom.results.participation.stored import features_allowed
from classroom.results.participation.weights import weights_of
from classroom.school.lessons.clock import lesson_clock
from reid.posture.kinds import Posture
from reid.research.labels import Labels

LEVELS = Table(
    "participation",
    "Levels from 1 to 5, from visible posture and recorded activity. They say nothing of attention.",
    {**LESSON, "computed_level": "Empty with too little to go on", "teachers_level": "It overrules that"},
)
POSTURES = Table(
    "postures",
    "What a model read of how they sat, at each change. It is often wrong about a single moment.",
    {**LESSON, "time": SPAN["start"], "posture": "As it was read"},
)
RECORDS = Table(
    "platform_records",
    "What was imported from a learning platform",
    {
        **LESSON,
        "platform": "Which",
        "activity": "Its kind",
        "item": "Its name",
        "time": "For an event in a log",
        "took_part": "1 for yes, 0 for a recorded no, 0.5 for late",
        "mark": "A share of full marks",
    },
)
ACCOUNTS = Table("platform_accounts", "Their ids on those platforms", {"platform": "Which", "id": "Theirs"})
REMARKS = Table(
    "teachers_remarks",
    "Where a teacher picked them out in a reflection",
    {**LESSON, "remark": "wrong_visit, guessed_most_visited or to_visit_next", "time": SPAN["start"]},
)
LABELS = Table(
    "research_labels",
    "Where a researcher labelled them in a video. Deskround never infers a skin tone.",
    {**LESSON, "study": "Its name", "boxes": "How many", "skin_tone": "As the researcher labelled it"},
)
MODELS = Table(
    "research_models", "Models trained on their pictures", {"study": "Its name", "model": "Its number"}
)


def research_of(student: Person) -> list[tuple[Table, Sequence[Sequence[object]]]]:
    labels = [
        (
            *(each.file.source.lesson_id, each.file.study.name, each.box_count),
            " ".join(sorted(set(Labels.from_bytes(bytes(each.packed)).skin_tones))).strip(),
        )
        for each in student.label_tracks.select_related("file__source", "file__study")
    ]
    return [(LABELS, labels), (MODELS, list(student.embedders.values_list("study__name", "pk")))]


def participation_of(
    student: Person, placements: list[Placement]
) -> list[tuple[Table, Sequence[Sequence[object]]]]:
    lessons = {each.lesson_id: each.lesson for each in placements}
    packed = dict(student.results.values_list("analysis", "features"))
    ratings, levels = dict(student.ratings.values_list("lesson", "level")), []
    for pk, lesson in lessons.items():
        computed = None
        if pk in packed:
            weights = weights_of(lesson.learned_weights).weights
            computed = int(fusion.levels(features_allowed([student.pk], [packed[pk]]), weights)[0]) or None
        if computed or pk in ratings:
            levels.append((pk, computed, ratings.get(pk)))

    postures = []
    for row in student.postures.select_related("source__lesson"):
        lesson, series = row.source.lesson, PostureSeries.from_bytes(bytes(row.packed))
        shift = lesson_clock(lesson, lesson.sources.all()).shifts.get(row.source_id, 0)
        postures += [
            (lesson.pk, float(series.times[at]) + shift, Posture(posture).name.lower())
            for at, posture in enumerate(series.postures.tolist())
            if not at or posture != series.postures[at - 1]
        ]
    records = [
        (
            *(each.lesson_id, each.platform, each.activity, each.item),
            *(each.time and each.lesson.local_time(each.time).isoformat(), each.took_part, each.mark),
        )
        for each in student.platform_records.select_related("lesson")
    ]
    remarks = [
        *((each.lesson_id, "wrong_visit", each.time) for each in student.wrong_visits.all()),
        *((each.lesson_id, "guessed_most_visited", None) for each in student.guesses.all()),
        *((each.lesson_id, "to_visit_next", None) for each in student.intentions.all()),
    ]
    accounts = list(student.platform_accounts.values_list("platform", "identifier"))
    return [
        (LEVELS, levels),
        (POSTURES, postures),
        (RECORDS, records),
        (ACCOUNTS, accounts),
        (REMARKS, remarks),
    ]
