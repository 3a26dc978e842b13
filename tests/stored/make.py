"""Stores a small simulated site as one release leaves it, with what that release's API answers about it.

`python -m tests.stored.make VERSION [CHECKOUT]`, once for each release. An archive is never made again.
"""

import hashlib
import json
import shutil
import sys
import tarfile
import tempfile
from dataclasses import replace
from pathlib import Path

from classroom.privacy.backups.manifest import Manifest
from deskround import simulation
from tests.live.conftest import Film
from tests.live.server import Server, deskround, lone_teacher
from tests.stack.lesson import Lesson

LISTS = "users classes people enrolments consents rooms lessons placements phases sources videos found-people"
LATER_LISTS = "notes intentions wrong-visits pose-crops"
TEN_YEARS = 3650
ZONE = {"DESKROUND_TIME_ZONE": "Europe/Copenhagen"}


def answer(api, path):
    response = api.http.get(f"/api/{path}").raise_for_status()
    is_json = "json" in response.headers["Content-Type"]
    return response.json() if is_json else hashlib.sha256(response.content).hexdigest()


def fill(api, film, is_first_release):
    """One lesson on video, whose name review is still open, and one with a position log."""
    api("PATCH", "school/", {"video_days": TEN_YEARS, "embedding_days": TEN_YEARS})
    filmed = Lesson(api, film).add_log().upload()
    teacher = api("GET", "users/me/")["person"]  # The clip is too short for them to stand out by walking.
    filmed.confirm([{**each, "person": each["person"] or teacher} for each in filmed.names_to_confirm()])
    logged, truth = Lesson(api, film), simulation.simulate_lesson(film.truth.room, seconds=200, seed=2)
    log = simulation.position_log(truth, seed=2, with_students=True)
    fields = {"lesson": logged.id, "kind": "positions", "unit": "m"}
    api("POST", "sources/", data=fields, files={"file": ("simulated.csv", log)})
    api("POST", "phases/", {"lesson": logged.id, "kind": "seatwork", "start": 0, "end": 200})
    lists = LISTS.split()
    parts = ["reflection", "tracks", "measures"]
    if not is_first_release:
        api("POST", "notes/", {"lesson": logged.id, "time": 12, "text": "Größe, 大小"})
        api("POST", "intentions/", {"lesson": logged.id, "aim": "students", "students": logged.students[:1]})
        lists, parts = [*lists, *LATER_LISTS.split()], [*parts, "participation"]
    api.settled_jobs()
    return [
        *(f"{name}/" for name in lists),
        *(f"lessons/{lesson.id}/{part}/" for lesson in (filmed, logged) for part in parts),
        f"videos/{filmed.video}/playback/",
        f"videos/{filmed.video}/crops/0/",
    ]


def main(version, checkout=""):
    with tempfile.TemporaryDirectory() as temporary:
        folder, is_first_release = Path(temporary), version == "0.1.0"
        truth = simulation.simulate_lesson(simulation.rows_room(2, 3), seconds=16, seed=1)
        path = folder / "simulated.mp4"
        film = Film(path, truth, simulation.render_video(truth, path, size=(640, 360), fps=1))
        with Server(folder, installed_in=checkout, environment=ZONE) as server:
            api = lone_teacher(server)
            answers = {path: answer(api, path) for path in fill(api, film, is_first_release)}
        (folder / "answers.json").write_text(json.dumps(answers))
        if not is_first_release:
            deskround("backup", folder / "backup", folder=folder).check_returncode()
            replace(Manifest.read(folder / "backup"), ledger_folder="").write(folder / "backup")
        (server.data / "secret-key").unlink()
        shutil.rmtree(server.data / "partial-uploads")
        with tarfile.open(Path(__file__).with_name(f"{version}.tar.xz"), "x:xz") as archive:
            for name in ("answers.json", "data", *["backup"] * (not is_first_release)):
                archive.add(folder / name, name)


if __name__ == "__main__":
    main(*sys.argv[1:])
