import pytest

from analytics import thresholds
from classroom.models.lessons import Phase, Share
from classroom.models.participation import LearnedWeights, Rating
from classroom.models.results import StudentResult
from classroom.research.export import lessons_for
from classroom.school.lessons.services import save_phase
from reid.posture.kinds import Posture
from tests.site.school import run_jobs
from tests.site.storage import every_byte, settle, table, unzipped
from tests.site.taking_part import add_postures, add_test, next_lesson, walk

FORWARD, DOWN = [Posture.LOOKING_FORWARD], [Posture.HEAD_DOWN]


@pytest.fixture
def client(school, as_user):
    school.consent(*map(school.student, ["Ada", "Ben", "Cleo"]), scopes=["posture", "platform"])
    return as_user(school.teacher)


@pytest.fixture
def levels(school, client):
    def shown():
        page = client.get(f"/lessons/{school.lesson.pk}/participation/")
        return {name.split()[0]: student.level for student, name, _field in page.context["students"]}

    return shown


def film(school):
    add_postures(school, walk(school, *["nobody"] * 6), Ada=FORWARD * 6, Ben=DOWN * 6, Cleo=FORWARD * 2)


def test_video_alone_gives_levels_and_seatwork_excuses_a_head_down(school, client, levels):
    film(school)
    assert levels() == {"Ada": 4, "Ben": 1, "Cleo": None}
    assert "so writing counts as head down" in client.get(f"/lessons/{school.lesson.pk}/participation/").text
    save_phase(Phase(lesson=school.lesson, kind="seatwork", start=0, end=360))
    run_jobs()
    assert levels() == {"Ada": 4, "Ben": 4, "Cleo": None}


def test_a_few_who_were_seen_do_not_stand_for_the_class(school, client, monkeypatch):
    strict = thresholds.Participation(least_share_seen=0.9)
    monkeypatch.setattr("classroom.results.participation.summary.PARTICIPATION", strict)
    film(school)
    minutes = client.get(f"/api/lessons/{school.lesson.pk}/participation/").json()["class_minutes"]
    assert [(each["students_seen"], each["forward"]) for each in minutes[1:3]] == [(3, 0.667), (2, None)]


def test_platform_records_alone_give_levels_and_a_reflection(school, client, levels):
    add_test(school, Ada=1, Ben=0)
    assert levels() == {"Ada": 5, "Ben": 1, "Cleo": None}
    [finding] = client.get(f"/lessons/{school.lesson.pk}/reflection/").context["findings"]
    assert (
        finding.text
        == "On a scale of 1 to 5, taking part was 4 or more for 1 of 2 students, and 2 or less for 1."
    )
    assert StudentResult.objects.count() == 3
    school.consent(school.teacher.person, scopes=["research"])
    assert list(lessons_for(school.study)) == [school.lesson]


def test_the_evidence_steps_to_its_moment_on_the_lessons_clock(school, client):
    source = walk(school, *["nobody"] * 6)
    source.offset = 120
    source.save()
    add_postures(school, source, Ben=FORWARD + DOWN * 5)
    ben, lesson = school.student("Ben").pk, school.lesson.pk
    page = client.get(f"/lessons/{lesson}/participation/?student={ben}").text
    assert "Head down for a while: 5 min" in page
    assert f'<a href="/lessons/{lesson}/replay/?t=180&amp;people={ben}">3:00–8:00</a>' in page


def test_the_teacher_overrules_a_level_and_takes_that_back(school, client, levels, as_user):
    film(school)
    ben, cleo, dana = (school.student(name).pk for name in ("Ben", "Cleo", "Dana"))
    page, api = (
        f"/lessons/{school.lesson.pk}/participation/",
        f"/api/lessons/{school.lesson.pk}/participation/",
    )
    client.post(page, {f"level-{ben}": 5, f"level-{cleo}": 2})
    client.post(f"{page}?student={ben}", {f"level-{ben}": 3})
    assert levels() == {"Ada": 4, "Ben": 3, "Cleo": 2}
    assert client.get(f"/classes/{school.school_class.pk}/term/").context["term"].levels.tolist() == [
        [4],
        [3],
        [2],
    ]

    answer = client.post(api, [{"student": ben, "level": None}], "application/json").json()
    assert [(row["computed_level"], row["own_level"]) for row in answer["participation"]] == [
        (4, None),
        (1, None),
        (None, 2),
    ]
    assert client.post(api, [{"student": dana, "level": 1}], "application/json").status_code == 400
    Share.objects.create(lesson=school.lesson, user=school.colleague)
    assert as_user(school.colleague).get(page).status_code == 200
    assert as_user(school.colleague).post(page, {f"level-{ben}": 5}).status_code == 404


def test_a_teachers_levels_teach_the_weights_and_a_withdrawal_unteaches_them(
    school, client, levels, monkeypatch
):
    monkeypatch.setattr(
        "analytics.participation.learning.WEIGHT_LEARNING", thresholds.WeightLearning(fewest_ratings=7)
    )
    for _lesson in range(3):
        add_test(school, Ada=1, Ben=1, Cleo=1)
        assert set(levels().values()) == {5}
        rated = {f"level-{school.student(name).pk}": 3 for name in ("Ada", "Ben", "Cleo")}
        page = client.post(f"/lessons/{school.lesson.pk}/participation/", rated, follow=True)
        next_lesson(school)
    assert "Your levels have taught new weights" in page.text
    add_test(school, Ada=1)
    assert levels()["Ada"] == 3
    page = client.get(f"/lessons/{school.lesson.pk}/participation/")
    assert "learned from 9 of the teacher&#x27;s own levels in 3 lessons" in page.text
    assert LearnedWeights.objects.get().teacher == school.teacher.person

    school.withdraw(school.student("Ben"), "platform", "posture")
    run_jobs()
    assert (LearnedWeights.objects.get().weights, Rating.objects.count(), levels()["Ada"]) == (None, 6, 3)
    school.redo("weights")
    assert levels()["Ada"] == 5


@pytest.mark.privacy
@pytest.mark.django_db(transaction=True)
def test_each_consent_covers_its_own_source(school, client, levels):
    film(school)
    add_test(school, "MARKER", Ben=1)
    assert levels()["Ben"] == 3
    ben = school.student("Ben")
    assert school.withdraw(ben, "platform").counts == {"platform_records": 2}
    term = f"/classes/{school.school_class.pk}/term/"
    assert levels()["Ben"] == client.get(term).context["term"].levels[1, 0] == 1
    settle()
    assert b"MARKER" not in every_byte()
    school.withdraw(ben, "posture")
    assert "Ben" not in levels()
    assert client.get(term).context["term"].levels[1, 0] == 0


@pytest.mark.privacy
def test_exports_hold_participation_only_of_their_own_people(school, client, as_user):
    school.consent(school.teacher.person, school.student("Ben"), scopes=["research"])
    film(school)
    add_test(school, Ada=1, Ben=0)
    run_jobs()
    study = unzipped(as_user(school.researcher).post(f"/studies/{school.study.pk}/export/"))
    pseudonym = school.study.pseudonym(school.student("Ben"))
    assert [
        (row["student"], row["computed_level"], row["seatwork"]) for row in table(study, "participation")
    ] == [(pseudonym, "1", "")]
    assert [list(row.values())[1:] for row in table(study, "postures")] == [
        [pseudonym, "0", "360", "head_down", "False"]
    ]
    family = unzipped(as_user(school.admin).post(f"/people/{school.student('Ada').pk}/export/"))
    assert [row["computed_level"] for row in table(family, "participation")] == ["5"]
    assert [row["took_part"] for row in table(family, "platform_records")] == ["1.0"] * 2
