"""For each operation of the API, a request that reaches its work: real rows, and a body that fits them."""

import base64
import uuid

from classroom.core.writes import save_row
from classroom.models.accounts import User
from classroom.models.jobs import Job
from classroom.models.lessons import Lesson
from classroom.models.rooms import Room
from classroom.models.school import Enrolment, Person, SchoolClass
from classroom.models.sources import Upload
from classroom.pipeline import Work
from classroom.results.redoing.services import redo
from classroom.school.lessons.services import save_lesson
from classroom.school.rooms.services import save_room
from classroom.school.services import save_class, save_enrolments
from tests.reid.scenes import FLOOR_POINTS
from tests.site.rows import add_rows
from tests.site.school import DATE, HEADER, ROUND, make_user, picture, run_jobs, stays

# Where a route's first word is not its row's name with an s.
ROW_OF = {"classes": "class", "people": "person", "studies": "study", "audit": "audit", "models": "embedder"}
ROW_OF |= {"sources": "log", "surveys": "video", "found-people": "label"}
SPECIAL_ROWS = {
    "DELETE classes": "other class",
    "DELETE enrolments": "unused enrolment",
    "GET classes/deletion": "other class",
    "GET enrolments/deletion": "unused enrolment",
    "GET enrolments/lessons-taught": "departed",
    "DELETE enrolments/lessons-taught": "departed",
    "POST enrolments/hand-on": "departed",
    "DELETE rooms": "empty room",
    "POST jobs/cancel": "waiting job",
    "POST jobs/retry": "stopped job",
    "POST rooms/scale": "empty room",
}


class Examples:
    """Makes the school's teacher an admin and a researcher too, so that every operation lets them in."""

    def __init__(self, school):
        rows = add_rows(school)
        User.objects.filter(pk=school.teacher.pk).update(is_admin=True, is_researcher=True)
        school.study.researchers.add(school.teacher)
        Upload.objects.update(user=school.teacher)
        rows["label"] = rows["log"].found_people.first()
        rows["other class"] = save_class(SchoolClass(name="7B", room=school.room))
        teaching = Enrolment(school_class=rows["other class"], person=school.teacher.person, role="teacher")
        save_enrolments(rows["other class"], [teaching])
        rows["other lesson"] = Lesson(school_class=school.school_class, title="Decimals", date=DATE)
        save_lesson(rows["other lesson"], teachers=[school.teacher.person], by=school.teacher)
        rows["other figure"] = rows["video"].source.found_people.get(person=school.student("Ben"))
        rows["newcomer"] = Person.objects.create(name="Eli Novak")
        rows["teacher"], rows["researcher"] = school.teacher.person, school.researcher
        rows["seat"] = school.room.seats.first()
        rows["empty room"] = save_room(Room(name="Hall", width=9), plan=picture(80, 70))
        rows["unused enrolment"] = save_row(
            Enrolment(school_class=rows["other class"], person=Person.objects.create(name="Gil Roy"))
        )
        for visit_range in (2, 3):  # One redo to undo, and one still to make.
            school.room.visit_range = visit_range
            save_room(school.room)
            if visit_range == 2:
                redo(school.lesson, ["detector"])
        run_jobs()
        rows["waiting job"] = Job.objects.create(lesson=rows["other lesson"], work=Work.FIND_VISITS)
        rows["stopped job"] = school.lesson.jobs.get(work=Work.FIND_VISITS)
        Job.objects.filter(pk=rows["stopped job"].pk).update(state="failed")
        make_user("hana", is_teacher=True)
        rows["departed"] = school.colleague.person.enrolments.get()
        left_behind = Lesson(school_class=school.school_class, title="Ratios", date=DATE)
        save_lesson(left_behind, teachers=[school.colleague.person], by=school.researcher)
        User.objects.filter(pk=school.colleague.pk).update(is_active=False)
        self.ids = {name: row.pk for name, row in rows.items()}
        self.ids["upload"] = str(self.ids["upload"])
        self.bodies = _bodies(self.ids)

    def path_parameters(self, method, path):
        word = path.split("/")[2]
        row = SPECIAL_ROWS.get(_name(method, path)) or ROW_OF.get(word)
        if "{id}" not in path:
            return {}
        return {"id": self.ids[row or word.removesuffix("s").replace("-", " ")], "number": 0}

    def query(self, path):
        return {"time": 1} if path.endswith(("/frame/", "/boxes/")) else {}

    def headers(self, method, path):
        if path.endswith("/uploads/"):
            return {"Upload-Length": "9", "Upload-Metadata": metadata(filename="a.csv", kind="positions")}
        return {"Upload-Offset": "0"} if (method, path) == ("PATCH", "/api/uploads/{id}/") else {}

    def bodies_of(self, method, path):
        return self.bodies.get(_name(method, path), ({},) if method == "PATCH" else (None,))


def _name(method, path):
    return f"{method} {path.removeprefix('/api/').replace('{id}/', '').strip('/')}"


def metadata(**fields):
    return ",".join(f"{name} {base64.b64encode(text.encode()).decode()}" for name, text in fields.items())


def _bodies(ids):
    """Bytes are sent as a file."""
    lesson, ada, png = ids["lesson"], ids["person"], picture(80, 70).read()
    in_lesson, of_ada = {"lesson": lesson}, {"person": ada}
    card, other = {"found_person": ids["figure"]}, {"other": ids["other figure"]}
    log = {"kind": "positions", "unit": "m", "file": (HEADER + stays(*ROUND)).encode()}
    tap = {"key": str(uuid.UUID(int=1)), "revision": 1, "start": 1, "end": 2, "students": [ada]}
    experiment = {"study": ids["study"], "name": "First", "sources": [ids["video"]]}
    experiment["embedders"] = [ids["embedder"]]
    roster = {"file": b"name,code,recording\nAda Okafor,1,yes\n", "school_class": ids["class"]}
    bodies = {
        "POST classes": {"name": "8A", "room": ids["room"]},
        "POST classes/carry": {"name": "8A", "starts_on": "2026-08-01", "people": [ada]},
        "POST classes/seating": [{"enrolment": ids["enrolment"], "seat": None}],
        "POST classes/platform": {
            "file": b"student,date,activity\nAda Okafor,2026-03-10,test\n",
            "answers": {"a": "b"},
        },
        "POST classes/students": [{"name": "Finn Berg", "code": "9"}],
        "POST consents": (
            {**of_ada, "scope": "research", "given_on": "2026-01-01"},
            {**of_ada, "scope": "research", "signed_form": png},
        ),
        "POST enrolments": {"school_class": ids["class"], "person": ids["newcomer"], "seat": None},
        "POST enrolments/hand-on": {"to": ids["teacher"], "on": "2026-04-01"},
        "POST enrolments/move": {"to": ids["other class"], "on": "2026-04-01"},
        "POST refusals": {**of_ada, "scope": "posture"},
        "POST erasures": {**of_ada, "scopes": ["posture"]},
        "POST erasures/preview": {**of_ada, "scopes": ["posture"]},
        "POST experiments": (
            {**experiment, "kind": "train", "settings": {"epochs": 1, "iou": 0.5, "form": "plain"}},
            {**experiment, "kind": "evaluate", "settings": {"draws": 1, "with_imagenet": True}},
        ),
        "POST imports/consent": roster,
        "POST imports/roster": {**roster, "file": b"name\nAda Okafor\n", "others_leave": True},
        "POST intentions": {"lesson": ids["other lesson"], "aim": "students", "students": [ada]},
        "POST lessons": {"school_class": ids["class"], "title": "Sums", "teachers": [ids["teacher"]]},
        "POST lessons/participation": [{"student": ada, "level": 3}],
        "POST lessons/redo": {"parts": ["detector"]},
        "POST lessons/taps": {"video": ids["video"], "entries": [tap]},
        "POST notes": {**in_lesson, "time": 5, "text": "Noisy"},
        "POST people": {"name": "Finn Berg"},
        "POST people/merge": {"other": ids["newcomer"]},
        "POST phases": {**in_lesson, "kind": "other", "start": 20, "end": 30},
        "POST photos": {**of_ada, "file": png},
        "POST rooms": (
            {"name": "Lab", "width": 8, "depth": 7},
            {"name": "Lab", "width": 8, "plan_file": png},
        ),
        "POST rooms/scale": {"metres_now": 1, "metres": 1.1},
        "POST rooms/seats": [{"id": ids["seat"], "label": "1", "x": 1, "y": 1}],
        "POST rooms/seats-file": {"file": b"student,x,y\n1,1,1\n2,2,1\n", "unit": "m"},
        "POST rooms/tuning": {"lessons": [lesson], "fold_by": "lesson"},
        "POST rooms/tuning/apply": {"choice": "current"},
        "POST rooms/zones": [{"name": "Board", "x1": 0, "y1": 0, "x2": 2, "y2": 1}],
        "POST shares": {**in_lesson, "username": "hana"},
        "POST sources": {**in_lesson, **log},
        "PATCH sources": {"columns": {"x": "x"}, "visit_events": ["visit"]},
        "POST studies": {"name": "Talk", "researchers": [ids["researcher"]], "classes": [ids["class"]]},
        "POST surveys/distance": {"ends": [100, 600, 600, 400], "metres": 3},
        "POST surveys/names": {
            "seats": [{"seat": 0, "student": ada}],
            "teachers": [{"teacher": ids["teacher"], "found_people": [ids["figure"]]}],
        },
        "POST tokens": {"name": "Another"},
        "PATCH uploads": b"time",
        "POST users": {"username": "ivo", "name": "Ivo Smith", "is_teacher": True},
        "PATCH videos": {
            "floor_points": [[*map(float, row)] for row in FLOOR_POINTS],
            "ignored_areas": [[0, 0, 9, 9]],
        },
        "POST videos/corrections": (
            {"action": "name", **card, **of_ada, "times": [1]},
            {"action": "confirm", "names": [{**card, **of_ada}]},
            {"action": "swap", **card, **other, "time": 10},
        ),
        "POST wrong-visits": {**in_lesson, "student": ada, "time": 10},
    }
    return {name: each if isinstance(each, tuple) else (each,) for name, each in bodies.items()}
