"""Titles, phase names, notes and intentions are stored as typed, and read only by those who may."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classroom.access.mentions import Mentions
from classroom.access.ordinary_words import ORDINARY_WORDS
from classroom.models.lessons import Lesson, Phase, Share
from classroom.models.reflecting import Intention, Note, Wording
from classroom.models.school import Person
from tests.site.browsing import OpenForm
from tests.site.school import run_jobs
from tests.site.taking_part import walk

pytestmark = pytest.mark.privacy

PRIVATE = "(Kept private: it may name a student without consent.)"


@pytest.fixture
def teacher(school, as_user):
    return as_user(school.teacher)


@pytest.fixture
def colleague(school, as_user):
    Share.objects.create(lesson=school.lesson, user=school.colleague)
    return as_user(school.colleague)


@pytest.fixture
def note(school, teacher):
    def post(text, **more):
        return teacher.post("/api/notes/", {"lesson": school.lesson.pk, "time": 1, "text": text, **more})

    return post


def rename(first_name, name):
    Person.objects.filter(name__startswith=first_name).update(name=name)
    return Person.objects.get(name=name)


def notes_read_by(client):
    return [each["text"] for each in client.get("/api/notes/").json()["results"]]


def test_ordinary_words_are_saved_without_a_warning_and_a_name_only_after_one(teacher, colleague, note):
    rename("Dana", "Will Long")
    assert note("I will not stay so long").status_code == 201
    refusal = note("Ask Will first")
    assert (refusal.status_code, Note.objects.count()) == (400, 1)
    assert "“Will” seems to name someone" in refusal.json()["save_as_typed"][0]
    assert note("Ask Will first", save_as_typed=True).status_code == 201
    assert notes_read_by(teacher) == ["I will not stay so long", "Ask Will first"]
    assert notes_read_by(colleague) == ["I will not stay so long", PRIVATE]
    moved = teacher.patch(f"/api/notes/{Note.objects.last().pk}/", {"time": 9}, "application/json")
    assert moved.json()["text"] == "Ask Will first"


@pytest.mark.parametrize(
    ("page", "field", "others", "model"),
    [
        ("intention", "text", {"aim": "own"}, Intention),
        ("edit", "title", {}, Lesson),
        ("phases", "name", {"start": 0, "end": 1}, Phase),
    ],
)
def test_a_page_warns_and_then_saves_as_typed(school, teacher, page, field, others, model):
    address = f"/lessons/{school.lesson.pk}/{page}/"
    warned = OpenForm(teacher, address, field).send(others | {field: "Help Dana"})
    assert "“Dana” seems to name someone" in warned.text
    assert not model.objects.filter(**{field: "Help Dana"}).exists()
    assert OpenForm(teacher, address, "save_as_typed", warned).send(save_as_typed="on").status_code == 302
    assert getattr(model.objects.get(), field) == "Help Dana"


@pytest.mark.parametrize("removes_person", [False, True])
def test_a_withdrawal_keeps_ordinary_words_and_leaves_the_name_to_nobody_else(
    school, teacher, colleague, note, removes_person
):
    will = rename("Ada", "Will Long")
    walk(school, "Ada")
    typed = ["I will not stay so long", "Will Long asked twice", "Will was quiet", "Long division is hard"]
    for text in typed:
        note(text)
    school.change_lesson(title="Will presents")
    Phase.objects.create(lesson=school.lesson, kind="other", name="Will's turn", start=0, end=9)
    assert notes_read_by(colleague) == typed
    school.withdraw(will, "identification", removes_person=removes_person)
    run_jobs()
    assert notes_read_by(teacher) == [typed[0], "… asked twice", *typed[2:]]
    assert notes_read_by(colleague) == [typed[0], "… asked twice", PRIVATE, PRIVATE]
    lesson = f"/lessons/{school.lesson.pk}"
    for address in (
        "/",
        f"/classes/{school.school_class.pk}/term/",
        f"{lesson}/reflection/",
        f"{lesson}/replay/",
    ):
        assert "Will presents" in teacher.get(address).text, address
        assert "Will" not in colleague.get(address).text, address


def test_a_withdrawal_erases_a_sure_name_from_titles_and_phases(school, teacher):
    school.change_lesson(title="Bo presents")
    Phase.objects.create(lesson=school.lesson, kind="other", name="Okafor at the board", start=0, end=9)
    school.withdraw(rename("Ada", "Bo Okafor"), removes_person=True)
    assert (Lesson.objects.get().title, Phase.objects.get().name) == ("… presents", "… at the board")


@pytest.mark.parametrize(
    ("name", "text", "likely", "left"),
    [
        ("Ada Okafor", "Okafor, Ada; ada; Adam", ["Okafor, Ada", "ada"], "…; ada; Adam"),
        ("Ben Long", "Ben Muñoz, Ben and Ben Long", ["Ben", "Ben Long"], "Ben Muñoz, Ben and …"),
        ("Will Long", "So long. Will it? I will long for it", ["long. Will", "will long"], None),
        ("An Nguyễn", "An asked an adult, said Nguyen", ["An", "Nguyen"], "An asked an adult, said …"),
        ("王 小明", "小明举手了", ["小明"], "…举手了"),
    ],
)
def test_what_seems_a_name_and_what_surely_is_one(school, name, text, likely, left):
    mentions = Mentions([rename("Ada", name)], school_class=school.school_class.pk)
    assert (mentions.likely(text), mentions.erase_certain(text)) == (likely, left or text)


def test_no_text_of_ordinary_words_loses_one(school):
    mentions = Mentions([rename("Ada", "Will Hope Long")], school_class=school.school_class.pk)

    @given(st.lists(st.sampled_from(["will", "hope", "long", *sorted(ORDINARY_WORDS)[:3]]), max_size=8))
    def check(words):
        text = " ".join(words).capitalize()
        assert mentions.erase_certain(text) == text

    check()


def test_a_researcher_reads_their_own_title_and_cannot_overwrite_the_teachers_unseen(
    school, teacher, as_user
):
    researcher, address = as_user(school.researcher), f"/api/lessons/{school.lesson.pk}/"
    shown = researcher.get(address).json()
    assert shown["title"] == f"Lesson {school.lesson.pk}"
    assert researcher.patch(address, {"title": shown["title"]}, "application/json").status_code == 200
    form = OpenForm(researcher, f"/lessons/{school.lesson.pk}/edit/", "title")
    assert form.send().status_code == 302
    assert (Lesson.objects.get().title, researcher.get(address).json()) == ("Fractions", shown)

    # A warning would tell a researcher who has refused.
    assert (
        researcher.patch(address, {"title": "Dana's day"}, "application/json").json()["title"] == "Dana's day"
    )
    teacher.patch(address, {"title": "Helping Bo"}, "application/json")
    assert (researcher.get(address).json(), Wording.objects.count()) == (shown, 0)


def test_the_two_downloads_have_different_file_names(school, teacher):
    address = f"/lessons/{school.lesson.pk}/reflection/download/"
    assert [teacher.get(address, query)["Content-Disposition"] for query in ({}, {"names": "yes"})] == [
        f'attachment; filename="reflection-2026-03-10-{names}.html"'
        for names in ("without-names", "with-names")
    ]
