"""A marker planted in someone's data is in no stored byte afterwards, and classmates lose nothing."""

import datetime
import struct

import psycopg
import pytest
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.db import connection
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from classroom.access.scrubbing import Scrubber
from classroom.inputs.logs import reading
from classroom.inputs.logs.reading import read_position_log
from classroom.inputs.sources.locking import LOCKED_DAYS
from classroom.inputs.sources.purging import retry_stopped_purges
from classroom.inputs.sources.uploads import append, begin
from classroom.jobs import queue, runner
from classroom.models.consent import Consent, Scope, consenting
from classroom.models.erasure import Erasure
from classroom.models.jobs import Job, State
from classroom.models.lessons import Lesson
from classroom.models.photos import Photo
from classroom.models.school import Enrolment, Person, SchoolClass
from classroom.models.sources import Positions, Source, Upload
from classroom.models.videos import Segment
from classroom.pipeline import Work
from classroom.privacy.erasure.services import finish_erasures
from classroom.school.consent.services import give_consent
from classroom.school.lessons.services import save_lesson
from classroom.school.services import save_class, save_enrolments
from tests.site.days import Days
from tests.site.filming import empty_room
from tests.site.school import DATE, HEADER, ROUND, run_jobs, stays
from tests.site.storage import every_byte, settle
from tests.stack.servers import throwaway

pytestmark = [pytest.mark.privacy, pytest.mark.django_db(transaction=True)]

MARKER = "6.123456789"
BEN = stays((0, 60, MARKER, 2), person="2")
NEAR_BEN = [*ROUND, (65, 80, 5.6, 2)]


def results(school):
    reflection = school.reflection()
    paths = {pk: (track.times.tolist(), track.xy.tolist()) for pk, track in reflection.tracks.items()}
    return school.visits(), paths, [(each.start, each.students) for each in reflection.observations]


def test_the_marker_goes_from_rows_columns_titles_notes_file_names_and_photos(school, monkeypatch):
    ben, ada = school.student("Ben"), school.student("Ada")
    rows = stays(*NEAR_BEN) + stays((0, 60, 2.1 / 3 * 3, 2), person="1") + BEN
    school.add("positions", f"About Ben {MARKER}\n{HEADER}{rows}")
    school.add("positions", f"time,x,y,note\n0,6,2,{MARKER}\n", name="Ben Muñoz.csv")
    notes = f"time,students,event,note\n10,1,Not MUNOZ,\n70,2,{MARKER},\n75,Ben Muñoz;1,Both,{MARKER}\n"
    school.add("observations", notes, name="ben_munoz_and_ada.csv")
    school.add("positions", f"no,header\n{MARKER},Muñoz\n")
    fields = {"kind": "positions", "name": "Muñoz.csv"}
    upload = begin(Upload(lesson=school.lesson, user=school.teacher, size=99, source_fields=fields))
    append(upload, offset=0, chunk=ContentFile(MARKER.encode()), length=len(MARKER))
    Photo.objects.create(person=ben, portrait=MARKER.encode(), embeddings=MARKER.encode())
    scan = ContentFile(f"%PDF-{MARKER}".encode())
    give_consent(
        [Consent(person=ben, scope="research", given_by="Mr Muñoz", recorded_by=school.admin)], form=scan
    )
    run_jobs()
    visits, paths, _observed = results(school)
    packed = struct.pack("d", float(MARKER))
    assert "Ben" in visits
    assert packed in every_byte()

    erasure = school.withdraw(ben, removes_person=True)
    assert "Ben" not in school.statuses()
    settle()
    Days(monkeypatch).go_by(LOCKED_DAYS)

    erasure.refresh_from_db()
    assert (bool(erasure.finished_at), erasure.person) == (True, None)
    assert erasure.counts == {
        **{"photos": 1, "paths": 2, "logs": 2, "emptied": 1, "unreadable": 1},
        **{"uploads": 1, "lessons": 1, "forms": 1},
    }
    stored = every_byte()
    assert packed not in stored
    for marker in (MARKER, "muñoz", "munoz"):
        assert marker.encode() not in stored.lower()
    del visits["Ben"], paths[ben.pk]
    assert results(school) == (visits, paths, [(10, (ada.pk,)), (75, (ada.pk,))])
    school.change_lesson(title="Read again")
    assert results(school) == (visits, paths, [(10, (ada.pk,)), (75, (ada.pk,))])


def test_erasing_the_first_rows_of_a_log_does_not_move_the_lessons_clock(school):
    def stamp(time):
        return datetime.datetime.combine(DATE, datetime.time(9)) + datetime.timedelta(seconds=time)

    log = stays((0, 60, 6, 2), person="2", stamp=stamp) + stays((30, 50, 2.5, 2), stamp=stamp)
    school.add("positions", HEADER + log)
    school.withdraw(school.student("Ben"), "identification")
    settle()
    school.change_lesson(title="Read again")
    assert school.visits() == {"Ada": [(30, 50)]}


def test_their_rows_go_from_another_classs_copy_of_a_log_of_several_lessons(school):
    log = "lesson," + HEADER + "".join(f"A,{row}\n" for row in BEN.split())
    log += "".join(f"B,{row}\n" for row in stays(*ROUND).split())
    other = save_class(SchoolClass(name="8B", room=school.room))
    save_enrolments(other, [Enrolment(school_class=other, person=school.teacher.person, role="teacher")])
    school.lesson = save_lesson(
        Lesson(school_class=other, title="B"), teachers=[school.teacher.person], by=school.teacher
    )
    school.add("positions", log, lesson_key="B")
    school.withdraw(school.student("Ben"), "identification")
    settle()
    assert MARKER.encode() not in every_byte()
    assert len(school.reflection().stops) == 3


@pytest.mark.parametrize("how", ["withdrawn", "run out"])
def test_consent_that_ends_during_a_job_is_seen_when_the_job_commits(school, monkeypatch, how):
    job, ben = (
        school.add("positions", HEADER + stays(*ROUND) + BEN, run=False).jobs.get(),
        school.student("Ben"),
    )

    def end_consent_then_read(attempt, source):
        if how == "withdrawn":
            school.withdraw(ben, "identification")
        else:
            ben.consents.update(valid_until=timezone.localdate() - datetime.timedelta(1))
        read_position_log(attempt, source)

    with monkeypatch.context() as patch:
        patch.setattr(reading, "read_position_log", end_consent_then_read)
        runner.run_job(job.pk)
    assert (Positions.objects.count(), Job.objects.get(pk=job.pk).state) == (0, State.QUEUED)
    settle()
    assert (Positions.objects.count(), school.visits()) == (1, {"Ada": [(0, 20)]})
    assert (MARKER.encode() in every_byte()) == (how == "run out")


def test_a_job_does_not_start_once_the_teachers_consent_has_run_out(school):
    source = school.add("positions", HEADER + BEN, run=False)
    school.teacher.person.consents.update(valid_until=timezone.localdate() - datetime.timedelta(1))
    run_jobs()
    assert "teacher's consent has ended" in source.jobs.get().error
    assert not Positions.objects.exists()


def test_a_teachers_withdrawal_takes_their_path_and_the_observers_log(school):
    school.add("positions", HEADER + stays((0, 30, MARKER, 2)) + stays((0, 9, 2, 2), person="1"))
    school.add("observations", f"time,students,event\n10,1,{MARKER}\n")
    school.withdraw(school.teacher.person, *Scope)
    assert school.reflection().observations == []
    settle()
    assert MARKER.encode() not in every_byte()
    assert list(school.reflection().tracks) == [school.student("Ada").pk]


@pytest.mark.parametrize(("scope", "keeps_original"), [("recording", False), ("identification", True)])
def test_a_video_loses_what_the_scope_covered_and_keeps_the_classmates_results(
    school, review, scope, keeps_original
):
    school.consent(school.student("Dana"))
    user, ben = review(content=empty_room() + b"\0\0\0\x13free" + MARKER.encode()), school.student("Ben")
    user.tie()
    user.confirm_all()
    run_jobs()
    (visits, paths, _), card = results(school), user.card("2")
    traces = [
        bytes(card.embedding)[:200],
        card.boxes.boxes.tobytes()[:200],
        Segment.objects.get().crops.read()[-200:],
    ]
    assert all(trace in every_byte() for trace in traces)

    school.withdraw(ben, scope)
    for path in ("playback/", "masked/", "frame/?time=1", "crops/0/", "backdrop/"):
        assert user.client.get(user.url + path).status_code == 404, path
    settle()

    assert not any(trace in every_byte() for trace in traces)
    assert (MARKER.encode() in every_byte()) == keeps_original
    assert user.client.get(f"{user.url}playback/").status_code == (200 if keeps_original else 404)
    assert user.client.get(f"{user.url}masked/").status_code == 200
    del paths[ben.pk]
    assert results(school)[:2] == (visits, paths)


def test_a_withdrawal_before_the_review_keeps_the_teacher_as_an_unconfirmed_name(school, review):
    user = review()
    user.tie()
    school.withdraw(school.student("Ben"), *Scope)
    settle()
    assert school.visits() == {"Ada": [(0, 21)]}
    assert "Nobody confirmed that" in user.client.get(f"/lessons/{school.lesson.pk}/reflection/").text
    assert not user.video.masked_copies.get().shown.exists()


@pytest.mark.parametrize("state", ["unreadable", "scan cancelled", "damaged later"])
def test_a_video_that_is_stuck_holds_up_an_erasure_only_for_the_stated_time(school, state, monkeypatch):
    content = MARKER.encode() if state == "unreadable" else empty_room() + b"\0\0\0\x13free" + MARKER.encode()
    source = school.add("video", content, run=False)
    run_jobs(work=Work.READ)
    if state != "unreadable":
        queue.cancel(source.jobs.get(work=Work.FIND_PEOPLE))
    if state == "damaged later":
        with source.file.open("wb") as file:
            file.write(MARKER.encode())
    school.withdraw(school.student("Ben"), "recording")
    settle()
    assert Source.objects.get().locked_until
    Days(monkeypatch).go_by(LOCKED_DAYS)
    assert Erasure.objects.get().finished_at
    assert MARKER.encode() not in every_byte()


def test_an_erasure_cannot_be_cancelled_or_overtaken_and_outlasts_a_full_disk(school, monkeypatch):
    job, ben = school.add("positions", HEADER + stays(*ROUND) + BEN).jobs.get(), school.student("Ben")
    school.withdraw(ben, "identification")
    with pytest.raises(ValidationError, match="cannot be cancelled"):
        queue.cancel(job)
    school.consent(ben)
    assert ben not in consenting()

    def fill_disk(*arguments):
        raise OSError(28, "No space")

    with monkeypatch.context() as patch:
        patch.setattr("classroom.inputs.logs.reading.positions_csv", fill_disk)
        settle()
    assert Erasure.objects.running().exists()
    retry_stopped_purges()
    settle()
    assert not Erasure.objects.running().exists()
    assert ben in consenting()
    assert MARKER.encode() not in every_byte()


def test_the_admin_sees_what_will_go_and_then_a_receipt_with_earlier_exports(school, as_user):
    ben, admin = school.student("Ben"), as_user(school.admin)
    school.consent(ben, school.teacher.person, scopes=["research"])
    school.add("positions", HEADER + stays(*ROUND) + BEN)
    as_user(school.researcher).post(f"/studies/{school.study.pk}/export/")
    asked = {"form": "withdraw", "withdraw-scopes": ["identification", "research"]}
    preview = admin.post(f"/people/{ben.pk}/", asked)
    assert "Stored logs, which are" in preview.text
    assert "1 earlier export cannot be reached" in preview.text
    counts = admin.post(
        "/api/erasures/preview/", {"person": ben.pk, "scopes": ["identification"]}, "application/json"
    ).json()["counts"]
    assert (counts, Erasure.objects.count()) == ({"paths": 1, "logs": 1, "lessons": 1}, 0)

    receipt = admin.post(f"/people/{ben.pk}/", {**asked, "confirmed": "yes"})["Location"]
    finish_erasures()
    assert "being erased" in admin.get(receipt).text
    settle()
    page = admin.get(receipt).text
    assert all(text in page for text in ("Receipt", "Rhea Smith", "Movement", school.study.pseudonym(ben)))
    assert Source.objects.get().purged_at


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [
        ("Ben Muñoz", "Helps BEN, then munoz_2; bench", "Helps …, then …_2; bench"),
        ("Al Li", "Also Li, Al and AlLi.csv", "Also … and ….csv"),
        ("Anne-Marie O'Neil", "with Marie o’neil", "with … o’…"),
        ("王小明", "帮助王小明同学", "帮助…同学"),
        ("12", "page 12", "page 12"),
    ],
)
def test_names_go_from_free_text_and_other_words_stay(name, text, left):
    assert Scrubber.hiding([Person(pk=1, name=name)])(text) == left


@given(st.text(max_size=30), st.text(max_size=30))
def test_any_name_can_be_scrubbed_and_scrubbing_twice_changes_nothing(name, text):
    scrub = Scrubber.hiding([Person(pk=1, name=name)])
    once = scrub(f"{text} {name} {text}")
    assert scrub(once) == once


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite keeps no samples.")
def test_no_name_outlasts_an_erasure_in_the_planners_samples_while_others_work(school):
    school.add("observations", "time,students,event\n5,1,Asks Okafor\n9,2,Okafor\n", name="Okafor.csv")
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
        cursor.execute("SELECT attname FROM pg_stats WHERE tablename = 'classroom_consent'")
        assert {("scope",), ("person_id",)} <= set(cursor.fetchall())
    school.withdraw(school.student("Ada"), removes_person=True)

    with psycopg.connect(throwaway()["DESKROUND_DATABASE_URL"]) as other:

        def begin_other_work(execute, sql, *rest):
            if sql.startswith("VACUUM"):
                other.execute("SELECT pg_current_xact_id()")
            return execute(sql, *rest)

        with connection.execute_wrapper(begin_other_work):
            settle()
    assert b"Okafor" not in every_byte()
