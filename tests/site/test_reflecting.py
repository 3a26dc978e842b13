"""What a teacher adds to a reflection, and takes away from it."""

import csv
import io
import re

import pytest

from classroom.models.lessons import Phase, Share
from classroom.models.reflecting import Guess, Intention, Note, WrongVisit
from classroom.models.school import Person
from classroom.results.lesson_tables import COLUMNS
from classroom.school.rooms.services import save_room
from tests.site.school import picture, run_jobs
from tests.site.storage import every_byte, settle
from tests.site.taking_part import add_test, next_lesson, walk


@pytest.fixture
def client(school, as_user):
    return as_user(school.teacher)


@pytest.fixture
def url(school):
    return lambda page: f"/lessons/{school.lesson.pk}/{page}"


def ids(school, *names):
    return [school.student(name).pk for name in names]


@pytest.mark.parametrize("source", ["positions", "observations"])
def test_a_wrong_visit_counts_nowhere_until_it_is_taken_back(school, client, url, source):
    if source == "positions":
        walk(school, "Ada", "Ben", "Ada")
    else:
        school.add("observations", "time,students\n30.125,1\n90,2\n150,1\n")
    before = school.visits()
    [visit] = re.findall(rf'value="({school.student("Ben").pk}@[\d.]+)"', client.get(url("reflection/")).text)
    row = client.post(url("wrong-visit/"), {"visit": visit})["Location"].partition("#")[2]
    [undo] = re.findall(
        rf'(?s)id="{row}"(?:(?!</tr>).)*name="undo" value="(.*?)"', client.get(url("reflection/")).text
    )
    assert (school.statuses()["Ben"], school.visits()) == ("missed", {"Ada": before["Ada"]})
    school.change_lesson()
    assert client.get(f"/classes/{school.school_class.pk}/term/").context["term"].visits.tolist() == [
        [2],
        [0],
        [0],
    ]
    for bad in (visit, "1@nan", "x"):
        assert "alert-danger" in client.post(url("wrong-visit/"), {"visit": bad}, follow=True).text
    for _click in range(2):
        assert client.post(url("wrong-visit/"), {"undo": undo}, follow=True).status_code == 200
    assert school.visits() == before


def test_a_guess_is_compared_with_those_visited_most(school, client, url):
    walk(school, "Ada", "nobody", "Ada", "Ben")
    assert "Guess first" in client.get("/").text
    page = client.post(url("guess/"), {"students": ids(school, "Ada", "Cleo")}, follow=True)
    assert page.context["guess"] == {
        "guessed": [("Ada Okafor", "2 visits, 1 min 58 s"), ("Cleo Park", "no visit")],
        "most": [("Ada Okafor", "2 visits, 1 min 58 s"), ("Ben Muñoz", "1 visit, 59 s")],
        "right": 1,
    }
    assert "Guess first" not in client.get("/").text
    assert client.post(url("guess/"), {"students": ids(school, "Dana")}).status_code == 200


@pytest.mark.parametrize(
    ("aim", "minutes", "outcome"),
    [
        ("students", None, "You were seen to stop near 1 of the 2 who were there."),
        ("more", None, "You stopped near 2 of 3 students, and last time near 1 of 3."),
        ("evenly", None, "Your visits were 67% even, and last time 33%. At 100%, everyone has the same."),
        ("more", 45, "Too little of one of the two lessons was seen to compare them."),
    ],
)
def test_the_next_lesson_with_data_reports_on_the_intention(school, client, url, aim, minutes, outcome):
    walk(school, "Ada")
    offered = client.get(url("intention/")).context["form"].initial["students"]
    assert offered == ids(school, "Ben", "Cleo")
    client.post(url("intention/"), {"aim": aim, "students": offered})
    next_lesson(school)
    next_lesson(school, minutes=minutes)
    walk(school, "Ada", "Ben")
    assert client.get(url("reflection/")).context["report"].outcome == outcome
    next_lesson(school)
    is_still_open = client.get(url("reflection/")).context["report"] is not None
    assert is_still_open == bool(minutes)


@pytest.mark.parametrize("aim", ["more", "students"])
def test_a_clip_leaves_the_intention_to_the_next_full_lesson(school, client, url, aim):
    walk(school, "Ada", seconds=600)
    client.post(url("intention/"), {"aim": aim, "students": ids(school, "Ben")})
    outcomes = []
    for seconds in (30, 300, 300):
        next_lesson(school)
        walk(school, "Ada", "Ben", seconds=seconds)
        report = client.get(url("reflection/")).context["report"]
        outcomes.append(report and report.outcome)
    assert outcomes == [
        "This recording is too short to check that against. The next full lesson will.",
        {
            "more": "You stopped near 2 of 3 students, and last time near 1 of 3.",
            "students": "You were seen to stop near 1 of the 1 who were there.",
        }[aim],
        None,
    ]


def test_an_intention_in_the_teachers_own_words_is_theirs_to_answer(school, client, url):
    assert "Write down" in client.post(url("intention/"), {"aim": "own"}).text
    client.post(url("intention/"), {"aim": "own", "text": "Start at the <b>back</b>"})
    next_lesson(school)
    assert "Start at the &lt;b&gt;back" in client.get(url("reflection/")).text
    for answer, said in (("yes", "You said that you did"), ("no", "You said: not this time")):
        given = {"was_kept": answer, "next": url("reflection/")}
        page = client.post(f"/intentions/{Intention.objects.get().pk}/answer/", given, follow=True).text
        assert said in page
        assert page.count('name="was_kept"') == 2


def add_own_words(school, client, url):
    walk(school, "Ada", "Ben")
    note = {"lesson": school.lesson.pk, "time": 5, "text": "Ada Okafor helped Ben"}
    assert client.post("/api/notes/", note).status_code == 201
    client.post(url("intention/"), {"aim": "students", "students": ids(school, "Ada"), "text": "Ask Okafor"})
    client.post(url("guess/"), {"students": ids(school, "Ada")})
    client.post(
        "/api/wrong-visits/", {"lesson": school.lesson.pk, "student": school.student("Ada").pk, "time": 30}
    )
    run_jobs()


@pytest.mark.privacy
def test_own_words_reach_a_colleague_but_no_researcher(school, client, url, as_user):
    school.consent(*Person.objects.all()[:3], scopes=["research"])
    add_own_words(school, client, url)
    for user, reads in ((school.colleague, True), (school.researcher, False)):
        Share.objects.create(lesson=school.lesson, user=user)
        for page in (
            url("reflection/"),
            url("reflection/download/?names=yes"),
            url("replay/"),
            "/api/notes/",
        ):
            assert ("helped Ben" in (text := as_user(user).get(page).text)) == reads, page
            assert reads or not re.search(r"Okafor| helped ", text), page
        assert as_user(user).delete(f"/api/notes/{Note.objects.get().pk}/").status_code == 404


@pytest.mark.privacy
@pytest.mark.django_db(transaction=True)
def test_erasure_reaches_what_the_teacher_added_and_lists_downloads(school, client, url):
    add_own_words(school, client, url)
    client.get(url("reflection/download/"))
    add_test(school, "Okafor's quiz", Ben=1)
    erasure = school.withdraw(school.student("Ada"), removes_person=True)
    settle()
    assert b"Okafor" not in every_byte()
    assert Note.objects.get().text == "… helped Ben"
    assert erasure.earlier_exports.get().pseudonym in ("#01", "#02", "#03")
    assert not (
        Guess.objects.exists() or WrongVisit.objects.exists() or Intention.objects.get().students.exists()
    )
    school.withdraw(school.teacher.person, "identification")
    assert not (Note.objects.exists() or Intention.objects.exists())


@pytest.mark.privacy
def test_the_download_stands_alone_and_can_leave_out_every_name(school, client, url):
    save_room(school.room, plan=picture(80, 70))
    add_own_words(school, client, url)
    school.add("observations", "time,students,event\n70,2,Cleo Park asks\n")
    Phase.objects.create(lesson=school.lesson, kind="other", name="Cleo presents", start=0, end=9)
    school.change_lesson(title="Ben presents")
    named, nameless = (client.get(url(f"reflection/download/{query}")).text for query in ("?names=yes", ""))
    named, nameless = (re.sub(r"(?s)<(style|script)>.*?</\1>", "", text) for text in (named, nameless))
    assert "Ada Okafor helped Ben" in named
    assert f"<h1>Lesson {school.lesson.pk}</h1>" in nameless
    assert not re.search(r"Ada|Okafor|Ben|Mu(ñ|\\u00f1)oz|Cleo|Dana|Tess|\b7A\b|helped|asks", nameless)
    assert "data:image/png" in nameless
    assert not re.search(r"""["'](/api|/lessons|/static|/classes)/|csrf""", named + nameless)


def test_every_table_downloads_and_text_stays_text(school, client, url):
    Person.objects.filter(name="Cleo Park").update(name="=1+1")
    walk(school, "Ada")
    tables = {
        name: list(csv.reader(io.StringIO(client.get(url(f"tables/{name}.csv")).content.decode("utf-8-sig"))))
        for name in COLUMNS
    }
    assert all({len(row) for row in tables[name]} == {len(columns)} for name, columns in COLUMNS.items())
    assert [row[:1] + row[4:] for row in tables["students"][1:3]] == [
        ["'=1+1", "missed", "0", "0.0", "1.0"],
        ["Ada Okafor", "visited", "1", "59.0", "1.0"],
    ]
    assert tables["stops"][1] == ["Tess Smith", "0.0", "59.0", "2.5", "2.0", "Ada Okafor", "1.0"]
    assert len(tables["positions"]) == 61
    assert client.get(url("tables/users.csv")).status_code == 404
