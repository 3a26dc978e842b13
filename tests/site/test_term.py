import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from classroom.school.lessons.seating import set_seating
from tests.site.school import run_jobs
from tests.site.taking_part import next_lesson, walk


@pytest.fixture
def get(school, as_user):
    def page(path="", user=school.teacher):
        return as_user(user).get(f"/classes/{school.school_class.pk}/term/{path}")

    return page


@pytest.fixture
def term(school):
    """Five lessons. Cleo is away from the second, and most of the third was not seen."""
    for number, whom in enumerate([["Ada"], ["Ada"], ["Ada"], ["Ada", "Ben"], ["Ada", "Ada"]]):
        if number:
            next_lesson(school, minutes=45 if number == 2 else None)
        if number == 1:
            set_seating(
                school.lesson,
                seats={},
                absent={school.lesson.placements.get(student=school.student("Cleo")).pk: True},
            )
        walk(school, *whom, seconds=20)
    run_jobs()


def test_a_run_of_missed_lessons_passes_over_absence_and_what_was_not_seen(school, term, get):
    context = get().context
    assert context["term"].statuses[2].tolist() == ["missed", "absent", "unknown", "missed", "missed"]
    assert [(name, run) for _student, name, run in context["running"]] == [("Cleo Park", 3)]
    assert context["term"].evenness == [0.333, 0.5, None, 0.667, 0.333]
    assert [each.text for each in context["findings"]] == [
        "1 student has had no visit for 3 or more lessons running.",
        "Your visits were 42% even in the earlier lessons, and 50% in the later ones.",
        "In 1 lesson, too little was seen to compare it with the others.",
    ]

    cleo = school.student("Cleo").pk
    page = get(f"students/{cleo}/").context
    assert page["charts"]["visits"]["data"][0]["y"] == [0, None, None, 0, 0]
    assert page["findings"][0] == "You stopped near them in 0 of 3 lessons in which that could be told."
    rows = get(f"students.csv?student={cleo}&since=2026-03-17&until=2026-03-24").text.splitlines()[1:]
    assert [row.split(",")[2:-1] for row in rows] == [
        ["Cleo Park", status, "", "", ""] for status in ("absent", "unknown")
    ]
    assert get("compare/").context["students"][1][2] == [("1 visit, 19 s", 0), ("no visit", 0)]
    assert get("lessons.csv").text.splitlines()[1] == "2026-03-10,Fractions,1.0,1,3,0.333,"


@pytest.mark.privacy
def test_the_term_holds_only_ones_own_lessons_and_those_who_consent(school, get):
    walk(school, "Ada")
    assert get(user=school.colleague).context["term"].lessons == []
    assert get(f"students/{school.student('Dana').pk}/").status_code == 404
    school.student("Ada").consents.update(valid_until="2020-01-01")
    assert not any("Ada" in get(path).text for path in ("", "students.csv", "compare/"))


def test_the_queries_do_not_grow_with_the_lessons(school, get):
    def queries():
        walk(school, "Ada", seconds=15)
        with CaptureQueriesContext(connection) as captured:
            get()
        next_lesson(school)
        return len(captured)

    assert len({*[queries() for _lesson in range(3)][1:]}) == 1


def test_a_clip_is_in_no_trend_and_no_run(school, get):
    for seconds in (100, 100, 20):
        walk(school, "Ada", seconds=seconds)
        next_lesson(school)
    term = get().context["term"]
    assert (term.evenness_trend, term.missed_running) == ([0.333, 0.333, None], {})


def test_evenness_is_not_claimed_over_the_few_who_could_be_told(school, get):
    school.add("observations", "time,students\n10,1\n20,99\n")
    assert get().context["term"].evenness == [None]


def test_lessons_that_each_miss_someone_else_do_not_read_as_missing_nobody(school, get):
    for whom in (["Ada", "Ben"], ["Ben", "Cleo"], ["Cleo", "Ada"]):
        walk(school, *whom, seconds=20)
        next_lesson(school)
    assert get().context["findings"][0].text == (
        "3 students had no visit in one or two of the last 3 lessons. Nobody was missed 3 times running."
    )
    headings = re.search("<thead>.*</thead>", get("compare/").text)[0]
    assert re.findall(r"\d+ Mar 2026", headings) == ["17 Mar 2026", "24 Mar 2026"]
