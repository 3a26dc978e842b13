"""Work and uploads outlive their processes."""

import signal

import numpy as np
import pytest

from tests.live.server import ScanHold, lone_teacher, make_lesson
from tests.stack.servers import stored_files

pytestmark = pytest.mark.live


def ready_lesson(api, room):
    return make_lesson(
        api,
        room={"width": room.width, "depth": room.depth},
        seats=room.seats,
        students=[seat.label for seat in room.seats],
    )


@pytest.mark.models
def test_a_video_survives_a_killed_upload_a_killed_worker_and_a_killed_server(models, server, film):
    api = lone_teacher(server)
    lesson, video = ready_lesson(api, film.truth.room), film.path.read_bytes()
    upload = api.begin_upload(lesson, len(video))

    def send(start, end):
        assert api.send_chunk(upload, start, video[start:end]).status_code == 204

    def checkpoints():
        return {
            name for name in stored_files(server.environment, server.data) if name.endswith(".detections")
        }

    send(0, 100_000)
    server.stop(signal.SIGKILL)
    server.start()
    with ScanHold(server.environment, 30) as in_second_stretch:
        with ScanHold(server.environment, 5) as in_first_stretch:
            send(int(api.http.head(upload).headers["Upload-Offset"]), len(video))
            in_first_stretch.wait()
            server.workers()["video"].kill()
        in_second_stretch.wait()
        server.stop(signal.SIGKILL)
    saved = checkpoints()
    assert len(saved) == 1
    server.start()

    jobs = {job["work"]: job for job in api.settled_jobs()}
    assert {job["state"] for job in jobs.values()} == {"done"}
    assert jobs["find_people"]["attempt"] >= 5
    assert saved < checkpoints()

    # The rest of the flow, as a script does it.
    source = api.list("sources/")[0]["id"]
    api("PATCH", f"videos/{source}/", {"floor_points": film.rendered.floor_points})
    api.settled_jobs()
    found = [each for each in api.list("found-people/", source=source) if not each["is_left_out"]]
    names = [
        {"found_person": each["id"], "person": each["person"] or each["figure"]["suggested"]}
        for each in found
    ]
    assert len(names) == 7
    api("POST", f"videos/{source}/corrections/", {"action": "confirm", "names": names})
    part = api.http.get(f"/api/videos/{source}/playback/", headers={"Range": "bytes=4-7"})
    assert (part.status_code, part.content, part.headers.get("X-Send-File")) == (206, b"ftyp", None)
    assert "no-store" in part.headers["Cache-Control"]
    api.settled_jobs()
    reflection = api("GET", f"lessons/{lesson}/reflection/")
    visited = {student["name"] for student in reflection["students"] if student["visits"]}
    assert {visit.students[0] for visit in film.truth.visits if visit.end - visit.start > 11} <= visited
    teacher = reflection["teachers"][0]["id"]
    track = next(each for each in api("GET", f"lessons/{lesson}/tracks/") if each["person"] == teacher)
    samples = np.array(track["samples"])
    errors = np.linalg.norm(samples[:, 1:] - film.truth.teacher.at(samples[:, 0] + 0.25), axis=1)
    assert len(samples) >= 40
    assert np.median(errors) < 0.3
