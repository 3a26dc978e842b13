import datetime
import os
import subprocess
import sys

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.utils import timezone

from classroom.inputs.logs import reading
from classroom.inputs.logs.reading import read_position_log
from classroom.jobs import queue, runner, sweeper
from classroom.jobs.attempt import Attempt, Superseded
from classroom.jobs.leases import new_lease, worker_name
from classroom.jobs.outcome import carry_out
from classroom.models.jobs import Job, State, Step, Worker
from classroom.models.sources import Positions
from classroom.privacy.deleting import delete_lesson
from deskround.logs import NamelessFormatter
from tests.site.school import HEADER, ROUND, run_jobs, stays


@pytest.fixture
def job(school):
    return school.add("positions", HEADER + stays(*ROUND), run=False).jobs.get()


def state(job):
    job.refresh_from_db()
    return job.state


def expire(job):
    Job.objects.filter(pk=job.pk).update(lease_until=timezone.now() - datetime.timedelta(seconds=1))


def test_a_message_delivered_twice_is_claimed_once(job):
    assert Attempt.claim(job.pk)
    assert Attempt.claim(job.pk) is None


def test_a_script_sees_the_next_job_when_one_ends_while_they_are_listed(school, as_user, job):
    teacher = as_user(school.teacher)

    def ends_after_the_count(execute, sql, params, many, context):
        result = execute(sql, params, many, context)
        if '"__count"' in sql and "classroom_job" in sql and state(job) == State.QUEUED:
            runner.run_job(job.pk)
        return result

    with connection.execute_wrapper(ends_after_the_count):
        listed = teacher.get("/api/jobs/").json()["results"]
    assert sorted(each["state"] for each in listed) == [State.DONE, State.QUEUED]


def test_a_cancelled_attempt_commits_nothing_and_a_retry_does_the_work(school, job):
    attempt = Attempt.claim(job.pk)
    queue.cancel(job)
    with pytest.raises(Superseded):
        read_position_log(attempt, job.source)
    assert (state(job), Positions.objects.count()) == (State.CANCELLED, 0)
    queue.retry(job)
    run_jobs()
    assert school.visits() == {"Ada": [(0, 20)]}


def test_a_job_that_is_done_can_be_neither_cancelled_nor_retried(job):
    run_jobs()
    for action in (queue.cancel, queue.retry):
        with pytest.raises(ValidationError):
            action(job)
    assert state(job) == State.DONE


def test_a_frozen_worker_that_wakes_cannot_overwrite_its_successor(job):
    frozen = Attempt.claim(job.pk)
    expire(job)
    sweeper.sweep()
    assert Attempt.claim(job.pk)
    with pytest.raises(Superseded):
        read_position_log(frozen, job.source)
    frozen.fail("too late")
    assert state(job) == State.RUNNING


def test_a_living_worker_keeps_its_job_and_a_dead_one_loses_it_at_once(job):
    Attempt.claim(job.pk)
    sweeper.sweep()
    assert state(job) == State.RUNNING
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        ended.wait()
    Job.objects.update(worker=worker_name(ended.pid))
    sweeper.sweep()
    assert state(job) == State.QUEUED


def test_a_job_that_kills_three_workers_fails(job):
    for expected in (State.QUEUED, State.QUEUED, State.FAILED):
        Attempt.claim(job.pk)
        expire(job)
        sweeper.sweep()
        assert state(job) == expected
    assert "stopped several times" in job.error


def test_neither_stopping_the_server_nor_a_crash_after_progress_counts_against_a_job(job):
    for _restart in range(5):
        Attempt.claim(job.pk)
        sweeper.release(os.getpid())
    for _crash in range(5):
        with Attempt.claim(job.pk).checkpoint(is_progress=True):
            expire(job)
        sweeper.sweep()
    assert state(job) == State.QUEUED


def test_a_crash_in_a_job_that_it_was_hosting_does_not_count_against_a_job(job):
    for _crash in range(5):
        with pytest.raises(SystemExit), Attempt.claim(job.pk).hosting():
            sys.exit()
        expire(job)
        sweeper.sweep()
    assert state(job) == State.QUEUED


def test_a_piece_that_fails_on_a_helpers_host_goes_back_to_its_own_worker(job):
    Attempt.claim(job.pk)
    piece = Job.objects.create(parent=job, piece=[0, 30], work=job.work, queue=job.queue)
    Attempt.claim(piece.pk).fail("This host has no models.")
    assert (state(piece), state(job)) == (State.QUEUED, State.RUNNING)


def test_a_piece_is_handed_back_when_its_parent_is_queued_again(job):
    parent = Attempt.claim(job.pk)
    piece = Job.objects.create(parent=job, piece=[0, 30], work=job.work, queue=job.queue)
    queue.requeue(Job.objects.filter(pk=job.pk))
    carry_out(Attempt.claim(piece.pk), lambda _piece: parent.report(0.5))
    assert state(piece) == State.QUEUED


def test_a_lost_message_is_sent_again(job, monkeypatch):
    sent = []
    Worker.objects.create(name="elsewhere:1", queue=job.queue, lease_until=new_lease())
    monkeypatch.setattr(sweeper, "send", sent.extend)
    sweeper.sweep()
    assert sent == []
    Job.objects.update(sent_at=timezone.now() - sweeper.RESEND_AFTER)
    sweeper.sweep()
    sweeper.sweep()
    assert sent == [job]


def test_time_left_follows_the_pace_of_this_attempt_alone(job, monkeypatch):
    now = [1000.0]
    monkeypatch.setattr("classroom.jobs.attempt.time.monotonic", lambda: now[0])
    attempt = Attempt.claim(job.pk)
    attempt.begin(Step.SCANNING, 0.5)
    now[0] += 10
    attempt.report(0.6)
    job.refresh_from_db()
    assert (job.progress, job.seconds_left) == (0.6, pytest.approx(40))


def test_a_lesson_deleted_during_its_job_ends_the_job_quietly(school, job, monkeypatch, caplog):
    def delete_then_read(attempt, source):
        delete_lesson(school.lesson)
        read_position_log(attempt, source)

    monkeypatch.setattr(reading, "read_position_log", delete_then_read)
    runner.run_job(job.pk)
    assert (Job.objects.count(), Positions.objects.count(), caplog.text) == (0, 0, "")


@pytest.mark.parametrize(
    ("error", "advice"),
    [(OSError(28, "Ada"), "disk is full"), (KeyError("Ada"), "unexpected went wrong (KeyError)")],
)
def test_an_unexpected_failure_says_what_to_do_and_logs_no_name(job, monkeypatch, caplog, error, advice):
    def fail(*arguments):
        raise error

    monkeypatch.setattr(reading, "read_position_log", fail)
    runner.run_job(job.pk)
    assert state(job) == State.FAILED
    assert advice in job.error
    [logged] = map(NamelessFormatter().format, caplog.records)
    assert f"Job {job.pk} failed" in logged
    assert "in fail" in logged
    assert "Ada" not in logged + job.error
