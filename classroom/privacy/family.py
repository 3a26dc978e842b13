"""Everything that is kept under one student's name, and nothing of a classmate's."""

import datetime
from collections.abc import Sequence

from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from classroom.core.archive import Archive, Table
from classroom.models.accounts import User
from classroom.models.consent import Consent, Refusal
from classroom.models.erasure import reference_of
from classroom.models.exports import Export
from classroom.models.lessons import Lesson, Placement, PlacementFacts
from classroom.models.results import Visit
from classroom.models.school import Person
from classroom.models.sources import Observation
from classroom.models.videos import Figure
from classroom.privacy.family_tables import participation_of, research_of
from classroom.research.export import LESSON, PLACE, SPAN
from classroom.results.evidence import tracks_of
from classroom.school.consent.history import history_of
from classroom.school.lessons.clock import lesson_clock

DAY = "A date; empty leaves that end open"
STUDENT = Table(
    "student",
    "Their name, and what the school's systems call them",
    {"item": "What it is", "value": "Its value"},
)
CLASSES = Table(
    "classes",
    "The classes they are or were in",
    {"class": "Its name", "code": "What logs call them", "joined": DAY, "last_day": DAY},
)
CONSENT = Table(
    "consent",
    "Each yes, refusal and withdrawal, the earliest first",
    {
        "scope": "What it is about",
        "given_by": "Who gave it",
        "given_on": "A date",
        "valid_until": DAY,
        "withdrawn_on": "The day on which a yes was ended, if so",
        "answer": "yes, refused or withdrawn",
        "recorded_on": "A date",
    },
)
ERASURES = Table(
    "erasures",
    "When their data was erased",
    {"scopes": "What it covered", "asked_on": "A date", "finished_on": "A date, once it has ended"},
)
LESSONS = Table(
    "lessons",
    "The lessons of their classes",
    {
        **LESSON,
        "date": "A date",
        "class": "Its name",
        "seat": "The seat's label",
        "absent": "True if marked absent",
        "code": "What that lesson's logs call them",
        "replaced": "True for a row that the teacher has since replaced, and that is kept for an undo",
    },
)
VISITS = Table(
    "visits",
    "When a teacher stood near them. Being near is not the same as talking.",
    {**LESSON, **SPAN, "from": "positions, or an observer's log"},
)
VIDEOS = Table(
    "videos",
    "The videos in which they are named. These show classmates too, and are not included.",
    {
        **LESSON,
        "seconds_seen": "For how long",
        "named_by": "How",
        "has_embedding": "True while numbers that describe their look are kept",
    },
)
EXPORTS = Table(
    "exports",
    "Earlier exports that hold their data",
    {"date": "A date", "kind": "research, family or reflection", "study": "Its name"},
)
POSITIONS = Table(
    "positions",
    "Their place in each second in which they were tracked",
    {**LESSON, "time": SPAN["start"], **PLACE},
)


def export_student(student: Person, *, by: User) -> StreamingHttpResponse:
    placements = list(
        student.placements.select_related("lesson__school_class").order_by("lesson__date", "lesson")
    )
    archive, tables = Archive(), _tables(student, placements)
    for table, rows in tables:
        archive.add_table(table, rows)
    archive.add_workbook("student.xlsx", {table.name: [list(table.columns), *rows] for table, rows in tables})
    archive.add_table(
        POSITIONS,
        (
            (each.lesson_id, time, x, y)
            for each in placements
            for track in tracks_of(
                lesson_clock(each.lesson, each.lesson.sources.all()), [student.pk]
            ).values()
            for time, (x, y) in zip(track.times.tolist(), track.xy.round(4).tolist(), strict=True)
        ),
    )
    for photo in student.photos.exclude(portrait=b""):
        archive.zip.writestr(f"photo-{photo.pk}.jpg", bytes(photo.portrait))
    for form in student.signed_forms.all():
        with form.file.open("rb") as stored:
            archive.zip.writestr(f"signed-form-{form.pk}.{form.extension}", stored.read())
    archive.zip.writestr(
        "README.txt",
        _(
            "This is what Deskround keeps under one student's name. Open student.xlsx, or the same tables as "
            "CSV files. dictionary.csv explains each column.\n\nVideo, observers' free text and "
            "teachers' notes are left out, because they are about classmates too. "
            "Ask the school to see those.\n"
        ),
    )
    export = Export.objects.create(kind=Export.Kind.FAMILY, made_by=by, people={student.pk: ""})
    return archive.download(f"deskround-student-{export.pk}.zip")


def _tables(student: Person, placements: list[Placement]) -> list[tuple[Table, Sequence[Sequence[object]]]]:
    identifiers = [(each.get_system_display(), each.value) for each in student.identifiers.all()]
    enrolments = student.enrolments.select_related("school_class")
    figures = Figure.objects.filter(found_person__person=student).select_related("found_person__source")
    earlier = student.earlier_placements.select_related("redo__lesson__school_class").order_by("pk")
    exports = Export.objects.filter(people__has_key=str(student.pk))
    return [
        (STUDENT, [("Name", student.name), *identifiers, ("Reference on receipts", reference_of(student))]),
        (
            CLASSES,
            [
                (each.school_class.name, each.code, _day(each.starts_on), _day(each.ends_on))
                for each in enrolments
            ],
        ),
        (CONSENT, [_answer(each) for each in history_of(student)]),
        (
            ERASURES,
            [
                (", ".join(each.scopes), _day_of(each.requested_at), _day_of(each.finished_at))
                for each in student.erasures.order_by("pk")
            ],
        ),
        (
            LESSONS,
            [
                *(_placed(each, each.lesson, is_earlier=False) for each in placements),
                *(_placed(each, each.redo.lesson, is_earlier=True) for each in earlier),
            ],
        ),
        (VISITS, _visits(student, placements)),
        (
            VIDEOS,
            [
                (
                    each.found_person.source.lesson_id,
                    each.seconds_seen,
                    each.get_basis_display(),
                    bool(each.embedding),
                )
                for each in figures.defer("packed_boxes")
            ],
        ),
        *participation_of(student, placements),
        *research_of(student),
        (EXPORTS, [(_day_of(each.made_at), each.kind, each.study_name) for each in exports]),
    ]


def _answer(answer: Consent | Refusal) -> tuple[str, ...]:
    if isinstance(answer, Consent):
        details = _day(answer.valid_until), _day_of(answer.withdrawn_at), "yes"
    else:
        details = "", "", "withdrawn" if answer.is_withdrawal else "refused"
    return answer.scope, answer.given_by, _day(answer.given_on), *details, _day_of(answer.recorded_at)


def _placed(place: PlacementFacts, lesson: Lesson, *, is_earlier: bool) -> tuple[object, ...]:
    return (
        lesson.pk,
        _day(lesson.date),
        lesson.school_class.name,
        place.seat_label,
        place.is_absent,
        place.code,
        is_earlier,
    )


def _visits(student: Person, placements: list[Placement]) -> list[tuple[int, float, float, str]]:
    near = Visit.objects.filter(student=student).values_list("stop__analysis", "stop__start", "stop__end")
    visits = [(lesson, start, end, "positions") for lesson, start, end in near]
    for lesson in (each.lesson for each in placements):
        shifts = lesson_clock(lesson, lesson.sources.all()).shifts
        observed = Observation.objects.filter(source__in=list(shifts), students__person=student).distinct()
        visits += [
            (lesson.pk, each.start + shifts[each.source_id], each.end + shifts[each.source_id], "observer")
            for each in observed
        ]
    return sorted(visits)


def _day_of(moment: datetime.datetime | None) -> str:
    return _day(moment and timezone.localdate(moment))


def _day(day: object) -> str:
    return str(day or "")
