"""Erasing one person, or the calendar, takes nobody else's data without asking."""

import datetime

import pytest
from django.utils import timezone

from classroom.inputs.sources.locking import LOCKED_DAYS
from classroom.inputs.sources.purging import retry_stopped_purges
from classroom.models.erasure import Erasure
from classroom.models.jobs import State
from classroom.models.sources import Positions, Source
from classroom.school.services import add_students
from tests.site.browsing import OpenForm
from tests.site.days import Days
from tests.site.school import DATE, HEADER, ROUND, run_jobs, stays
from tests.site.storage import every_byte, settle

pytestmark = [pytest.mark.privacy, pytest.mark.django_db(transaction=True)]

MARKER = "6.123456789"
LOG = HEADER + stays(*ROUND) + stays((0, 60, MARKER, 2), person="2")
ASKED = "Files that will be lost unless you answer"


@pytest.fixture
def days(monkeypatch):
    return Days(monkeypatch)


@pytest.fixture
def page(school, as_user):
    """With a new session each time, since the clock moves."""
    return lambda address, user=school.teacher: as_user(user).get(address).text


@pytest.fixture
def receipt(school, page):
    return lambda: page(f"/erasures/{Erasure.objects.get().pk}/", school.admin)


def test_a_log_that_asks_for_its_unit_waits_for_the_answer_and_then_loses_only_them(
    school, as_user, page, receipt
):
    log, lesson = school.add("positions", LOG, unit=""), f"/lessons/{school.lesson.pk}/"
    assert ("needs an answer" in page(lesson), "failed" in page(lesson).partition("<main")[2]) == (
        True,
        False,
    )
    school.withdraw(school.student("Ben"), "identification")
    settle()
    retry_stopped_purges()
    assert log.jobs.get().state == State.FAILED
    assert (ASKED in page("/"), ASKED in page("/", school.researcher), "locked away" in page(lesson)) == (
        True,
    ) * 3
    assert ("waiting for an answer" in receipt(), "rewritten" in receipt()) == (True, False)
    assert MARKER not in str(Source.objects.get().findings)

    as_user(school.teacher).patch(f"/api/sources/{log.pk}/", {"unit": "m"}, "application/json")
    settle()
    assert (school.visits(), MARKER.encode() in every_byte()) == ({"Ada": [(0, 20)]}, False)
    assert (Erasure.objects.get().counts, ASKED in page("/")) == ({"logs": 1, "lessons": 1}, False)


def test_a_log_whose_lessons_date_is_mistyped_outlasts_a_withdrawal(school):
    def stamp(time):
        return datetime.datetime.combine(DATE, datetime.time(9)) + datetime.timedelta(seconds=time)

    school.add(
        "positions", HEADER + stays(*ROUND, stamp=stamp) + stays((0, 9, MARKER, 2), person="2", stamp=stamp)
    )
    school.change_lesson(date=DATE + datetime.timedelta(1))
    school.withdraw(school.student("Ben"), "identification")
    settle()
    school.change_lesson(date=DATE)
    settle()
    assert (school.visits(), MARKER.encode() in every_byte()) == ({"Ada": [(0, 20)]}, False)
    assert Erasure.objects.get().finished_at


@pytest.mark.parametrize("outcome", ["unreadable", "deleted"])
def test_the_receipt_says_what_became_of_a_log_that_nobody_mended(school, days, as_user, receipt, outcome):
    log = school.add("positions", LOG, unit="")
    school.withdraw(school.student("Ben"), "identification")
    settle()
    days.go_by(LOCKED_DAYS - 1)
    assert MARKER.encode() in every_byte()
    if outcome == "deleted":
        as_user(school.researcher).delete(f"/api/sources/{log.pk}/")
    days.go_by(1)
    assert (Erasure.objects.get().counts, MARKER.encode() in every_byte()) == (
        {outcome: 1, "lessons": 1},
        False,
    )
    assert ("deleted" in receipt(), "rewritten" in receipt()) == (True, False)


def test_retention_asks_before_it_deletes_a_log_that_cannot_be_read(school, days, page):
    school.add("positions", LOG, unit="")
    days.go_by(90)
    assert ASKED in page("/")
    days.go_by(LOCKED_DAYS)
    assert (Source.objects.exists(), MARKER.encode() in every_byte()) == (False, False)


def test_another_erasure_does_not_wait_for_a_locked_file_that_it_does_not_cover(school):
    school.add("positions", LOG, unit="")
    waiting, other = school.withdraw(school.student("Ben"), "identification"), school.student("Ada")
    school.withdraw(other, "platform")
    settle()
    assert list(Erasure.objects.running()) == [waiting]


def test_a_label_that_could_be_a_classmate_is_asked_about(school, as_user):
    add_students(school.school_class, [("Ben Other", "9")])
    other = school.student("Ben Other")
    school.consent(other)
    log = school.add("positions", HEADER + stays(*ROUND) + stays((0, 60, 6, 2), person="Ben"))
    school.withdraw(school.student("Ben Muñoz"), "identification")
    settle()
    assert (Positions.objects.count(), Erasure.objects.get().finished_at) == (1, None)
    label = log.found_people.get(label="Ben")
    as_user(school.teacher).patch(f"/api/found-people/{label.pk}/", {"person": other.pk}, "application/json")
    settle()
    assert (other.pk in school.reflection().tracks, bool(Erasure.objects.get().finished_at)) == (True, True)


@pytest.mark.parametrize("kind", ["log", "video"])
def test_a_withdrawal_spares_a_classmate_who_can_still_renew(school, review, kind):
    ada = school.student("Ada")
    if kind == "video":
        review().tie()
    else:
        school.add("positions", LOG + stays((0, 60, 2, 2), person="1"))
    ada.consents.update(valid_until=timezone.localdate() - datetime.timedelta(1))
    school.withdraw(school.student("Ben"), "identification")
    settle()
    assert ada.pk not in school.reflection().tracks
    school.consent(ada)
    run_jobs()
    assert (ada.pk in school.reflection().tracks, list(school.visits())) == (True, ["Ada"])


def test_an_observers_log_that_loses_its_last_row_still_says_who_was_not_visited(school):
    school.add("observations", "start,end,students\n0,60,2\n")
    before = school.statuses()
    for name in ("Ben", "Cleo"):
        school.withdraw(school.student(name), "identification")
        settle()
        school.change_lesson(title="Read again")
    assert school.statuses() == {"Ada": before["Ada"]}
    assert not Erasure.objects.running().exists()


def test_a_video_with_no_names_yet_waits_for_its_teacher_who_loses_nobody_else(school, review, page):
    school.consent(school.student("Dana"))
    user, ben = review(), school.student("Ben")
    run_jobs()
    school.withdraw(ben, "identification")
    settle()
    assert (ASKED in page("/"), Erasure.objects.get().finished_at) == (True, None)
    assert "It cannot be played" in page(f"/lessons/{school.lesson.pk}/")
    for path, status in [("playback/", 404), ("masked/", 404), ("crops/0/", 200)]:
        assert user.client.get(user.url + path).status_code == status, path

    user.tie()
    user.confirm_all()
    user.send("post", "close/", {}, 202)
    settle()
    assert (len(school.reflection().tracks), school.visits()) == (4, {"Ada": [(0, 21)], "Dana": [(24, 40)]})
    assert Erasure.objects.get().counts.keys() == {"videos", "reviews", "lessons"}
    assert user.client.get(f"{user.url}playback/").status_code == 200


@pytest.mark.parametrize("cause", ["withdrawal", "retention"])
def test_a_video_that_nobody_names_closes_after_the_stated_time(school, review, days, page, receipt, cause):
    video = review().video
    if cause == "withdrawal":
        school.withdraw(school.student("Ben"), "recording")
    days.go_by(30 if cause == "retention" else 0)
    days.go_by(LOCKED_DAYS - 1)
    assert video.segments.exists()
    days.go_by(1)
    assert not video.segments.exists()
    assert "nobody was found" not in page(f"/lessons/{school.lesson.pk}/")
    if cause == "withdrawal":
        assert "had no name yet were erased too" in receipt()


def test_one_start_with_the_clock_a_year_ahead_erases_nothing(school, review, days, page):
    school.consent(school.student("Ben"), valid_until=timezone.localdate() + datetime.timedelta(100))
    school.add("positions", LOG)
    user = review()
    user.tie()
    before = school.visits()
    days.jump(365)
    days.go_by(1)
    assert "The date has jumped" in page("/", school.admin)
    days.jump(-365)
    assert (Erasure.objects.exists(), Source.objects.exclude(purged_at=None).exists()) == (False, False)
    assert (school.visits(), "The date has jumped" in page("/", school.admin)) == (before, False)


def test_after_a_long_pause_the_calendar_erases_once_an_admin_vouches_for_the_date(
    school, days, as_user, page
):
    school.consent(school.student("Ben"), valid_until=timezone.localdate() + datetime.timedelta(100))
    school.add("positions", LOG)
    days.jump(365)
    assert "People whose consent has run out" in page("/school/clock/", school.admin)
    OpenForm(as_user(school.admin), "/school/clock/", "csrf").send()
    days.go_by(0)
    assert (Erasure.objects.get().has_run_out, MARKER.encode() in every_byte()) == (True, False)


def test_without_an_admins_word_retention_is_late_only_by_the_jump(school, days):
    school.add("positions", LOG)
    days.jump(30)
    days.go_by(89)
    assert not Source.objects.get().purged_at
    days.go_by(2)
    assert Source.objects.get().purged_at
