"""The posture job on the real model. What it answers for drawn figures is beside the point here."""

import datetime

import numpy as np
import pytest
from django.utils import timezone

from classroom.inputs.postures import batches, job
from classroom.models.jobs import Job
from classroom.models.postures import PoseBatch, PoseCrop, Postures, RoomPoses
from classroom.models.school import Person
from classroom.models.sources import Source
from classroom.pipeline import Work
from classroom.privacy.erasure.retention import enforce_retention
from reid.posture.classifier import PoseClassifier
from reid.posture.kinds import Pose
from tests.site.school import HEADER, run_jobs
from tests.site.storage import settle, stored_files, table, unzipped

pytestmark = [pytest.mark.models, pytest.mark.privacy]


@pytest.fixture
def reviewer(school, review):
    """Ada and Ben have posture consent, and Cleo has not."""
    school.consent(school.student("Ada"), school.student("Ben"), scopes=["posture"])
    reviewer = review()
    reviewer.tie()
    assert not Job.objects.filter(work=Work.READ_POSTURES).exists()  # Cleo could be in Ada's seat.
    reviewer.confirm_all()
    run_jobs(work__in=[Work.READ_POSTURES, Work.FIND_VISITS])
    return reviewer


def whose(model):
    return {name.split()[0] for name in model.objects.values_list("student__name", flat=True)}


def feature_files():
    return [path for path in stored_files() if path.suffix == ".poses"]


def lefts(first_name):
    own = PoseBatch.objects.filter(student__name__startswith=first_name)
    return {round(float(left)) for batch in own for left in batches.Poses.of(batch).boxes[:, 0]}


def test_only_those_who_consent_are_read_and_a_corrected_name_moves_the_readings(school, reviewer):
    assert whose(Postures) == whose(PoseBatch) == whose(PoseCrop) == {"Ada", "Ben"}
    assert batches.Poses.of(PoseBatch.objects.first()).times.tolist() == list(range(0, 60, 5))
    in_adas_seat = lefts("Ada")

    reviewer.name("1", "Cleo")
    assert whose(Postures) == whose(PoseBatch) == whose(PoseCrop) == {"Ben"}
    reviewer.name("1", "Ben")
    run_jobs(work__in=[Work.READ_POSTURES, Work.FIND_VISITS])
    assert lefts("Ben") == in_adas_seat
    assert not Job.objects.filter(work=Work.READ_POSTURES).exclude(state="done").exists()


def test_a_class_that_all_consent_is_read_by_its_seats_and_before_the_original_goes(school, review):
    school.consent(*Person.objects.all(), scopes=["recording", "identification", "posture"])
    reviewer = review()
    reviewer.tie()
    reviewer.say("unknown", "teacher")
    reviewer.send("post", "close/", {}, 202)
    run_jobs(work=Work.MASK)
    assert whose(Postures) == {"Ada", "Ben", "Cleo", "Dana"}
    assert not Source.objects.get().file


def test_a_name_corrected_during_the_job_keeps_nothing_of_the_wrong_child(school, review, monkeypatch):
    school.consent(school.student("Ada"), school.student("Ben"), scopes=["posture"])
    reviewer, read_video = review(), job.read_video
    reviewer.tie()
    reviewer.confirm_all()

    def correct_meanwhile(*arguments, **options):
        monkeypatch.undo()
        reviewer.name("1", "Cleo")
        return read_video(*arguments, **options)

    monkeypatch.setattr(job, "read_video", correct_meanwhile)
    run_jobs(work=Work.READ_POSTURES)
    assert whose(Postures) == whose(PoseBatch) == whose(PoseCrop) == {"Ben"}


def test_a_withdrawal_during_the_job_keeps_nothing_of_that_student(school, review, monkeypatch):
    school.consent(school.student("Ada"), school.student("Ben"), scopes=["posture"])
    reviewer = review()
    reviewer.tie()
    reviewer.confirm_all()
    read_video = job.read_video

    def withdraw_meanwhile(*arguments, **options):
        monkeypatch.undo()
        school.withdraw(school.student("Ada"), "posture")
        return read_video(*arguments, **options)

    monkeypatch.setattr(job, "read_video", withdraw_meanwhile)
    run_jobs(work__in=[Work.READ_POSTURES, Work.FIND_VISITS])
    assert whose(Postures) == whose(PoseBatch) == whose(PoseCrop) == {"Ben"}


@pytest.mark.django_db(transaction=True)
def test_labels_teach_the_room_and_a_withdrawal_unteaches_it(school, reviewer, as_user):
    client, url = reviewer.client, f"/rooms/{school.room.pk}/posture/"
    assert not as_user(school.researcher).get(url).context["form"].rows()
    offered = [crop for crop, _field, _pose in client.get(url).context["form"].rows()]
    assert client.get(f"/api/pose-crops/{offered[0]}/picture/").content.startswith(b"\xff\xd8")

    # A room in which the model is wrong about everything, and two kinds of picture tell the poses apart.
    base = PoseClassifier.from_bytes(bytes(RoomPoses.objects.get().base))
    crop = PoseCrop.objects.get(student=school.student("Ada"), time=0)
    usual = np.frombuffer(crop.features, "<f2")
    wrong, other = np.argsort(base.probabilities(usual[None])[0, 1:])[:2] + 1
    looks = {wrong: usual, other: 8 * np.roll(usual, 1)}
    labels = {}
    for student in (school.student("Ada"), school.student("Ben")):
        for pose in [wrong, other] * 15:
            crop.pk, crop.student, crop.features = None, student, looks[pose].tobytes()
            crop.fingerprint = PoseCrop.objects.filter(student=student).first().fingerprint
            crop.save()
            labels[f"crop-{crop.pk}"] = pose
    assert as_user(school.researcher).post(url, labels).status_code == 302
    assert not PoseCrop.objects.exclude(pose=None).exists()
    page = client.post(url, labels, follow=True)
    assert "With 60 labels it is right 100% of the time" in page.text

    def first_pose():
        run_jobs(work__in=[Work.READ_POSTURES, Work.FIND_VISITS])
        return (
            batches.Poses.of(PoseBatch.objects.get(student=school.student("Ada"))).probabilities[0].argmax()
        )

    as_read, redo = first_pose(), f"/api/lessons/{school.lesson.pk}/redo/"
    assert as_read != wrong
    client.post(redo, {"parts": ["posture"]}, "application/json")
    assert first_pose() == wrong
    client.delete(redo)
    assert first_pose() == as_read
    client.post(redo, {"parts": ["posture"]}, "application/json")
    bens = Postures.objects.get(student=school.student("Ben"))
    assert bens.made_with["room_classifier"]

    erasure = school.withdraw(school.student("Ada"), "posture")
    assert erasure.counts["postures"] == 1
    settle()
    assert whose(Postures) == whose(PoseBatch) == whose(PoseCrop) == {"Ben"}
    assert len(feature_files()) == 1
    assert not RoomPoses.objects.get().adapted
    assert bytes(Postures.objects.get().packed) == bytes(bens.packed)


@pytest.mark.django_db(transaction=True)
def test_pictures_go_with_the_original_features_with_their_time_and_all_with_the_switch(
    school, reviewer, as_user
):
    PoseCrop.objects.filter(pk=PoseCrop.objects.first().pk).update(pose=Pose.DOWN)
    reviewer.send("post", "close/", {}, 202)  # Dana has not consented, so the original goes.
    settle()
    assert [bytes(crop.picture) for crop in PoseCrop.objects.all()] == [b""]
    assert len(feature_files()) == 2

    # Consent that has only run out hides, and can be renewed.
    ada = school.student("Ada")
    ada.consents.filter(scope="posture").update(valid_until=timezone.localdate() - datetime.timedelta(1))
    school.change_lesson()
    assert "Ada" not in reviewer.client.get(f"/lessons/{school.lesson.pk}/participation/").text
    Source.objects.update(uploaded_at=timezone.now() - datetime.timedelta(31))
    enforce_retention()
    assert (feature_files(), whose(PoseCrop), whose(Postures)) == ([], set(), {"Ada", "Ben"})
    assert table(unzipped(as_user(school.admin).post(f"/people/{ada.pk}/export/")), "postures")

    admin, off = as_user(school.admin), {"video_days": 90, "embedding_days": 30}
    assert "deleted at once" in admin.post("/school/retention/", off).text
    assert Postures.objects.exists()
    admin.post("/school/retention/", off | {"confirmed": "yes"})
    assert not any(model.objects.exists() for model in (Postures, PoseBatch, RoomPoses))


@pytest.mark.parametrize("by_admin", [True, False])
def test_a_site_with_posture_off_reads_none(school, review, as_user, settings, by_admin):
    settings.READS_POSTURE = by_admin
    as_user(school.admin).patch("/api/school/", {"reads_posture": not by_admin}, "application/json")
    school.consent(*Person.objects.all(), scopes=["recording", "identification", "posture"])
    review().tie()
    assert not Job.objects.filter(work=Work.READ_POSTURES).exists()


def test_withdrawing_posture_rewrites_a_log_that_holds_postures(school):
    log = school.add("positions", HEADER.strip() + ",posture\n1,0,2,2,head_down\n1,1,2,2,head_down\n")
    school.withdraw(school.student("Ada"), "posture")
    run_jobs()
    log.refresh_from_db()
    assert b"head_down" not in log.file.read()
    assert school.student("Ada").pk in school.reflection().tracks
