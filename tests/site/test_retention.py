import datetime

import pytest
from django.db.models import F
from django.utils import timezone

from classroom.models.erasure import Erasure
from classroom.models.photos import Photo
from classroom.models.school import School
from classroom.models.sources import Source
from classroom.models.videos import Figure, Segment
from classroom.privacy.erasure.retention import enforce_retention
from tests.site.school import HEADER, ROUND, stays
from tests.site.storage import every_byte, settle, stored_files

pytestmark = [pytest.mark.privacy, pytest.mark.django_db(transaction=True)]

MARKER = "6.123456789"


def days_pass(days):
    Source.objects.update(uploaded_at=F("uploaded_at") - datetime.timedelta(days))
    Photo.objects.update(added_at=F("added_at") - datetime.timedelta(days))
    for _round in range(2):
        enforce_retention()
        settle()


def test_embeddings_go_at_their_time_and_video_at_its_own_and_results_stay(school, review):
    school.consent(school.student("Dana"))
    user = review()
    user.tie()
    user.confirm_all()
    Photo.objects.create(person=school.student("Ada"), portrait=b"made up")
    visits, kept_until = school.visits(), timezone.localdate() + datetime.timedelta(90)
    assert f"Kept until {kept_until.day} " in user.client.get(f"/lessons/{school.lesson.pk}/").text

    def embeddings():
        return Segment.objects.count(), Figure.objects.exclude(embedding=b"").count(), Photo.objects.count()

    days_pass(29)
    assert embeddings() == (1, 5, 1)
    days_pass(1)
    assert embeddings() == (0, 0, 0)
    days_pass(59)
    assert user.client.get(f"{user.url}playback/").status_code == 200
    days_pass(1)
    assert (stored_files(), school.visits()) == ([], visits)
    assert "The video has been deleted" in user.client.get(f"/lessons/{school.lesson.pk}/").text
    school.withdraw(school.student("Ben"), "recording")
    settle()
    assert Erasure.objects.get().finished_at


def test_a_site_that_was_off_past_both_times_still_keeps_the_results(school, review):
    review().tie()
    days_pass(200)
    assert (stored_files(), school.visits()) == ([], {"Ada": [(0, 21)]})


def test_a_log_keeps_the_rows_of_someone_who_never_consented_only_for_that_time(school):
    school.add("positions", HEADER + stays(*ROUND) + stays((0, 9, MARKER, 5), person="4"))
    days_pass(89)
    assert MARKER.encode() in every_byte()
    days_pass(1)
    assert MARKER.encode() not in every_byte()
    assert school.visits() == {"Ada": [(0, 20)]}


@pytest.mark.parametrize(
    ("days_ago", "is_renewed", "is_erased"), [(30, False, False), (31, False, True), (31, True, False)]
)
def test_consent_that_runs_out_is_erased_unless_it_is_renewed_within_30_days(
    school, days_ago, is_renewed, is_erased
):
    ada = school.student("Ada")
    school.add("positions", HEADER + stays(*ROUND) + stays((0, 9, MARKER, 5), person="1"))
    ada.consents.update(valid_until=timezone.localdate() - datetime.timedelta(days_ago))
    if is_renewed:
        school.consent(ada)
    days_pass(0)
    assert (MARKER.encode() not in every_byte(), Erasure.objects.count()) == (is_erased, is_erased)


def test_a_shorter_time_first_says_what_it_will_delete(school, as_user):
    school.add("positions", HEADER + stays(*ROUND))
    days_pass(20)
    admin, times = as_user(school.admin), {"video_days": 10, "embedding_days": 10, "reads_posture": True}
    assert "This deletes some" in admin.post("/school/retention/", times).text
    assert School.current().video_days == 90
    admin.post("/school/retention/", {**times, "confirmed": "yes"})
    assert admin.get("/api/school/").json() == times
    assert (
        "longer than their video"
        in admin.patch("/api/school/", {"embedding_days": 11}, "application/json").text
    )
