"""Builds the simulated school. Its files go through the same importers and jobs as anyone's."""

import datetime
import tempfile
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from analytics.errors import InputError
from classroom.inputs.sources.services import add_source
from classroom.inputs.videos.camera import set_camera
from classroom.jobs.runner import run_job
from classroom.models.accounts import User
from classroom.models.consent import Consent, Scope
from classroom.models.lessons import Lesson, Phase
from classroom.models.rooms import Room, Seat, Side, Zone
from classroom.models.school import Enrolment, School, SchoolClass, Study
from classroom.models.sources import Source, Unit
from classroom.models.videos import Video
from classroom.pipeline import Kind
from classroom.school.accounts.services import save_user
from classroom.school.consent.services import give_consent
from classroom.school.lessons.seating import set_seating
from classroom.school.lessons.services import save_lesson
from classroom.school.rooms.services import save_room, set_seats, set_zones
from classroom.school.services import add_students, save_class, save_enrolments
from deskround import simulation
from deskround.demo import participation

LESSON_MINUTES = 45
VIDEO_SECONDS = 60
START_TIME = datetime.time(9, 10)
ACCOUNTS = {
    "teacher": ("Ms Rivera", "is_teacher"),
    "researcher": ("Dr Osei", "is_researcher"),
    "admin": ("School Office", "is_admin"),
}
FIRST_NAMES = (
    "Amira Ben Chloe Dev Elif Finn Grace Hugo Isla Jonah Kai Lena Mateo Nia Omar Priya Quinn Rosa Sam Tariq "
    "Uma Viktor Wren Yara Ada Bruno Cleo Diego Esme Farid Gwen Hana Ivo Jade Kofi Luca Mina Noor Otto Pia"
)
LAST_INITIALS = "BKMHOTDSWALNRCEFGP"


@dataclass(frozen=True)
class DemoClass:
    name: str
    room_name: str
    room: simulation.Room
    titles: list[str]
    students_wear_tags: bool
    seat_without_consent: str


@dataclass(frozen=True)
class Staff:
    teacher: User
    researcher: User
    admin: User


CLASSES = [
    DemoClass(
        "7A Maths",
        "Room 12",
        simulation.rows_room(4, 6),
        ["Fractions of a whole", "Adding fractions", "Mixed numbers", "Ratio", "Percentages", "Review"],
        students_wear_tags=True,
        seat_without_consent="S10",
    ),
    DemoClass(
        "8C Science",
        "Lab 2",
        simulation.tables_room(4, 4),
        ["States of matter", "Melting ice", "Dissolving", "Filtering", "Chromatography"],
        students_wear_tags=False,
        seat_without_consent="S07",
    ),
]


def open_demo() -> dict[str, str]:
    """Build the school unless it is there already, and return each role's user name and password."""
    if not School.objects.filter(is_simulated=True).exists():
        if User.objects.exists():
            raise InputError("That folder holds a real site. Give the demo another with --data.")
        _build()
    # They follow from the folder's secret key, so they differ between demos and last between starts.
    passwords = {name: salted_hmac("demo password", name).hexdigest()[:12] for name in ACCOUNTS}
    for user in User.objects.filter(username__in=passwords):
        if not user.check_password(passwords[user.username]):
            user.set_password(passwords[user.username])
            user.save()
    return passwords


@transaction.atomic
def _build() -> None:
    staff, first_name = add_staff(), 0
    study = Study.objects.create(name="Teacher movement (simulated)")
    study.researchers.add(staff.researcher)
    for demo in CLASSES:
        study.classes.add(school_class := add_class(demo, staff, first_name))
        first_name += len(demo.room.seats)
    filmed = _make_lesson(
        school_class, "Density (one minute on video)", 0, staff.teacher, VIDEO_SECONDS // 60
    )
    _add_video(filmed, demo, staff.researcher)


def add_staff() -> Staff:
    School.objects.create(is_simulated=True)
    staff = Staff(
        *(
            save_user(User(username=username, name=name, **{role: True}))
            for username, (name, role) in ACCOUNTS.items()
        )
    )
    give_consent(
        [Consent(person=staff.teacher.person, scope=scope, recorded_by=staff.teacher) for scope in Scope]
    )
    return staff


def add_class(demo: DemoClass, staff: Staff, first_name: int) -> SchoolClass:
    """With a lesson a week. Its students' names start at that place in the list."""
    names = [
        f"{name} {LAST_INITIALS[index % len(LAST_INITIALS)]}."
        for index, name in enumerate(FIRST_NAMES.split())
    ]
    school_class = make_class(demo, names[first_name:][: len(demo.room.seats)], staff.teacher, staff.admin)
    for week, title in enumerate(demo.titles):
        days_ago = 7 * (len(demo.titles) - week) - bool(first_name)
        lesson = _make_lesson(school_class, title, days_ago, staff.teacher, LESSON_MINUTES)
        _add_data(lesson, demo, week, staff.teacher, staff.researcher)
    return school_class


def make_class(demo: DemoClass, names: list[str], teacher: User, admin: User) -> SchoolClass:
    room = save_room(
        Room(name=demo.room_name, width=demo.room.width, front=Side.TOP),
        plan=BytesIO(simulation.plan_image(demo.room)),
    )
    set_seats(
        room, [Seat(label=seat.label, x=seat.x, y=seat.y, group=seat.group) for seat in demo.room.seats]
    )
    width, front, middle = room.width, 2.2, round((2.2 + room.depth) / 2, 1)
    bands = {"Board": (0, front), "Front desks": (front, middle), "Back desks": (middle, room.depth)}
    set_zones(room, [Zone(name=name, x1=0, y1=top, x2=width, y2=end) for name, (top, end) in bands.items()])
    school_class = save_class(SchoolClass(name=demo.name, room=room))
    add_students(school_class, zip(names, (seat.label for seat in demo.room.seats), strict=True))
    agreeing = list(school_class.enrolments.exclude(code=demo.seat_without_consent))
    give_consent(
        [
            Consent(person_id=enrolment.person_id, scope=scope, given_by="Guardian", recorded_by=admin)
            for enrolment in agreeing
            for scope in Scope
        ]
    )
    save_enrolments(
        school_class, [Enrolment(school_class=school_class, person=teacher.person, role="teacher")]
    )
    return school_class


def _make_lesson(school_class: SchoolClass, title: str, days_ago: int, teacher: User, minutes: int) -> Lesson:
    date = timezone.localdate() - datetime.timedelta(days=days_ago)
    lesson = Lesson(school_class=school_class, title=title, date=date, start_time=START_TIME, minutes=minutes)
    return save_lesson(lesson, teachers=[teacher.person], by=teacher)


def _add_data(lesson: Lesson, demo: DemoClass, week: int, teacher: User, researcher: User) -> None:
    seed = lesson.pk
    absent = {demo.room.seats[(5 * week + 2) % len(demo.room.seats)].label} if week % 2 else set()
    # The back left corner is out of mind at first, and less so in the last weeks.
    habits = simulation.Habits(neglect=1 - 0.03 * max(week - 3, 0))
    truth = simulation.simulate_lesson(
        demo.room, seconds=LESSON_MINUTES * 60, seed=seed, habits=habits, absent=absent
    )
    away = lesson.placements.filter(seat_label__in=absent)
    set_seating(lesson, seats={}, absent={placement.pk: True for placement in away})
    Phase.objects.bulk_create(Phase(lesson=lesson, **phase._asdict()) for phase in truth.phases)
    if demo.students_wear_tags:
        starts_at, unit = None, Unit.METRES
        positions = simulation.position_log(truth, seed=seed, with_students=True)
    else:
        starts_at, unit = datetime.datetime.combine(lesson.date, START_TIME), Unit.MILLIMETRES
        positions = simulation.position_log(truth, seed=seed, starts_at=starts_at, unit="mm", with_yaw=True)
    source = _add_file(lesson, Kind.POSITIONS, "simulated-positions.csv", positions, researcher, unit=unit)
    if week % 3 != 1:
        observations = simulation.observation_log(truth, seed=seed, starts_at=starts_at)
        _add_file(lesson, Kind.OBSERVATIONS, "simulated-observations.csv", observations, researcher)
    if week == 0:
        second = simulation.observation_log(truth, seed=seed + 1000, starts_at=starts_at)
        _add_file(lesson, Kind.OBSERVATIONS, "simulated-second-observer.csv", second, researcher)
    participation.add_platform_records(
        lesson, truth, datetime.datetime.combine(lesson.date, START_TIME), teacher
    )
    if demo.students_wear_tags:
        participation.add_postures(source, truth)
        if week < 3:
            participation.add_ratings(lesson, truth, teacher)
    if week < len(demo.titles) - 1:
        participation.add_own_words(lesson, truth)


def _add_video(lesson: Lesson, demo: DemoClass, researcher: User) -> None:
    truth = simulation.simulate_lesson(demo.room, seconds=VIDEO_SECONDS, seed=lesson.pk)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "simulated-lesson.mp4")
        rendered = simulation.render_video(truth, path, fps=5)
        source = _add_file(lesson, Kind.VIDEO, path.name, path.read_bytes(), researcher)
    # Checked here and not by a worker, since floor points can only be set on a checked video.
    run_job(source.jobs.get().pk)
    points = [[round(number, 2) for number in point] for point in rendered.floor_points]
    set_camera(Video.objects.get(source=source), floor_points=points)


def _add_file(lesson: Lesson, kind: Kind, name: str, content: bytes, by: User, unit: str = "") -> Source:
    source = Source(lesson=lesson, kind=kind, name=name, uploaded_by=by, unit=unit)
    return add_source(source, content=ContentFile(content))
