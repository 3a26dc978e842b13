"""The site in its own environment, and a simulated video through a worker in this one."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from deskround import simulation
from reid.models.loading import load_embedder
from tests.live.server import ScanHold, Server, lone_teacher, make_lesson

pytestmark = [pytest.mark.live, pytest.mark.models]
SITE_PYTHON = os.environ.get("DESKROUND_TEST_SITE_PYTHON", sys.executable)
ROOM = simulation.rows_room(2, 3)


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    # Downloaded now, so that the workers need no connection at all.
    load_embedder()
    path = tmp_path_factory.mktemp("film") / "simulated.mp4"
    lesson = simulation.simulate_lesson(ROOM, seconds=30, seed=1)
    return path, simulation.render_video(lesson, path, size=(1280, 720), fps=2)


@pytest.fixture
def serve(tmp_path, trained):
    servers = []

    def start(mode, *options):
        settings = trained | {"DESKROUND_DETECTOR": f"detectron2:{mode}"}
        servers.append(Server(tmp_path, options=options, environment=settings))
        servers[-1].command[0] = SITE_PYTHON
        return servers[-1].start()

    yield start
    for server in servers:
        server.stop()
        assert server.outside_connections == set()
        assert "Traceback" not in server.output


def upload(api, path):
    room = {"width": ROOM.width, "depth": ROOM.depth}
    lesson = make_lesson(api, room=room, seats=ROOM.seats, students=[seat.label for seat in ROOM.seats])
    return api(
        "POST",
        "sources/",
        data={"lesson": lesson, "kind": "video"},
        files={"file": (path.name, path.read_bytes())},
    )["id"]


def assert_everyone_is_named(api, source, rendered, mode):
    assert {(job["state"], job["error"]) for job in api.settled_jobs()} == {("done", "")}
    video = api("PATCH", f"videos/{source}/", {"floor_points": rendered.floor_points})
    assert video["made_with"]["detector"].startswith(f"detectron2:{mode}@")
    api.settled_jobs()
    found = [each for each in api.list("found-people/", source=source) if not each["is_left_out"]]
    names = {each["person"] or each["figure"]["suggested"] for each in found} - {None}
    print(f"{len(found)} cards for 7 simulated people, and {len(names)} names.")
    assert len(names) >= 6 and len(found) <= 9


def test_serve_runs_its_video_worker_in_another_python(serve, film):
    server = serve("mask", "--video-python", sys.executable)
    first = server.workers()["video"]
    first.kill()
    first.wait(60)
    api = lone_teacher(server)
    assert_everyone_is_named(api, upload(api, film[0]), film[1], "mask")
    pythons = {queue: worker.cmdline()[0] for queue, worker in server.workers().items()}
    assert pythons.pop("quick") == SITE_PYTHON and set(pythons.values()) == {sys.executable}


def test_a_worker_started_by_hand_hands_back_its_job_when_stopped_and_its_memory_when_idle(serve, film):
    server = serve("keypoints", "--no-video-workers")
    assert set(server.workers()) == {"quick"}
    api = lone_teacher(server)
    source = upload(api, film[0])

    def scan():
        return next((job for job in api.list("jobs/") if job["work"] == "find_people"), {"state": ""})

    impatient = "from deskround import cli, worker; worker.IDLE_SECONDS = 4; cli.main()"
    command = [sys.executable, "-c", impatient, "worker", "video", "--data", server.data]
    for is_stopped in (True, False):
        with (
            ScanHold(server.environment) as hold,
            psutil.Popen(command, env=server.environment, stdout=subprocess.PIPE) as worker,
        ):
            try:
                assert b"Ctrl-C" in worker.stdout.readline()
                if is_stopped:
                    hold.wait()
                else:
                    hold.release()
                    assert_everyone_is_named(api, source, film[1], "keypoints")
                    assert b"Ctrl-C" in worker.stdout.readline()
                    assert not any("libtorch" in each.path for each in worker.memory_maps())
                worker.send_signal(signal.SIGINT)
                assert worker.wait(60) == 0
                assert scan()["state"] == ("queued" if is_stopped else "done")
            finally:
                if worker.is_running():
                    worker.kill()
