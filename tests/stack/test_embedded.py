"""The default, with SQLite and one worker a queue, under a long video and on a full disk."""

import io
import time

import numpy as np
from PIL import Image

from reid.video.playback import write_video
from reid.video.reading import frame_at
from tests.live.server import ScanHold, Server, deskround, lone_teacher, wait_for
from tests.stack.disks import small_disk
from tests.stack.lesson import Lesson


def test_a_two_hour_video_holds_up_neither_a_log_nor_a_photo(models, film, tmp_path):
    picture, photo = frame_at(film.path, 0), io.BytesIO()
    frames = ((second, np.roll(picture, second % 7, axis=1)) for second in range(0, 7201, 20))
    write_video(tmp_path / "long.mp4", picture.shape[1::-1], frames)
    Image.fromarray(picture).save(photo, "JPEG")
    with Server(tmp_path) as server, ScanHold(server.environment) as hold:
        api = lone_teacher(server)
        filmed = Lesson(api, film).upload(content=(tmp_path / "long.mp4").read_bytes())
        hold.wait()
        Lesson(api, film).add_log().settle()
        api(
            "POST",
            "photos/",
            data={"person": filmed.students[0]},
            files={"file": ("a.jpg", photo.getvalue())},
        )
        wait_for(lambda: api.list("photos/")[0]["is_read"], "the photo")
        assert [job["step"] for job in filmed.jobs() if job["work"] == "find_people"] == ["scanning"]


def test_the_one_disk_fills_up_during_a_scan(models, film, undisturbed, tmp_path):
    (tmp_path / "data").mkdir()
    with small_disk(tmp_path / "data", "64m"):
        with Server(tmp_path, environment={"DESKROUND_LEASE_SECONDS": "15"}) as server:
            api = lone_teacher(server)
            with ScanHold(server.environment) as hold:
                lesson = Lesson(api, film).add_log().upload()
                hold.wait()
                with (filler := server.data / "filler").open("wb", buffering=0) as file:
                    file.write(bytes(64 * 2**20))

            def refusal():
                response = api.http.patch(f"/api/lessons/{lesson.id}/", json={"title": str(time.time())})
                return None if response.is_success else response

            refused = wait_for(refusal, "the disk to be full")
            assert (refused.status_code, "disk is full" in refused.text) == (507, True)
            wait_for(lambda: "Job " in server.output, "the scan to notice")
            filler.unlink()
            for job in api.settled_jobs():
                if job["state"] == "failed":
                    api("POST", f"jobs/{job['id']}/retry/")
            assert lesson.see_through() == undisturbed
        assert "none is orphaned" in deskround("doctor", folder=tmp_path).stdout
