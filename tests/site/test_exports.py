import io
import json

import openpyxl
import pytest

from classroom.models.exports import Export
from classroom.models.photos import Photo
from classroom.models.school import Person, SchoolClass, Study
from classroom.research import export as research
from tests.site.school import HEADER, NAMES, ROUND, run_jobs, stays
from tests.site.storage import table, unzipped

pytestmark = pytest.mark.privacy


@pytest.fixture
def school(school):
    """Ada and the teacher consent to research. Ben and Cleo do not."""
    school.consent(school.student("Ada"), school.teacher.person, scopes=["research"])
    tags = stays((0, 2, 2.25, 2), person="1") + stays((0, 2, 6.125, 2), person="2")
    school.add("positions", HEADER + stays(*ROUND, (65, 80, 5.6, 2)) + tags)
    school.add("observations", "time,students,event\n10,1;2,Ada helps Ben\n70,2,Ben again\n")
    return school


def test_a_research_export_has_tidy_tables_of_consenting_people_under_pseudonyms(school, as_user):
    files = unzipped(as_user(school.researcher).post(f"/api/studies/{school.study.pk}/export/"))
    ada, teacher = (school.study.pseudonym(each) for each in (school.student("Ada"), school.teacher.person))
    everything = b"".join(files.values()).decode()
    assert not any(
        word in everything for name in [*NAMES.values(), "Tess Smith", "Fractions"] for word in name.split()
    )
    assert "6.125" not in everything
    assert [(row["student"], row["status"], row["seconds_visited"]) for row in table(files, "students")] == [
        (ada, "visited", "20.0")
    ]
    assert [(row["stop"], row["student"]) for row in table(files, "visits")] == [("1", ada)]
    assert [(row["start"], row["student"]) for row in table(files, "observations")] == [("10.0", ada)]
    assert [row["teacher"] for row in table(files, "stops")] == [teacher] * 4
    assert [float(row["x"]) for row in table(files, "positions") if row["person"] == ada] == [2.25] * 3
    assert [(row["student"], row["longest_wait"]) for row in table(files, "student_visits")] == [
        (ada, "60.0")
    ]
    assert [(row["teacher"], row["stops"]) for row in table(files, "teacher_movement")] == [(teacher, "4")]
    [parameters] = json.loads(files["parameters.json"])["lessons"].values()
    assert parameters["parameters"] == {"duration": 10, "radius": 1, "range": 1, "max_gap": 10}
    described = {(row["table"], row["column"]) for row in table(files, "dictionary") if row["meaning"]}
    for name in {name.removesuffix(".csv") for name in files} - {"dictionary", "parameters.json"}:
        header = files[f"{name}.csv"].decode("utf-8-sig").splitlines()[0].split(",")
        assert {(name, column) for column in ["", *header]} <= described


def test_pseudonyms_differ_between_studies_and_people(school):
    other = Study.objects.create(name="Other")
    pseudonyms = [
        study.pseudonym(person) for study in (school.study, other) for person in Person.objects.all()
    ]
    assert len(set(pseudonyms)) == len(pseudonyms)


def test_without_the_teachers_consent_to_research_their_lessons_stay_in(school, as_user):
    school.withdraw(school.teacher.person, "research")
    page = as_user(school.researcher).post(f"/studies/{school.study.pk}/export/", follow=True)
    assert "nothing to export" in page.text
    assert not Export.objects.exists()


def test_a_withdrawal_while_the_export_is_made_stops_it(school, as_user, monkeypatch):
    monkeypatch.setattr(
        research, "_write_positions", lambda *_: school.withdraw(school.student("Ada"), "research")
    )
    assert as_user(school.researcher).post(f"/api/studies/{school.study.pk}/export/").status_code == 400


def test_a_familys_export_has_their_childs_data_and_nothing_of_classmates(school, as_user):
    ada = school.student("Ada")
    for person in (ada, school.student("Ben")):
        Photo.objects.create(person=person, portrait=person.name.encode())
    files = unzipped(as_user(school.admin).post(f"/people/{ada.pk}/export/"))
    workbook = openpyxl.load_workbook(io.BytesIO(files.pop("student.xlsx")))
    everything = b"".join(files.values()).decode() + str([list(sheet.values) for sheet in workbook])
    assert not any(text in everything for text in ("Ben", "Cleo", "Dana", "6.125"))
    assert [(row["start"], row["from"]) for row in table(files, "visits")] == [
        ("0.0", "positions"),
        ("10.0", "observer"),
    ]
    assert [row["x"] for row in table(files, "positions")] == ["2.25"] * 3
    assert [content for name, content in files.items() if name.startswith("photo")] == [b"Ada Okafor"]
    assert len(table(files, "consent")) == 3


@pytest.mark.parametrize(
    "text", ["=1+1", "{=1+1}", "+1+1", "@SUM(A1)", "<img onerror=alert(1)>", "http://a.example"]
)
def test_names_stay_text_in_csv_excel_and_every_page(school, as_user, text):
    ada, admin = school.student("Ada"), as_user(school.admin)
    Person.objects.filter(pk=ada.pk).update(name=text)
    SchoolClass.objects.update(name=text)
    run_jobs()
    files = unzipped(admin.post(f"/api/people/{ada.pk}/export/"))
    workbook = openpyxl.load_workbook(io.BytesIO(files["student.xlsx"]))
    for cell in (workbook["student"]["B2"], workbook["classes"]["A2"]):
        assert (cell.value, cell.data_type, cell.hyperlink) == (text, "s", None)
    for cell in (table(files, "student")[0]["value"], table(files, "classes")[0]["class"]):
        assert cell == ("'" if text[0] in "=+@" else "") + text
    pages = [
        admin.post(f"/people/{ada.pk}/", {"form": "withdraw", "withdraw-scopes": "recording", "extra": text})
    ]
    receipt = f"/erasures/{school.withdraw(ada, 'posture').pk}/"
    urls = [
        f"/people/{ada.pk}/",
        f"/classes/{school.school_class.pk}/consent/",
        receipt,
        "/erasures/",
        "/audit/",
    ]
    for page in [*pages, *map(admin.get, urls)]:
        assert text.replace("<", "&lt;").replace(">", "&gt;") in page.text
        assert "<img onerror" not in page.text
