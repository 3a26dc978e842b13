import datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from classroom.models.lessons import Lesson
from classroom.models.sources import KnownLayout
from classroom.school.lessons.services import save_lesson
from tests.site.school import DATE, HEADER, ROUND, error_of, get_as_jobs_end, run_jobs, stays


@pytest.fixture
def user(school, as_user):
    return as_user(school.researcher)


def page_of(user, log):
    return user.get(f"/files/{log.pk}/import/")


def answer(user, log, form="answers", **changes):
    """Posts what the page shows, but for these changes."""
    shown = {field.name: field.value() for field in page_of(user, log).context[form]}
    given = {name: value for name, value in (shown | changes).items() if value is not None}
    response = user.post(f"/files/{log.pk}/import/", {**given, "form": form})
    assert response.status_code == 302, response.context[form].errors
    run_jobs()
    log.refresh_from_db()


def next_lesson(school):
    lesson = Lesson(school_class=school.school_class, title="Next", date=DATE + datetime.timedelta(1))
    school.lesson = save_lesson(lesson, teachers=[school.teacher.person], by=school.researcher)


STRANGE = "Marke,Zeit,Ost,Nord\n" + stays(*ROUND, person="T7", scale=100) + "T7,61,,\n"


def test_columns_unit_and_tags_are_asked_for_once(school, user):
    log = school.add("positions", STRANGE, unit="")
    assert "<th>Marke</th>" in page_of(user, log).text
    answer(user, log, **{f"column-{role}": at for at, role in enumerate(["person", "time", "x", "y"])})
    assert log.findings["question"] == "unit"
    answer(user, log, unit="cm")
    page = page_of(user, log)
    assert page.context["charts"]["preview"]["data"][1]["x"][0] == 2.5
    assert page.context["dropped"] == [("no x or y", 1, [55])]
    answer(user, log, "names", **{str(log.found_people.get().pk): school.teacher.person.pk})
    assert school.visits() == {"Ada": [(0, 20)]}

    next_lesson(school)
    again = school.add("positions", STRANGE, unit="")
    assert school.visits() == {"Ada": [(0, 20)]}
    assert "the unit, the columns, who is who" in page_of(user, again).text


def test_a_script_answers_through_the_api(school, user):
    upload = {
        "lesson": school.lesson.pk,
        "kind": "observations",
        "file": SimpleUploadedFile("a.csv", CODED.encode()),
    }
    address = f"/api/sources/{user.post('/api/sources/', upload).json()['id']}/"
    run_jobs()
    assert user.get(address).json()["question"] == "visit_events"
    assert user.patch(address, {"columns": []}, "application/json").status_code == 400
    user.patch(address, {"visit_events": ["helps"], "columns": {"students": "Subject"}}, "application/json")
    run_jobs()
    assert school.visits() == {"Ada": [(5, 9)]}


def test_an_answer_given_with_the_upload_outranks_a_remembered_one(school):
    school.add("positions", HEADER + stays(*ROUND, scale=100), unit="cm")
    next_lesson(school)
    school.add("positions", HEADER + stays(*ROUND, scale=1000), unit="mm")
    assert school.visits() == {"Ada": [(0, 20)]}


def test_raw_rows_are_shown_only_to_the_uploader_and_name_nobody_without_consent(school, user, as_user):
    log = school.add("positions", "Wer,Zeit,Ost,Nord\nDana Withheld,0,5.25,5\n")
    assert "5.25" in page_of(user, log).text
    assert "Dana" not in page_of(user, log).text
    assert "5.25" not in page_of(as_user(school.teacher), log).text


def test_a_teachers_own_upload_is_not_drawn_for_a_researcher_without_consent_to_research(school, user):
    log = school.add("positions", HEADER + stays(*ROUND), uploaded_by=school.teacher)
    assert "charts" not in page_of(user, log).context
    school.consent(school.teacher.person, scopes=["research"])
    run_jobs()
    assert "charts" in page_of(user, log).context


@pytest.mark.privacy
def test_no_count_tells_how_often_a_student_without_consent_was_visited(school, user):
    log = school.add("observations", "time,students\n1,1\n20,4\n40,4\n")
    assert (log.dropped, page_of(user, log).context["visits"]) == ({}, 1)
    assert "1 person" in user.get(f"/lessons/{school.lesson.pk}/").text


def test_the_time_zone_is_answered_for_one_file(school, user, settings):
    settings.TIME_ZONE = "UTC"
    school.change_lesson(start_time=datetime.time(9), minutes=5)
    log = school.add(
        "positions", HEADER + stays((0, 20, 2.5, 2), stamp=lambda second: f"{DATE} 10:00:{second:02}")
    )
    assert "not when this lesson was" in error_of(log)
    answer(user, log, time_zone="Europe/Oslo")
    assert school.visits() == {"Ada": [(0, 20)]}


CODED = "Subject,Behavior,Start (s),Stop (s)\n1,helps,5,9\n2,hand,12,13\n"


def test_visit_events_are_remembered_until_a_new_event_turns_up(school, user):
    log = school.add("observations", CODED)
    answer(user, log, visit_events=[0])
    assert school.visits() == {"Ada": [(5, 9)]}
    next_lesson(school)
    school.add("observations", CODED)
    assert school.visits() == {"Ada": [(5, 9)]}
    next_lesson(school)
    log = school.add("observations", CODED + "3,confers,20,30\n")
    assert "confers" in error_of(log)
    answer(user, log, visit_events=[0, 2])
    assert school.visits() == {"Ada": [(5, 9)], "Cleo": [(20, 30)]}


@pytest.mark.privacy
def test_an_erasure_keeps_a_mapped_log_readable_and_leaves_no_name_among_its_answers(school, user):
    log = school.add("observations", "Wann,Wer,Was\n5,1,Helps Ben\n9,2,Talks\n20,3,Hand\n")
    answer(user, log, **{"column-time": 0, "column-students": 1, "column-event": 2})
    answer(user, log, visit_events=[0, 1])
    school.withdraw(school.student("Ben"), "identification")
    run_jobs()
    school.change_lesson()
    log.refresh_from_db()
    assert school.visits() == {"Ada": [(5, 5)]}
    assert "Ben" not in str([vars(log), list(KnownLayout.objects.values())])


def test_one_file_fills_many_lessons(school, user):
    places = {"mon": (2.5, 2), "tue": (5.5, 2), "wed": (2.5, 5)}
    rows = "".join(stays((0, 20, *place), person=f"{day},teacher") for day, place in places.items())
    log = school.add("positions", "lesson," + HEADER + rows)
    assert "holds these lessons: mon, tue, wed" in error_of(log)
    new = f"new-{school.school_class.pk}"
    answer(user, log, "lessons", **{"part-0": school.lesson.pk, "part-1": new, "part-2": new})
    assert (list(school.visits()), log.dropped) == (["Ada"], {"another lesson": 42})

    observed = school.add("observations", "lesson,time,students\nMON,5,1\nTUE,5,2\nWED,5,3\n")
    answer(user, observed, "lessons", **{"part-0": school.lesson.pk})
    for title, name in (("tue", "Ben"), ("wed", "Cleo")):
        school.lesson = Lesson.objects.get(title=title)
        assert (list(school.visits()), school.reflection().agreement.hits) == ([name], 1)
    assert school.lesson.sources.first().uploaded_at == log.uploaded_at
    answer(user, observed, "lessons")
    assert school.lesson.sources.count() == 2


def test_a_dated_log_is_split_by_day_and_a_lesson_finds_its_own_part(school, user):
    days = [DATE, DATE + datetime.timedelta(2)]
    rows = [stays((0, 20, 2.5, 2), stamp=lambda second, day=day: f"{day} 10:00:{second:02}") for day in days]
    log = school.add("positions", HEADER + "".join(rows))
    answer(user, log, "lessons", **{"part-1": f"new-{school.school_class.pk}"})
    school.lesson = Lesson.objects.get(date=days[1])
    assert school.visits() == {"Ada": [(0, 20)]}
    keyed = "".join(
        f"{key},{row}\n" for key, part in zip("ab", rows, strict=True) for row in part.split("\n")[:-1]
    )
    assert school.add("positions", "lesson," + HEADER + keyed).dropped == {"another lesson": 21}


def test_a_chart_of_many_lessons_seats_one_and_marks_who_is_not_on_it(school, user):
    chart = b"lesson,who,x,y,group\nFractions,1,1,1,A\nFractions,Ben,2,1,A\nRatio,3,4,4,B\n"
    fields = {"file": SimpleUploadedFile("seats.csv", chart), "unit": "m", "student_column": "who"}
    assert user.post(f"/lessons/{school.lesson.pk}/seating/", fields).status_code == 302
    seated = [(each.position, each.group, each.is_absent) for each in school.lesson.placements.all()]
    assert seated == [((1, 1), "A", False), ((2, 1), "A", False), ((2, 5), "", True), ((6, 5), "", False)]


def test_a_job_that_ends_during_a_request_never_passes_old_results_for_final(school, as_user):
    teacher, lesson = as_user(school.teacher), f"/lessons/{school.lesson.pk}"

    def add_log():
        school.lesson.sources.all().delete()
        return school.add("positions", HEADER + stays(*ROUND), run=False)

    assert "What was read" in get_as_jobs_end(teacher, f"/files/{add_log().pk}/import/").text
    add_log()
    assert "1 person" in get_as_jobs_end(teacher, f"{lesson}/").text
    add_log()
    reflection = get_as_jobs_end(teacher, f"/api{lesson}/reflection/").json()
    assert (reflection["is_updating"], reflection["basis"]) == (False, "positions")


def test_the_unit_of_time_is_asked_for_and_can_be_changed(school, user):
    rows = "".join(f"teacher,{second * 1000},2.5,2\n" for second in range(30))
    log = school.add("positions", f"person,time,x,y\n{rows}")
    assert "what unit of time" in page_of(user, log).text
    answer(user, log, **{"column-time-unit": "ms"})
    assert (log.seconds, page_of(user, log).context["answers"]["column-time-unit"].value()) == (29, "ms")
    answer(user, log, offset=5)
    assert log.seconds == 29
    answer(user, log, **{"column-time-unit": ""})
    assert log.findings["question"] == "columns"


def test_names_are_parted_at_a_comma_by_who_is_in_the_lesson(school):
    log = school.add("observations", 'time,end,students\n5,9,"Ada, Ben"\n20,25,"Cleo, Dana"\n')
    assert school.visits() == {"Ada": [(5, 9)], "Ben": [(5, 9)], "Cleo": [(20, 25)]}
    assert not log.found_people.unnamed().exists()
