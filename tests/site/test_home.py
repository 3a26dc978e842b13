import datetime

from django.utils import timezone

from classroom.models.accounts import User
from tests.site.filming import add_video
from tests.site.school import HEADER, ROUND, make_user, run_jobs, stays


def states(client):
    context = client.get("/").context
    return [state for state in ("running", "waiting", "ready") if context[state]]


def test_an_empty_site_starts_with_a_room_and_ends_with_a_reflection(db, as_user):
    context = as_user(make_user("lee", is_admin=True, is_teacher=True)).get("/").context
    assert context["next_step"].url == "/rooms/"
    assert context["steps"][-1].text == "Read your first reflection"


def test_a_lesson_runs_then_is_ready_until_it_has_been_read(school, as_user):
    teacher, reflection = as_user(school.teacher), f"/lessons/{school.lesson.pk}/reflection/"
    assert teacher.get("/").context["next_step"].url == f"/lessons/{school.lesson.pk}/"
    school.add("positions", HEADER + stays(*ROUND), run=False)
    assert states(teacher) == ["running"]
    run_jobs()
    assert (states(teacher), states(as_user(school.researcher))) == (["ready"], [])
    assert teacher.get("/").context["next_step"].url == reflection
    teacher.get(reflection)
    assert states(teacher) == teacher.get("/").context["steps"] == []


def test_only_whoever_can_open_a_video_is_asked_to_mark_it(school, as_user):
    add_video(school)
    assert (states(as_user(school.teacher)), states(as_user(school.researcher))) == (["waiting"], [])


def test_an_admin_hears_of_consent_that_is_missing_or_running_out(school, as_user):
    User.objects.update(last_login=timezone.now())
    for name in ("Ada", "Ben"):
        school.student(name).consents.update(valid_until=timezone.localdate() + datetime.timedelta(10))
    school.consent(school.student("Ben"))
    assert [text for text, _url in as_user(school.admin).get("/").context["office"]["tasks"]] == [
        "7A: consent is running out for 1 of the class.",
        "7A: no answer on consent is recorded for 1 of the class.",
    ]
