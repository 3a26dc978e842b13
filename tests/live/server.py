"""The real `deskround serve` or `demo`, with its workers, in processes of their own."""

import base64
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
from websockets.sync.client import connect

CHECKOUT = Path(__file__).parents[2]
PASSWORD = "a long test password"
PATIENCE_SECONDS = 300


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def free_port(host="127.0.0.1"):
    with socket.create_server((host, 0)) as free:
        return free.getsockname()[1]


class ScanHold:
    """Keeps scans from passing a second of their video, so that no test depends on how fast they are."""

    def __init__(self, environment, second=5):
        self.folder, self.second = Path(environment["SCAN_HOLDS"]), second
        self.file = self.folder / f"{second}.hold"

    def __enter__(self):
        self.folder.mkdir(exist_ok=True)
        for earlier in self.folder.glob(f"{self.second}.*"):
            earlier.unlink()
        self.file.touch()
        return self

    def __exit__(self, *_):
        self.release()

    def wait(self, workers=1):
        wait_for(lambda: len(list(self.folder.glob(f"{self.second}.*.reached"))) >= workers, "a held scan")

    def release(self):
        self.file.unlink(missing_ok=True)


def guarded_environment(folder, installed_in=CHECKOUT):
    """For a process whose outside connections are refused, and noted in that folder."""
    own = ("DESKROUND_DATA", "DJANGO_SETTINGS_MODULE")
    return {
        **{name: value for name, value in os.environ.items() if name not in own},
        "DESKROUND_WEB_PROCESSES": "1",  # It starts sooner. Empty is the default.
        "PYTHONPATH": f"{Path(__file__).with_name('guard')}{os.pathsep}{installed_in}",
        "OUTSIDE_CONNECTIONS": str(folder / "outside"),
        "SCAN_HOLDS": str(folder / "scan-holds"),
    }


def deskround(*arguments, folder, environment=()):
    """Runs a command to its end, on the site in that folder."""
    command = [sys.executable, "-m", "deskround", *map(str, arguments), "--data", str(folder / "data")]
    variables = {**guarded_environment(folder), **dict(environment)}
    return subprocess.run(command, env=variables, capture_output=True, text=True)


class Server:
    def __init__(
        self, folder, command="serve", *, host="127.0.0.1", options=(), environment=(), installed_in=CHECKOUT
    ):
        self.port = free_port(host)
        self.folder, self.data, self.url = folder, folder / "data", f"http://{host}:{self.port}"
        self.command = [
            sys.executable,
            "-m",
            "deskround",
            command,
            "--port",
            str(self.port),
            "--data",
            str(self.data),
            *options,
        ]
        self.environment = {**guarded_environment(folder, installed_in), **dict(environment)}
        self.process = None

    def start(self):
        with (self.folder / "output").open("a") as output:
            self.process = subprocess.Popen(
                self.command, env=self.environment, cwd=self.folder, stdout=output, stderr=output
            )
        wait_for(self._is_up, "the server")
        return self

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def stop(self, how=signal.SIGINT):
        """Returns the exit status, once every process of the server has ended."""
        if self.process.poll() is None:
            workers = psutil.Process(self.process.pid).children()
            self.process.send_signal(how)
            self.process.wait(30)
            wait_for(lambda: not any(map(_is_alive, workers)), "the workers to end")
        return self.process.returncode

    def workers(self):
        return {
            child.cmdline()[-1]: child
            for child in psutil.Process(self.process.pid).children()
            if _is_alive(child)
        }

    @property
    def output(self):
        return (self.folder / "output").read_text()

    @property
    def outside_connections(self):
        log = self.folder / "outside"
        return set(log.read_text().split()) if log.exists() else set()

    def _is_up(self):
        assert self.process.poll() is None, self.output
        try:
            return httpx.get(f"{self.url}/healthz", timeout=PATIENCE_SECONDS).is_success
        except httpx.TransportError:
            return False


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Api:
    """A script's view of the site, by token."""

    def __init__(self, server, username, password=PASSWORD):
        self.http = httpx.Client(base_url=server.url, timeout=60, headers={"Connection": "close"})
        made = self.http.post("/api/tokens/", json={"name": "test"}, auth=(username, password))
        self.http.headers["Authorization"] = f"Bearer {made.json()['token']}"

    def __call__(self, method, path, json=None, **request):
        response = self.http.request(method, f"/api/{path}", json=json, **request)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def list(self, path, **filters):
        return self("GET", path, params=filters)["results"]

    def begin_upload(self, lesson, size, name="simulated.mp4"):
        metadata = (
            f"filename {base64.b64encode(name.encode()).decode()},kind {base64.b64encode(b'video').decode()}"
        )
        headers = {"Upload-Length": str(size), "Upload-Metadata": metadata}
        return self.http.post(f"/api/lessons/{lesson}/uploads/", headers=headers).headers["Location"]

    def send_chunk(self, upload, offset, content):
        headers = {"Upload-Offset": str(offset), "Content-Type": "application/offset+octet-stream"}
        return self.http.patch(upload, content=content, headers=headers)

    def settled_jobs(self, **filters):
        def settled():
            jobs = self.list("jobs/", **filters)
            return all(job["state"] not in ("queued", "running") for job in jobs) and jobs

        return wait_for(settled, "the jobs to end")


def submit_form(http, path, fields):
    page = http.get(path, follow_redirects=True)
    response = http.post(page.url, data={**fields, "csrfmiddlewaretoken": http.cookies["csrftoken"]})
    assert response.is_redirect, response.text


def lone_teacher(server):
    """The first account, which is an admin and a teacher."""
    account = {
        "name": "Lee Alone",
        "username": "lee",
        "password1": PASSWORD,
        "password2": PASSWORD,
        "is_teacher": "on",
        "video_days": 90,
        "embedding_days": 30,
    }
    with httpx.Client(base_url=server.url, timeout=60) as http:
        submit_form(http, "/first-admin/", account)
    return Api(server, "lee")


@contextmanager
def signed_in(server):
    """As the lone teacher, with a browser's cookies."""
    with httpx.Client(base_url=server.url, timeout=60) as http:
        submit_form(http, "/sign-in/", {"username": "lee", "password": PASSWORD})
        yield http


def session_cookie(server):
    with signed_in(server) as http:
        return f"sessionid={http.cookies['sessionid']}"


def listen(server, lesson, cookie, origin=None):
    """To a lesson's progress, as its page does."""
    address = f"{server.url.replace('http', 'ws')}/ws/lessons/{lesson}/"
    return connect(address, origin=origin or server.url, additional_headers={"Cookie": cookie}, proxy=None)


def make_lesson(api, *, room, seats=(), students=()):
    """A consenting class whose students' names are their codes, and a lesson of it."""
    room_id = api("POST", "rooms/", {"name": "Room", **room})["id"]
    api(
        "POST", f"rooms/{room_id}/seats/", [{"label": seat.label, "x": seat.x, "y": seat.y} for seat in seats]
    )
    class_id = api("POST", "classes/", {"name": "Class", "room": room_id})["id"]
    teacher = api("GET", "users/me/")["person"]
    api("POST", "enrolments/", {"school_class": class_id, "person": teacher, "role": "teacher"})
    for enrolment in api(
        "POST", f"classes/{class_id}/students/", [{"name": name, "code": name} for name in students]
    ):
        for scope in ("recording", "identification"):
            api("POST", "consents/", {"person": enrolment["person"], "scope": scope})
    return api("POST", "lessons/", {"school_class": class_id, "title": "Lesson"})["id"]
