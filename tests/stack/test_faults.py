"""Each fault ends with the results of an undisturbed run, nothing twice, and no stray file on any host."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import redis
from celery import Celery

from tests.live.server import PASSWORD, Api, ScanHold, signed_in, submit_form, wait_for
from tests.stack.disks import small_disk
from tests.stack.lesson import Lesson
from tests.stack.servers import bucket_of

FILES_WITH_ROWS = """
    SELECT file FROM classroom_source UNION SELECT file FROM classroom_maskedcopy
    UNION SELECT unnest(ARRAY[tracks, playback]) FROM classroom_video
    UNION SELECT unnest(ARRAY[file, crops]) FROM classroom_segment
    UNION SELECT features FROM classroom_posebatch
"""


@pytest.fixture(scope="module")
def site(deployment, undisturbed):
    deployment.up("scheduler", "quick", "video", "video.2", sabotaged=True)
    return deployment


@pytest.fixture
def lesson(site, film):
    site.wait_until_healthy()
    site.restarts.clear()
    yield Lesson(site.api, film)
    assert not list(site.faults.iterdir()), "a fault never struck"
    wait_for(lambda: not strays(site), "the last stray file to go")
    assert site.sql("SELECT id FROM classroom_job WHERE parent_id IS NOT NULL") == []


def strays(site):
    """Also rows whose file is missing."""
    prefix = f"{site.environment['DESKROUND_S3_BUCKET'].partition('/')[2]}/files/"
    stored = {
        each.key.removeprefix(prefix) for each in bucket_of(site.environment).objects.filter(Prefix=prefix)
    }
    on_hosts = [*site.folder.glob("*/data/drafts/*"), *site.folder.glob("*/data/partial-uploads/*-*")]
    return [*stored ^ {name for (name,) in site.sql(FILES_WITH_ROWS) if name}, *on_hosts]


def frozen(site):
    return wait_for(
        lambda: next((each for each in site.services.values() if each.is_frozen), None), "a freeze"
    )


def test_a_worker_killed_at_each_stage(site, lesson, undisturbed):
    stages = ["read", "scan_stretch", "find_people", "find_visits", "make_playback", "read_postures", "mask"]
    faults = [f"kill.{work}.uncommitted" for work in stages]
    faults += [f"kill.{work}.midway" for work in ("scan_stretch", "make_playback", "read_postures", "mask")]
    for fault in faults:
        (site.faults / fault).touch()
    assert lesson.add_log().upload().see_through() == undisturbed
    assert len(site.restarts) == len(faults)


def test_the_web_server_killed_in_the_middle_of_a_chunk(site, lesson, film, undisturbed):
    api, video = site.api, film.path.read_bytes()
    upload = api.begin_upload(lesson.add_log().id, len(video))
    api.send_chunk(upload, 0, video[:50_000]).raise_for_status()

    def cut_short():
        yield video[50_000:70_000]
        site.services["web"].kill()
        wait_for(lambda: site.restarts, "a new web server")
        yield video[70_000:]

    with pytest.raises(httpx.TransportError):
        api.send_chunk(upload, 50_000, cut_short())
    site.wait_until_healthy()
    offset = int(api.http.head(upload).headers["Upload-Offset"])
    assert [api.send_chunk(upload, offset, video[offset:]).status_code for _ in range(2)] == [204, 409]
    assert lesson.see_through() == undisturbed


def test_redis_down_during_the_upload_and_emptied_during_the_scan(stack, site, lesson, undisturbed):
    with ScanHold(site.environment) as hold, redis.from_url(stack.redis.url()) as broker:
        stack.redis.stop()
        lesson.add_log().upload()
        stack.redis.start()
        hold.wait()
        broker.flushall()
        hold.release()
        wait_for(lambda: broker.flushall() and len(lesson.jobs()) == 5, "the scan to end")
    assert lesson.see_through() == undisturbed


@pytest.mark.parametrize("server", ["postgres", "s3"])
def test_a_server_restarted_during_the_scan(stack, site, lesson, undisturbed, server):
    with ScanHold(site.environment) as hold:
        video = lesson.add_log().upload().video
        hold.wait()
        getattr(stack, server).stop()
    try:
        refusal = site.api.http.get(f"/api/videos/{video}/frame/?time=1")
        time.sleep(5)
    finally:
        getattr(stack, server).start()
    assert (refusal.status_code, "Try again in a minute" in refusal.text) == (503, True)
    assert lesson.see_through() == undisturbed
    assert site.restarts == []


def test_every_message_delivered_again_and_again(site, lesson, undisturbed):
    done, sent = threading.Event(), set()

    def repeat_messages():
        with Celery(broker=site.environment["DESKROUND_BROKER_URL"], set_as_current=False, fixups=[]) as app:
            while not done.wait(0.5):
                for pk, queue, work in site.sql(
                    "SELECT id, queue, work FROM classroom_job ORDER BY -id LIMIT 8"
                ):
                    app.send_task("classroom.run_job", args=[pk], queue=queue)
                    sent.add(work)

    with ThreadPoolExecutor() as pool:
        repeating = pool.submit(repeat_messages)
        try:
            with ScanHold(site.environment):
                lesson.add_log().upload()
                wait_for(lambda: "scan_stretch" in sent, "a stretch's message to be repeated")
            assert lesson.see_through() == undisturbed
        finally:
            done.set()
        repeating.result()
    assert sent >= {"read", "find_people", "scan_stretch", "find_visits", "make_playback"}


@pytest.mark.parametrize("work", ["scan_stretch", "make_playback"])
def test_a_frozen_worker_that_wakes_after_another_has_done_its_job(site, lesson, undisturbed, work):
    (site.faults / f"freeze.{work}.stored").touch()
    lesson.add_log().upload()
    sleeper = frozen(site)
    try:
        names = lesson.names_to_confirm()
    finally:
        sleeper.process.send_signal(signal.SIGCONT)
    lesson.confirm(names)
    lesson.close()
    assert lesson.outcome() == undisturbed
    assert site.restarts == []


def test_a_worker_frozen_in_a_transaction_does_not_stop_the_site_for_good(site, lesson, undisturbed):
    (site.faults / "freeze.find_people.uncommitted").touch()
    lesson.add_log().upload()
    sleeper = frozen(site)
    try:
        assert lesson.see_through() == undisturbed
    finally:
        sleeper.process.send_signal(signal.SIGCONT)
    site.wait_until_healthy()
    assert lesson.outcome() == undisturbed


def test_full_disks_under_the_web_server_and_the_workers(site, lesson, film, undisturbed):
    api, video = site.api, film.path.read_bytes()
    upload = api.begin_upload(lesson.add_log().id, len(video))
    with small_disk(site.services["web"].data / "partial-uploads", "32k"):
        refusal = api.send_chunk(upload, 0, video)
        assert (refusal.status_code, "disk is full" in refusal.text) == (507, True)
    first, second = (site.services[name].data / "drafts" for name in ("video", "video.2"))
    with small_disk(first, "32k"), small_disk(second, "32k"):
        api.send_chunk(upload, int(api.http.head(upload).headers["Upload-Offset"]), video).raise_for_status()
        failed = [job for job in api.settled_jobs(lesson=lesson.id) if job["state"] != "done"]
    assert failed
    with signed_in(site) as admin:
        assert admin.get("/server/").text.count("disk is full") == len(failed)
        for job in failed:
            token = {"csrfmiddlewaretoken": admin.cookies["csrftoken"]}
            assert admin.post(f"/server/jobs/{job['id']}/retry/", data=token).is_redirect
    assert lesson.see_through() == undisturbed


@pytest.mark.parametrize("fault", ["scan_stretch.midway", "make_playback.stored"])
def test_a_lesson_deleted_during_its_job(site, lesson, fault):
    others = site.sql("SELECT count(*) FROM classroom_source")
    (site.faults / f"freeze.{fault}").touch()
    lesson.add_log().upload()
    sleeper = frozen(site)
    logged = len(sleeper.output)
    site.api("DELETE", f"lessons/{lesson.id}/")
    sleeper.process.send_signal(signal.SIGCONT)
    wait_for(lambda: not strays(site), "its files to go")
    time.sleep(5)  # For a worker that has not noticed to store something.
    assert site.sql("SELECT count(*) FROM classroom_source") == others
    assert (sleeper.output[logged:], site.restarts) == ("", [])


def test_two_people_correcting_one_lesson(site, lesson, undisturbed):
    api = site.api
    user = api("POST", "users/", {"username": "rhea", "name": "Rhea Reads", "is_researcher": True})["id"]
    with httpx.Client(base_url=site.url, timeout=60) as browser:
        link = api("POST", f"users/{user}/link/")["link"]
        submit_form(browser, link, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    school_class = api("GET", f"lessons/{lesson.id}/")["school_class"]
    api("POST", "studies/", {"name": "Study", "researchers": [user], "classes": [school_class]})
    lesson.api = rhea = Api(site, "rhea")
    lesson.upload().api = api
    first, *names = lesson.add_log().names_to_confirm()

    slip = {"action": "not_a_person", "found_person": first["found_person"]}
    rhea("POST", f"videos/{lesson.video}/corrections/", slip)
    lesson.confirm(names[:1])
    rhea("POST", f"videos/{lesson.video}/undo/")  # Her own slip, though it is no longer the latest.
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lesson.confirm, [[each] for each in [first, *names[1:]]], [api, rhea] * 3))
    lesson.close()
    assert lesson.outcome() == undisturbed


def test_a_decoder_that_hangs(site, lesson, undisturbed):
    (site.faults / "hang.scan_stretch.midway").touch()
    assert lesson.add_log().upload().see_through() == undisturbed
    [restarted] = site.restarts
    assert "in open_video" in site.services[restarted].output


def test_a_video_that_crashes_the_decoder_fails_and_harms_no_other(site, lesson, film, undisturbed):
    poisoned = Lesson(site.api, film).upload("poison.mp4")
    assert lesson.add_log().upload().see_through() == undisturbed
    [failed] = [job for job in site.api.settled_jobs(lesson=poisoned.id) if job["state"] != "done"]
    assert (failed["work"], "stopped several times" in failed["error"]) == ("find_people", True)
    assert len(site.restarts) == 3
