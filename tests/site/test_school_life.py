"""Random school life. Whatever happens, finished results stand, a no holds, and all outputs agree."""

import csv
import datetime
import io
import os
import random
from contextlib import suppress

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile

from analytics.detectors import Detector, Method
from analytics.stops import StopParameters
from analytics.thresholds import WeightLearning
from classroom.models.consent import Scope
from classroom.models.lessons import Lesson
from classroom.models.rooms import Room, Seat, Zone
from classroom.models.school import Enrolment, Person, SchoolClass
from classroom.privacy.backups.restoring import restore_site
from classroom.privacy.backups.writing import back_up
from classroom.results.redoing.services import redo, undo_redo
from classroom.school.lessons.facts import Part
from classroom.school.rooms.services import save_room, set_detector, set_seats, set_zones
from classroom.school.services import add_students, move_student, save_class, save_enrolments
from tests.site.school import DATE, HEADER, NAMES, stays
from tests.site.storage import settle
from tests.site.taking_part import add_test, next_lesson
from tests.site.test_exports import table, unzipped

pytestmark = [pytest.mark.slow, pytest.mark.privacy, pytest.mark.django_db(transaction=True)]

FIRST_SEED = int(os.environ.get("DESKROUND_TEST_SEED", 0))
EVERYONE = [*NAMES.values(), "Eli Novak", "Finn Berg"]
EVENTS = [
    *["teach", "teach", "swap_codes", "move_a_student", "change_the_room", "change_the_zone", "tune", "rate"],
    *["withdraw", "consent_again", "import_old_files", "redo_a_lesson", *["back_up_or_restore"] * 2],
]


class Life:
    """An event says whose results it may change: rows of lesson and name, with None for any."""

    def __init__(self, school, as_user, settings, folder, seed):
        self.school, self.as_user, self.settings, self.folder = school, as_user, settings, folder
        self.random, self.refusers, self.backed_up = random.Random(seed), set(), None
        add_students(school.school_class, [(name, str(code)) for code, name in enumerate(EVERYONE[4:], 5)])
        school.consent(*Person.objects.all(), scopes=Scope.values, given_on=DATE)
        self.other_class = save_class(SchoolClass(name="7B", room=school.room))
        self.old_roster = "name,code\n" + "".join(f"{name},{at}\n" for at, name in enumerate(EVERYONE, 1))
        self.old_consent = "name,identification,date\n" + "".join(f"{name},yes,{DATE}\n" for name in EVERYONE)
        self.teach()
        self.results = self._results()

    def teach(self):
        school, draw = self.school, self.random
        next_lesson(school, start_time=datetime.time(9), minutes=2)
        present = [each.student for each in school.lesson.placements.all()]

        def stamp(second):
            return f"{school.lesson.date} 09:{second // 60:02}:{second % 60:02}"

        def place():
            return round(draw.uniform(1.5, 6), 2), round(draw.uniform(1.5, 5.5), 2)

        if draw.random() < 0.7:
            stops = [(start, start + 29, *place()) for start in range(0, draw.choice([60, 120, 120]), 30)]
            tags = [stays((0, 119, *place()), person=each, stamp=stamp) for each in draw.sample(EVERYONE, 3)]
            school.add("positions", HEADER + stays(*stops, stamp=stamp) + "".join(tags))
        else:
            codes = [each.code for each in school.lesson.placements.all() if each.code] or ["1"]
            rows = [f"{stamp(second)},{draw.choice(codes)}\n" for second in (0, 50, 119)]
            school.add("observations", "time,students\n" + "".join(rows))
        agreeing = [each.name for each in present if each.name not in self.refusers]
        add_test(school, **{name: draw.choice([0, 0.5, 1]) for name in agreeing})
        return [(school.lesson.pk, None)]

    def swap_codes(self):
        enrolments = list(self.school.school_class.enrolments.students())
        codes = self.random.sample([each.code for each in enrolments], len(enrolments))
        for enrolment, code in zip(enrolments, codes, strict=True):
            enrolment.code = code
        save_enrolments(self.school.school_class, enrolments)

    def move_a_student(self):
        enrolment = self.random.choice(list(Enrolment.objects.students()))
        to = SchoolClass.objects.exclude(pk=enrolment.school_class_id).get()
        move_student(enrolment, to=to, on=DATE + datetime.timedelta(self.random.randrange(-400, 30)))

    def change_the_room(self):
        room, draw = Room.objects.get(), self.random
        room.width, room.front = draw.choice([8, 9, 12]), draw.choice(["top", "left"])
        save_room(room)
        seats = [
            Seat(label=each.label, x=draw.uniform(1, 7), y=draw.uniform(1, 6)) for each in room.seats.all()
        ]
        set_seats(room, seats)
        set_zones(room, [Zone(name="Board", x1=0, y1=0, x2=8, y2=draw.uniform(1, 3))])

    def change_the_zone(self):
        self.settings.TIME_ZONE = self.random.choice(["UTC", "Europe/Berlin", "Europe/Lisbon"])

    def tune(self):
        parameters = StopParameters(self.random.choice([5, 20]), 1, self.random.choice([0.5, 2, 4]), 10)
        method = self.random.choice([Method.RANGE, Method.NEAREST, Method.GROUP])
        set_detector(Room.objects.get(), Detector(parameters, method), None)

    def rate(self):
        lesson = self._any_lesson()
        placed = lesson.placements.exclude(student__name__in=self.refusers)
        levels = [{"student": each.student_id, "level": self.random.randint(1, 5)} for each in placed]
        self._teacher().post(f"/api/lessons/{lesson.pk}/participation/", levels, "application/json")

    def withdraw(self):
        if not (student := self._any_student(Person.objects.exclude(name__in=self.refusers))):
            return None
        self.school.withdraw(student, "identification", removes_person=self.random.random() < 0.3)
        self.refusers.add(student.name)
        self._check_refusers(self._results())  # Before any job has run.
        return self._consent_changed(student)

    def consent_again(self):
        if not (student := self._any_student(Person.objects.filter(name__in=self.refusers))):
            return None
        self.school.consent(student, scopes=["identification"])
        self.refusers.remove(student.name)
        return self._consent_changed(student)

    def import_old_files(self):
        admin = self.as_user(self.school.admin)
        for kind, text in (("roster", self.old_roster), ("consent", self.old_consent)):
            digest = ""
            for _step in ("preview", "confirm"):
                body = {"file": SimpleUploadedFile("old.csv", text.encode()), "confirm": digest}
                answer = admin.post(
                    f"/api/imports/{kind}/", body | {"school_class": self.school.school_class.pk}
                )
                digest = answer.json().get("digest", "")

    def redo_a_lesson(self):
        redo(lesson := self._any_lesson(), list(Part))
        return [(lesson.pk, None)]

    def back_up_or_restore(self):
        if self.backed_up is None or self.random.random() < 0.3:
            back_up(self.folder)
            self.backed_up = self.results, []
            return None
        restore_site(self.folder, replace=True, ledgers=[], needs_ledger=True)
        self.results, changed_since = self.backed_up
        self.school.lesson = Lesson.objects.first()
        return changed_since

    def _consent_changed(self, student):
        if self.backed_up:
            self.backed_up[1].append((None, student.name))
        return [(None, student.name)]

    def _any_lesson(self):
        return self.random.choice(list(Lesson.objects.filter(is_finished=True)))

    def _any_student(self, among):
        return self.random.choice([*among.filter(user=None)] or [None])

    def _teacher(self):
        return self.as_user(self.school.teacher)

    def live(self, event):
        may_change = []
        with suppress(ValidationError):
            may_change = getattr(self, event)() or []
        settle()
        before, self.results = self.results, self._results()
        for lesson, name in before.keys() | self.results.keys():
            if not {(lesson, None), (None, name)} & set(may_change):
                assert self.results.get((lesson, name)) == before.get((lesson, name)), (event, lesson, name)
        self._check_refusers(self.results)

    def _results(self):
        client, results = self._teacher(), {}
        for pk in Lesson.objects.filter(is_finished=True).values_list("pk", flat=True):
            reflection = client.get(f"/api/lessons/{pk}/reflection/").json()
            levels = client.get(f"/api/lessons/{pk}/participation/").json()["participation"]
            for each in reflection["students"]:
                level = [row["computed_level"] for row in levels if row["student"] == each["id"]]
                results[pk, each["name"]] = each["status"], each["visits"], level
        return results

    def _check_refusers(self, results):
        assert not {name for _lesson, name in results} & self.refusers
        lesson, client = self._any_lesson().pk, self._teacher()
        pages = [f"/lessons/{lesson}/{each}" for each in ("", "reflection/", "redo/", "tables/positions.csv")]
        for address in [*pages, f"/classes/{self.school.school_class.pk}/term/", "/api/found-people/"]:
            text = client.get(address).text
            assert not [name for name in self.refusers if name.split()[0] + " " in text], address

    def check_agreement(self):
        client, study = self._teacher(), self.school.study
        missed = {key for key, (status, *_) in self.results.items() if status == "missed"}
        export = unzipped(self.as_user(self.school.researcher).post(f"/api/studies/{study.pk}/export/"))
        names = {key: each.name for each in Person.objects.all() for key in (each.pk, study.pseudonym(each))}
        term = client.get(f"/classes/{self.school.school_class.pk}/term/").context["term"]
        found = {
            "export": {
                (int(row["lesson"]), names[row["student"]])
                for row in table(export, "students")
                if row["status"] == "missed"
            },
            "term": {
                (lesson.id, name)
                for name, statuses in zip(term.students.values(), term.statuses, strict=True)
                for lesson, status in zip(term.lessons, statuses, strict=True)
                if status == "missed"
            },
        }
        for pk in {lesson for lesson, _name in self.results}:
            text = client.get(f"/lessons/{pk}/tables/students.csv").content.decode("utf-8-sig")
            measures = client.get(f"/api/lessons/{pk}/measures/").json()["student_visits"]
            for output, rows in (("csv", csv.DictReader(io.StringIO(text))), ("measures", measures)):
                own = [row["student"] for row in rows if row["status"] == "missed"]
                found.setdefault(output, set()).update((pk, names.get(each, each)) for each in own)
        assert found == dict.fromkeys(found, missed)

    def check_undo(self):
        with suppress(ValidationError):
            redo(lesson := self._any_lesson(), list(Part))
            settle()
            undo_redo(lesson)
        settle()
        assert self._results() == self.results


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + 2))
def test_random_school_life(school, as_user, settings, tmp_path, monkeypatch, seed):
    monkeypatch.setattr("analytics.participation.learning.WEIGHT_LEARNING", WeightLearning(fewest_ratings=7))
    life = Life(school, as_user, settings, tmp_path / "backup", seed)
    for _round in range(2):
        for event in life.random.sample(EVENTS, len(EVENTS)):
            life.live(event)
        life.check_agreement()
    life.check_undo()
