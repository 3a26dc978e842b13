import datetime
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from classroom.models.audit import AuditEntry
from classroom.models.consent import Consent, Scope
from classroom.models.lessons import Lesson
from classroom.models.platform import PlatformAccount, PlatformRecord
from classroom.models.school import Identifier
from classroom.school.lessons.services import save_lesson

LOG = "Time,User full name,Affected user,Event context,Component,Event name,Description,Origin,IP address\n"
IDS = {"Ada Okafor": 7, "Ben Muñoz": 8, "Cleo Park": 9, "Dana Withheld": 10, "Tess Smith": 2}
PLAIN = "name,date,activity,item,mark\n"


def event(name, time="09:10:00", what="Quiz: Halves,Quiz,Quiz attempt submitted", to="-", own_id=None):
    about = f"The user with id '{own_id or IDS[name]}'" + (
        f" for the user with id '{IDS[to]}'" if to in IDS else ""
    )
    return f'"2026-03-10, {time}",{name},{to},{what},{about},web,10.1.2.3\n'


def upload(text):
    return SimpleUploadedFile("export.csv", text.encode())


def stored():
    return {
        (each.student.name.split()[0], each.activity, each.item, each.took_part, each.mark)
        for each in PlatformRecord.objects.select_related("student")
    }


class Importer:
    def __init__(self, school, client):
        self.client, self.url = client, f"/api/classes/{school.school_class.pk}/platform/"

    def post(self, text, answers=None, **more):
        return self.client.post(
            self.url, {"file": upload(text), "answers": json.dumps(answers or {}), **more}
        )

    def preview(self, text, answers=None):
        return self.post(text, answers).json()

    def __call__(self, text, answers=None):
        done = self.post(text, answers, confirm=self.preview(text, answers)["digest"]).json()
        assert done["is_applied"]
        return done


@pytest.fixture
def imports(school, as_user):
    school.consent(*map(school.student, ("Ada", "Ben", "Cleo")), scopes=[Scope.PLATFORM])
    Lesson.objects.update(start_time=datetime.time(9), minutes=45)
    school.lesson.refresh_from_db()
    return Importer(school, as_user(school.teacher))


def test_a_log_keeps_the_lessons_events_once_and_says_who_had_none(school, imports):
    log = LOG + event("Ada Okafor") * 2 + event("Ben Muñoz", "09:45:00") + event("Dana Withheld")
    log += event("Tess Smith") + event("Dana W.", own_id=11)
    preview = imports.preview(log)
    assert not stored()
    assert "Dana" not in json.dumps(preview)
    assert preview["left_out"] == {"duplicate": 1, "outside": 1, "no_consent": 2, "teacher": 1}
    imports(log)
    assert stored() == {("Ada", "test", "Quiz: Halves", 1, None), ("Ben", "test", "", 0, None)}
    assert PlatformRecord.objects.get(took_part=1).time == school.lesson.unix_time(datetime.time(9, 10))
    assert school.lesson.jobs.exists()
    assert AuditEntry.objects.filter(action="changed", part="platform").count() == 1
    assert imports.preview(log)["changes"] == {}

    imports(log + event("Ben Muñoz", "09:20:00"))
    assert stored() == {(name, "test", "Quiz: Halves", 1, None) for name in ("Ada", "Ben")}


def test_a_teachers_grade_is_the_students_interaction_and_names_nobody(imports):
    graded = "Assignment: Dana's poster,Assignment,The submission has been graded."
    imports(LOG + event("Tess Smith", what=graded, to="Ada Okafor"))
    assert stored() == {("Ada", "with_teacher", "Assignment: …'s poster", 1, None)}


def test_a_doubtful_name_is_asked_remembered_and_can_be_put_right(school, imports):
    log = LOG + event("A. Okafor", own_id=70)
    [question] = imports.preview(log)["questions"]
    assert (question["subject"], question["answer"]) == ("A. Okafor (70)", "")
    assert imports.preview(log, {question["key"]: school.student("Dana").pk})["changes"] == {}
    imports(log, {question["key"]: school.student("Ben").pk})
    assert imports.preview(log)["questions"][0]["answer"] == str(school.student("Ben").pk)
    imports(log, {question["key"]: school.student("Ada").pk})
    assert stored() == {("Ada", "test", "Quiz: Halves", 1, None)}
    assert PlatformAccount.objects.get().student == school.student("Ada")
    # Her name is no longer enough for another account, and neither is one that two accounts share.
    others = LOG + event("Ada Okafor") + event("Cleo Park") + event("Cleo Park", own_id=90)
    assert [each["answer"] for each in imports.preview(others)["questions"]] == ["", "", ""]


def test_a_gradebook_goes_by_id_to_the_lesson_that_the_user_names(school, imports):
    Identifier.objects.create(person=school.student("Ada"), system="number", value="1042")
    book = 'Student,ID,SIS User ID,Section,Quiz 1 (5)\nPoints Possible,,,,10\n"Okafor, A",6,1042,7A,%s\n'
    preview = imports.preview(book % 7)
    assert preview["changes"] == {}
    lesson, activity = preview["questions"]
    assert activity["answer"] == "test"
    for cell, expected in [(7, [(1, 0.7)]), (0, [(0, 0)]), ("EX", [])]:
        imports(book % cell, {lesson["key"]: school.lesson.pk})
        assert [row[3:] for row in stored()] == expected


def test_a_column_that_is_imported_into_a_second_lesson_moves_unless_both_are_chosen(school, imports):
    Identifier.objects.create(person=school.student("Ada"), system="number", value="1042")
    book = 'Student,ID,SIS User ID,Section,Quiz 1 (5)\nPoints Possible,,,,10\n"Okafor, A",6,1042,7A,7\n'
    monday = school.lesson
    tuesday = Lesson(school_class=school.school_class, title="Next", date=monday.date + datetime.timedelta(1))
    save_lesson(tuesday, teachers=[school.teacher.person], by=school.teacher)
    key = imports.preview(book)["questions"][0]["key"]

    def lessons_after(answer):
        imports(book, {key: answer})
        return sorted(PlatformRecord.objects.values_list("lesson", flat=True))

    assert lessons_after(monday.pk) == [monday.pk]
    assert set(imports.preview(book, {key: tuesday.pk})["changes"]) == {"Added", "Removed"}
    assert lessons_after(tuesday.pk) == [tuesday.pk]
    assert lessons_after(f"{monday.pk}+") == [monday.pk, tuesday.pk]
    assert lessons_after(tuesday.pk) == [monday.pk, tuesday.pk]


def test_a_register_asks_when_a_day_has_two_lessons_and_no_time_decides(school, imports):
    later = Lesson(school_class=school.school_class, title="Later", date=school.lesson.date)
    later.start_time, later.minutes = datetime.time(13), 45
    save_lesson(later, teachers=[school.colleague.person], by=school.colleague)
    imports(LOG + event("Ada Okafor") + event("Ben Muñoz", "19:00:00") + event("Ada Okafor", "13:10:00"))
    imports("name,10 Mar 2026 8.55AM,10 Mar 2026 1.00PM\nBen Muñoz,A,P\n")
    assert stored() == {
        ("Ada", "test", "Quiz: Halves", 1, None),
        ("Ben", "attendance", "Attendance", 0, None),
    }
    assert not later.platform_records.exists()
    question = imports.preview("name,2026-03-10\nBen Muñoz,P\n")["questions"][-1]
    assert (question["about"], list(question["choices"])) == ("lesson", ["", str(school.lesson.pk)])


def test_a_lesson_with_no_time_and_rows_that_disagree_are_not_guessed(imports):
    Lesson.objects.update(start_time=None)
    assert "Set the start time" in imports(LOG + event("Ada Okafor"))["warnings"][0]
    done = imports(PLAIN + "Ada Okafor,2026-03-10,test,A,1/2\nAda Okafor,2026-03-10,test,A,2/2\n")
    assert "Rows 2, 3" in done["notes"]["Left out"][0]
    assert not stored()


def test_a_later_file_voids_a_statement(school, imports):
    said = {"actor": {"name": "Ada Okafor"}, "timestamp": school.lesson.unix_time(datetime.time(9, 1))}
    said["timestamp"] = datetime.datetime.fromtimestamp(said["timestamp"], datetime.UTC).isoformat()
    imports(json.dumps(said | {"id": "a", "verb": {"id": "answered"}}))
    assert stored() == {("Ada", "seatwork", "Seatwork", 1, None)}
    imports(json.dumps(said | {"verb": {"id": "voided"}, "object": {"id": "a"}}))
    assert not stored()


@pytest.mark.privacy
def test_consent_is_checked_again_and_a_researcher_needs_more_of_it(school, imports, as_user):
    table = PLAIN + "Ada Okafor,2026-03-10,test,A,1/2\nBen Muñoz,2026-03-10,test,A,1/2\n"
    school.consent(school.student("Ada"), scopes=[Scope.RESEARCH])
    assert "Ben" not in json.dumps(Importer(school, as_user(school.researcher))(table))
    digest = imports.preview(table)["digest"]
    Consent.objects.filter(person=school.student("Ben"), scope=Scope.PLATFORM).delete()
    assert imports.post(table, confirm=digest).status_code == 409
    assert stored() == {("Ada", "test", "A", 1, 0.5)}
    refusal = imports.post(PLAIN + "Ada Okafor,2026-03-10,Dana Withheld,A,1\n")
    assert refusal.status_code == 400
    assert "Dana" not in refusal.text


@pytest.mark.privacy
def test_only_the_lessons_teachers_and_the_importer_read_or_remove_its_records(school, imports, as_user):
    imports(LOG + event("Ada Okafor") + event("Ben Muñoz", "19:00:00"))
    imports(PLAIN + "Ada Okafor,2026-03-10,seatwork,<b>A</b>,1\n")
    page = f"/lessons/{school.lesson.pk}/platform/"
    for client in map(as_user, (school.colleague, school.admin)):
        answers = [client.get(page), client.post(f"{page}?remove=all"), client.put(f"/api{page}")]
        assert {each.status_code for each in [*answers, client.delete(f"/api{page}")]} == {404}
    assert Importer(school, as_user(school.outsider)).post(LOG).status_code == 404

    researcher = as_user(school.researcher)
    school.consent(school.student("Ada"), scopes=["research"])
    theirs = Importer(school, researcher)
    theirs(PLAIN + "Ada Okafor,2026-03-10,test,Theirs,1\n")
    assert [each["item"] for each in researcher.get(f"/api{page}").json()] == ["Theirs"]
    assert researcher.delete(f"/api{page}").status_code == 204
    assert {item for _name, _activity, item, *_ in stored()} >= {"<b>A</b>", "Quiz: Halves"}

    assert "&lt;b&gt;A" in imports.client.get(page).text
    assert imports.client.delete(f"/api{page}?iten=A").status_code == 400
    imports.client.post(f"{page}?remove=item&platform=moodle&item=Quiz: Halves")
    assert [each["item"] for each in imports.client.get(f"/api{page}").json()] == ["<b>A</b>"]
    assert imports.client.delete(f"/api{page}").status_code == 204
    assert not stored()


def test_the_page_previews_and_then_imports(school, imports):
    page, table = imports.url.removeprefix("/api"), PLAIN + "Ada O,2026-03-10,test,A,1/2\n"
    [question] = imports.client.post(page, {"file": upload(table)}).context["people"]
    answer = {question.key: school.student("Ada").pk}
    plan = imports.client.post(page, {"file": upload(table), **answer}).context["plan"]
    done = imports.client.post(page, {"file": upload(table), "confirm": plan.digest, **answer})
    assert "The records are imported" in (then := imports.client.get(done.headers["HX-Redirect"])).text
    assert then.status_code == 200
    assert stored() == {("Ada", "test", "A", 1, 0.5)}
