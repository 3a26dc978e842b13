import datetime

from django.utils import timezone

from classroom.models.accounts import User
from tests.site.filming import add_video
from tests.site.school import HEADER, ROUND, make_user, run_jobs, stays


def states(client):
    context = client.get("/").context
    return [state for state in ("running", "waiting", "ready") if context[state]]


def test_on_an_empty_site_a_teacher_starts_with_a_video_and_an_admin_with_a_class(db, as_user):
    page = as_user(make_user("lee", is_admin=True, is_teacher=True)).get("/")
    assert ("Drop the video here" in page.text, page.context["steps"]) == (True, [])
    page = as_user(make_user("office", is_admin=True)).get("/")
    assert ("Drop the video here" in page.text, page.context["next_step"].url) == (False, "/classes/")


def test_a_lesson_runs_then_is_ready_until_it_has_been_read(school, as_user):
    teacher, researcher = as_user(school.teacher), as_user(school.researcher)
    assert researcher.get("/").context["next_step"].url == f"/lessons/{school.lesson.pk}/"
    school.add("positions", HEADER + stays(*ROUND), run=False)
    assert states(teacher) == ["running"]
    run_jobs()
    assert (states(teacher), states(researcher)) == (["ready"], [])
    teacher.get(f"/lessons/{school.lesson.pk}/reflection/")
    assert states(teacher) == researcher.get("/").context["steps"] == []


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
