"""Rosters and tables of consent, through the API."""

import datetime
import io
import shutil
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from classroom.models.consent import Consent, consenting, holding
from classroom.models.erasure import Erasure
from classroom.models.school import Enrolment, Identifier, Person, SchoolClass
from tests.site.school import DATE, NAMES
from tests.site.storage import every_byte

TODAY = timezone.localdate()
YESTERDAY = TODAY - datetime.timedelta(1)


def state():
    return [list(model.objects.values()) for model in (Person, Identifier, SchoolClass, Enrolment, Consent)]


class Importer:
    def __init__(self, client):
        self.client = client

    def post(self, content, kind="roster", **options):
        file = SimpleUploadedFile("list", content.encode() if isinstance(content, str) else content)
        return self.client.post(f"/api/imports/{kind}/", {"file": file, **options})

    def __call__(self, content, kind="roster", **options):
        """Checks that a preview changes nothing, and neither does importing twice."""
        before, preview = state(), self.post(content, kind, **options)
        assert (preview.status_code, state()) == (200, before), preview.text
        assert self.post(content, kind, confirm=preview.json()["digest"], **options).json()["is_applied"]
        after, again = state(), self.post(content, kind, **options).json()
        self.post(content, kind, confirm=again["digest"], **options)
        assert (again["changes"], state()) == ({}, after)
        return preview.json()

    def refusal(self, content, kind="roster", **options):
        response = self.post(content, kind, **options)
        assert response.status_code == 400
        return response.text


@pytest.fixture
def load(school, as_user):
    return Importer(as_user(school.admin))


def names_in(class_name, day=TODAY):
    enrolled = Enrolment.objects.students().on(day).filter(school_class__name=class_name)
    return sorted(enrolled.values_list("person__name", flat=True))


def oneroster(**files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(f"export/{name}.csv", text)
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "Year 9\n\nNAME;email\nÆøå Muñoz;a@s.example\nBo Li;b@s.example\n".encode("cp1252"),
        "Last Name,First Name,Email Address,Quiz\nDate,,,1 Sep\nPoints,,,10\n"
        "Muñoz,Æøå,a@s.example,7\nLi,Bo,b@s.example,9\n",
        "Student_Number\tLastFirst\tEnroll_Status\n001\tMuñoz, Æøå\t0\n002\tLi, Bo\t0\n003\tGone, Al\t2\n",
        "Student;ID;SIS User ID;Section;Quiz (7)\n;;;;Manual Posting\n    Points Possible;;;;10\n"
        '"Muñoz, Æøå";5;;9X;EX\n'
        '"Li, Bo";6;;9X;N/A\n"Student, Test";7;;9X;\n',
        "sourcedId,role,givenName,familyName\nu1,student,Æøå,Muñoz\nu2,student,Bo,Li\nu3,guardian,Pa,Li\n",
    ],
    ids=["plain", "google", "powerschool", "canvas", "oneroster users"],
)
def test_each_programs_list_gives_its_pupils_and_nobody_else(load, content):
    load(content, school_class=SchoolClass.objects.create(name="9X").pk)
    assert names_in("9X", DATE) == ["Bo Li", "Æøå Muñoz"]


def test_the_public_samples(load, shared_data, tmp_path):
    folder, chosen = shared_data / "formats", SchoolClass.objects.create(name="9X").pk
    for path in [*(folder / "canvas_gradebook").iterdir(), folder / "moodle_grades" / "grades.csv"]:
        load(path.read_bytes(), school_class=chosen)
    assert (len(names_in("9X")), names_in("9X")[:3]) == (9, ["Anne Able", "Arthur Miller", "Bill Blend"])
    shutil.make_archive(tmp_path / "export", "zip", folder / "oneroster")
    load((tmp_path / "export.zip").read_bytes())
    assert [names_in(f"Class {n} title") for n in (1, 2, 3)] == [
        ["sam example"],
        ["sam example"],
        ["sam2 example"],
    ]
    assert Person.objects.filter(name="sam example").count() == 1


@pytest.mark.privacy
def test_oneroster_1_2_keeps_no_password_and_tells_two_classes_of_one_title_apart(school, load):
    school.teacher.email = "Tess@s.example"
    school.teacher.save()
    users = "sourcedId,givenName,familyName,email,password\nu1,Bo,Li,,hunter22\nt1,T,Smith,tess@s.example,\n"
    classes = "sourcedId,title\nc1,Maths\nc2,Maths\n"
    enrolments = (
        "classSourcedId,userSourcedId,role,endDate\n"
        "c1,u1,student,2026-07-01\nc2,u1,student,\nc2,t1,teacher,\n"
    )
    load(
        oneroster(users=users, classes=classes, enrollments=enrolments, demographics="sourcedId,sex\nu1,x\n")
    )
    rows = Enrolment.objects.filter(school_class__name="Maths").order_by("school_class", "role")
    assert list(rows.values_list("school_class__roster_id", "person__name", "ends_on")) == [
        ("c1", "Bo Li", datetime.date(2026, 6, 30)),
        ("c2", "Bo Li", None),
        ("c2", "Tess Smith", None),
    ]
    assert b"hunter22" not in every_byte()
    assert "as a zip" in load.refusal(users, school_class=school.school_class.pk)
    assert "must hold one enrollments.csv" in load.refusal(oneroster(users=users, classes=classes))
    assert "not in users.csv" in load.refusal(
        oneroster(users=users, classes=classes, enrollments=enrolments + "c1,u9,student,\n")
    )


def test_pupils_join_leave_and_change_class_on_a_date_and_the_past_stays(school, load):
    load("name,student number,class\n" + "".join(f"{name},{code},7a\n" for code, name in NAMES.items()))
    later = "name,student number,class\nAda Oke,1,7A\nBen Muñoz,02,8B\nCleo Park,3,7A\nEve New,5,7A\n"
    changes = load(later, day="2026-09-01", others_leave=True)["changes"]
    assert {heading: len(lines) for heading, lines in changes.items()} == {
        **{"New names": 1, "New classes": 1, "Joining": 2, "Leaving": 2}
    }
    assert names_in("7A", datetime.date(2026, 8, 31)) == [
        "Ada Oke",
        "Ben Muñoz",
        "Cleo Park",
        "Dana Withheld",
    ]
    assert (names_in("7A"), names_in("8B")) == (["Ada Oke", "Cleo Park", "Eve New"], ["Ben Muñoz"])
    assert school.student("Ben") in consenting()
    assert school.lesson.placements.count() == 4


def test_a_newcomer_does_not_join_the_lessons_before_the_import(school, load):
    notes = load("name\nEve New\n", school_class=school.school_class.pk)["notes"]
    assert (school.student("Eve").enrolments.get().starts_on, school.lesson.placements.count()) == (TODAY, 4)
    assert len(notes["Not in the file, and staying"]) == 4


def test_an_admin_moves_a_student_and_their_lessons_stay(school, as_user):
    other, enrolment = SchoolClass.objects.create(name="8B"), school.student("Ada").enrolments.get()
    as_user(school.admin).post(f"/enrolments/{enrolment.pk}/move/", {"to": other.pk, "on": TODAY})
    assert ("Ada Okafor" in names_in("7A", YESTERDAY), "Ada Okafor" in names_in("7A")) == (True, False)
    assert (names_in("8B", YESTERDAY), names_in("8B"), school.lesson.placements.count()) == (
        [],
        ["Ada Okafor"],
        4,
    )


def test_two_pupils_may_share_a_name_and_neither_is_ever_guessed(load):
    into = {"school_class": SchoolClass.objects.create(name="9X").pk}
    assert "another student has that name" in str(load("name\nBo Li\nBo Li\n", **into)["notes"])
    assert names_in("9X") == ["Bo Li", "Bo Li"]
    assert "more than one student" in load.refusal("name,student number\nBo Li,1\nBo Li,2\n", **into)
    assert "more than one student" in load.refusal("name\nBo Li\n", others_leave=True, **into)
    assert "more than one student" in load.refusal("name,recording\nBo Li,yes\n", "consent")


def test_siblings_with_one_address_stay_two_and_a_number_cannot_change_hands(load):
    load("name,email,id,class\nAl Ng,mum@h.example,,9X\nBea Ng,mum@h.example,,9X\nCy Orr,,7,9X\n")
    assert names_in("9X") == ["Al Ng", "Bea Ng", "Cy Orr"]
    assert "7 belongs to Cy Orr" in load.refusal("name,id,class\nDi Roe,7,9Y\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("mark\n7\n", "no name column"),
        ("name\nBo Li\n", "no class is given"),
        ("name,id,class\n,7,9X\n", "row 2: the name is empty"),
        ("name,id,class\nBo,1.23457E+11,9X\n", "has rounded"),
        ("name,class,joined\nBo,9X,3/4/2026\n", "day or the month first"),
        ("name,class,joined\nBo,9X,soon\n", "which is no date"),
        ("name,class,joined,last day\nBo,9X,2026-05-01,2026-04-01\n", "before the day they joined"),
        ("name,class,code\nBo,7A,1\n", "would overlap"),
    ],
)
def test_a_bad_roster_names_its_cause(load, content, cause):
    assert cause in load.refusal(content)


def test_a_student_number_is_the_same_however_a_spreadsheet_writes_it(load):
    load("name;id;class\nAl Ng;001042;9X\nBo Li;#N/A;9X\nCy Orr;#N/A;9X\nDi Roe;-;9X\nEd Su;#SPILL!;9X\n")
    assert list(Identifier.objects.values_list("value", flat=True)) == ["1042"]
    for number in ("1 042", "1,042", "1042.0"):
        assert load(f"name;id;class\nAl Ng;{number};9X\n")["changes"] == {}


def test_a_preview_that_is_out_of_date_is_not_applied(school, load):
    content, into = "name\nAda Okafor\n", {"school_class": school.school_class.pk, "others_leave": True}
    digest = load.post(content, **into).json()["digest"]
    load("name,class\nEve New,7A\n")
    assert load.post(content, confirm=digest, **into).status_code == 409
    assert len(names_in("7A")) == 5


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["Bo Li", "Al Ng", "ada okafor"]), st.sampled_from(["7A", "9X"]), st.booleans()
        ),
        min_size=1,
        max_size=6,
    )
)
def test_any_roster_gives_each_row_one_place_and_changes_nothing_twice(load, rows):
    lines = [
        f"{name},{place},{100 + number if has_id else ''}"
        for number, (name, place, has_id) in enumerate(rows)
    ]
    with transaction.atomic():
        load("name,class,student number\n" + "\n".join(lines), others_leave=True)
        for place in {place for _name, place, _has_id in rows}:
            assert sorted(map(str.lower, names_in(place))) == sorted(
                row[0].lower() for row in rows if row[1] == place
            )
        transaction.set_rollback(True)


@pytest.mark.privacy
def test_consent_is_given_and_withdrawn_and_an_empty_cell_changes_nothing(school, load):
    content = (
        "Name;Recording;Identification;Platform records;Given by;Given on;Valid until\n"
        '"Withheld, Dana";YES;y;;Mum;13.03.2026;1.7.2099\n'
        "Ada Okafor;;no;;;;\nBen Muñoz;;;no;;;\nZed Nobody;no;;;;;\n"
    )
    preview, dana = load(content, "consent"), school.student("Dana")
    assert "Zed Nobody" in str(preview["notes"])
    assert set(dana.consents.values_list("given_by", "given_on", "valid_until")) == {
        ("Mum", datetime.date(2026, 3, 13), datetime.date(2099, 7, 1))
    }
    assert {each.name[0] for each in consenting(on_video=True).filter(user=None)} == {"B", "C", "D"}
    assert (Erasure.objects.get().scopes, school.student("Ada") in holding("recording")) == (
        ["identification"],
        True,
    )


@pytest.mark.privacy
def test_an_old_file_undoes_neither_a_withdrawal_nor_a_later_consent(school, load):
    school.withdraw(school.student("Ada"), "identification")
    preview = load(
        f"code,identification,given on\n1,yes,\n2,no,{YESTERDAY}\n",
        "consent",
        school_class=school.school_class.pk,
    )
    assert (preview["changes"], len(preview["notes"])) == ({}, 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,recording\nAda Okafor,x\n", "Write yes or no"),
        ("name,consent\nAda Okafor,yes\n", "no recording"),
        ("name,recording\nAda Okafor,yes\nAda Okafor,no\n", "other answers in an earlier row"),
        ("name,recording\n,no\n", "whose answers"),
        ("name,recording,date\nAda Okafor,yes,2999-01-01\n", "still to come"),
    ],
)
def test_a_bad_table_of_consent_names_its_cause(load, content, cause):
    assert cause in load.refusal(content, "consent")
