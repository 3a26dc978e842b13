"""A small school with every kind of user, and the means to add files to its lesson."""

import datetime
import io
from dataclasses import dataclass

from django.core.files.base import ContentFile
from django.db import connection
from PIL import Image

from classroom.access.audience import Audience
from classroom.inputs.sources.services import add_source
from classroom.jobs.runner import run_job
from classroom.models.accounts import User
from classroom.models.consent import Consent, Scope
from classroom.models.jobs import Job, State
from classroom.models.lessons import Lesson
from classroom.models.rooms import Room, Seat
from classroom.models.school import Enrolment, Person, SchoolClass, Study
from classroom.models.sources import Source
from classroom.privacy.erasure.services import withdraw
from classroom.results.redoing.services import redo
from classroom.results.reflection import build_reflection
from classroom.school.accounts.services import save_user
from classroom.school.consent.services import give_consent
from classroom.school.lessons.facts import Part
from classroom.school.lessons.services import save_lesson
from classroom.school.rooms.services import save_room, set_seats
from classroom.school.services import add_students, save_class, save_enrolments
from tests.reid.scenes import SEATS

PASSWORD = "a long test password"
DATE = datetime.date(2026, 3, 10)
# Each student's code is their seat's label. Dana has not consented.
NAMES = {"1": "Ada Okafor", "2": "Ben Muñoz", "3": "Cleo Park", "4": "Dana Withheld"}


@dataclass
class School:
    admin: User
    teacher: User
    colleague: User  # teaches the same class, but not this lesson
    researcher: User
    outsider: User  # a teacher and researcher with no tie to the class
    school_class: SchoolClass
    room: Room
    study: Study
    lesson: Lesson

    def student(self, first_name):
        return Person.objects.get(name__startswith=first_name)

    def consent(self, *people, scopes=(Scope.RECORDING, Scope.IDENTIFICATION), **details):
        give_consent(
            [
                Consent(person=person, scope=scope, recorded_by=self.admin, **details)
                for person in people
                for scope in scopes
            ]
        )

    def withdraw(self, person, *scopes, **options):
        return withdraw(person, scopes, by=self.admin, **options)

    def add(self, kind, content, *, name="log.csv", run=True, **answers):
        if kind == "positions":
            answers.setdefault("unit", "m")
        source = Source(
            lesson=self.lesson, kind=kind, name=name, **{"uploaded_by": self.researcher, **answers}
        )
        add_source(source, content=ContentFile(content.encode() if isinstance(content, str) else content))
        if run:
            run_jobs()
            source.refresh_from_db()
        return source

    def change_lesson(self, teachers=None, **changes):
        self.lesson.refresh_from_db()
        vars(self.lesson).update(changes)
        save_lesson(self.lesson, teachers=teachers or self.lesson.teachers.all(), by=self.teacher)
        run_jobs()

    def redo(self, *parts):
        redo(self.lesson, parts or list(Part))
        run_jobs()

    def reflection(self):
        return build_reflection(Audience(Lesson.objects.get(pk=self.lesson.pk)))

    def statuses(self):
        return {student.name.split()[0]: student.status for student in self.reflection().students}

    def visits(self):
        return {
            student.name.split()[0]: [(visit.start, visit.end) for visit in student.visits]
            for student in self.reflection().students
            if student.visits
        }


def make_user(username, **roles):
    user = User(username=username, name=f"{username.title()} Smith", **roles)
    user.set_password(PASSWORD)
    return save_user(user)


def make_school():
    admin, teacher = make_user("admin", is_admin=True), make_user("tess", is_teacher=True)
    colleague, researcher = make_user("colin", is_teacher=True), make_user("rhea", is_researcher=True)
    outsider = make_user("otto", is_teacher=True, is_researcher=True)
    room = save_room(Room(name="Room 1", width=8, depth=7))
    set_seats(room, [Seat(label=label, x=x, y=y) for label, (x, y) in SEATS.items()])
    school_class = save_class(SchoolClass(name="7A", room=room))
    add_students(school_class, [(name, code) for code, name in NAMES.items()])
    teachers = [teacher.person, colleague.person]
    save_enrolments(
        school_class, [Enrolment(school_class=school_class, person=each, role="teacher") for each in teachers]
    )
    study = Study.objects.create(name="Movement")
    study.researchers.add(researcher)
    study.classes.add(school_class)
    lesson = Lesson(school_class=school_class, title="Fractions", date=DATE)
    save_lesson(lesson, teachers=[teacher.person], by=researcher)
    school = School(admin, teacher, colleague, researcher, outsider, school_class, room, study, lesson)
    school.consent(*Person.objects.exclude(name=NAMES["4"]))
    return school


def run_jobs(**only):
    """What the workers would do, in this process."""
    while job := Job.objects.filter(state=State.QUEUED, **only).first():
        run_job(job.pk)


def get_as_jobs_end(client, address, **only):
    """The jobs end in the midst of the request, just before it asks how they are doing."""
    asked = []

    def end_them_first(execute, sql, *rest):
        if "classroom_job" in sql and not asked:
            asked.append(sql)
            run_jobs(**only)
        return execute(sql, *rest)

    with connection.execute_wrapper(end_them_first):
        response = client.get(address)
    assert asked
    return response


def error_of(source):
    return source.jobs.get(state=State.FAILED).error


def stays(*places, person="teacher", stamp=str, scale=1):
    """Rows of a position log, for someone at (x, y) from each start to each end."""
    return "".join(
        f"{person},{stamp(time)},{x * scale},{y * scale}\n"
        for start, end, x, y in places
        for time in range(start, end + 1)
    )


HEADER = "person,time,x,y\n"
# Near Ada, then near Dana, then at the board.
ROUND = [(0, 20, 2.5, 2), (25, 40, 5.5, 5), (45, 60, 4, 0.5)]


def picture(width, height, kind="PNG", **options):
    file = io.BytesIO()
    Image.effect_noise((width, height), 50).save(file, kind, **options)
    file.seek(0)
    return file
