"""How the program starts, stops, and meets the network."""

import io
import os
import re
import signal
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect
from tusclient.client import TusClient
from websockets.exceptions import InvalidStatus

from tests.live import pages, reflecting
from tests.live.server import CHECKOUT, Api, listen, lone_teacher, make_lesson, session_cookie, wait_for
from tests.stack.servers import stored_files

pytestmark = pytest.mark.live


@pytest.fixture
def wheel(tmp_path):
    """The built package, unpacked, so that a file left out of it is missed."""
    listed = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    if not (CHECKOUT / ".git").exists():
        pytest.skip("not a git checkout")
    for name in subprocess.check_output(listed, cwd=CHECKOUT, text=True).splitlines():
        if (CHECKOUT / name).exists():
            (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "source" / name).write_bytes((CHECKOUT / name).read_bytes())
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, tmp_path / "source"]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as archive:
        archive.extractall(tmp_path / "installed")
    return tmp_path / "installed"


@pytest.mark.slow
def test_the_demo_runs_from_a_wheel_and_a_failed_download_fails_only_the_video(
    start_server, wheel, tmp_path, browser, new_page
):
    no_models = {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": str(tmp_path / "hub")}
    demo = start_server("demo", environment=no_models, installed_in=wheel)
    passwords = dict(re.findall(r"(\w+) +password: (\w+)", demo.output))
    assert set(passwords) == {"teacher", "researcher", "admin"}
    api = Api(demo, "teacher", passwords["teacher"])
    [failed] = [job for job in api.settled_jobs() if job["state"] != "done"]
    assert failed["work"] == "find_people"
    assert "could not be downloaded" in failed["error"]
    assert len(demo.outside_connections) <= 1

    lessons = api.list("lessons/")
    assert len(lessons) == 12
    # Its worker is started for it, and finds that the video has no labels.
    study = Api(demo, "researcher", passwords["researcher"])
    body = {"study": 1, "kind": "evaluate", "name": "Methods", "sources": [failed["source"]]}
    experiment = f"experiments/{study('POST', 'experiments/', body)['id']}/"

    page = new_page()
    pages.sign_in(page, demo, "teacher", passwords["teacher"])
    expect(page.get_by_text("Simulated school")).to_be_visible()
    reflecting.read_a_reflection(page)
    reflecting.open_the_download(page, browser.new_page(offline=True))
    reflecting.check_a_level(page)
    reflecting.look_over_the_term(page)
    assert "with labels" in wait_for(lambda: study("GET", experiment)["error"], "the experiment")
    assert demo.stop(signal.SIGINT) == 0


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_no_process_outlives_the_server_and_the_data_is_private(start_server, how, status):
    server = start_server(environment={"DESKROUND_WEB_PROCESSES": ""})
    assert {"quick", "video", "--multiprocessing-fork"} <= set(server.workers())
    assert "research" not in server.workers()
    # On Windows, a worker that waited on a pipe there would hang as it imports NumPy.
    assert Path(f"/proc/{server.workers()['video'].pid}/fd/0").samefile(os.devnull)
    assert server.stop(how) == status
    assert not [path for path in [server.data, *server.data.rglob("*")] if path.stat().st_mode & 0o077]


@pytest.mark.privacy
def test_on_another_address_the_first_admin_needs_the_printed_link(start_server):
    server = start_server(host="127.0.0.2", options=["--host", "127.0.0.2"])
    assert httpx.get(f"{server.url}/first-admin/").status_code == 403
    assert httpx.get(re.search(r"first admin at (\S+)", server.output)[1]).status_code == 200
    assert httpx.get(f"{server.url}/sign-in/", headers={"Host": "other.example"}).status_code == 400


def test_every_address_of_ipv6_includes_those_of_ipv4(start_server):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6")
    server = start_server(options=["--host", "::"])
    for host in ("127.0.0.1", "[::1]"):
        assert httpx.get(f"http://{host}:{server.port}/healthz", trust_env=False, timeout=60).is_success


@pytest.mark.privacy
def test_progress_is_only_for_a_signed_in_user_of_the_lesson_on_this_site(server):
    lesson = make_lesson(lone_teacher(server), room={"width": 8, "depth": 7})
    right = {"lesson": lesson, "cookie": session_cookie(server)}
    with listen(server, **right) as progress:
        assert progress.recv() == '{"jobs": []}'
    for wrong in [{"cookie": ""}, {"lesson": lesson + 1}, {"origin": "http://127.0.0.1:1"}]:
        with pytest.raises(InvalidStatus, match="403"):
            listen(server, **right | wrong)


def test_a_tus_client_uploads_in_two_sittings_and_another_version_is_refused(server):
    api, log = lone_teacher(server), b"time,x,y\n" + b"".join(b"%d,2,3\n" % second for second in range(99))
    lesson = make_lesson(api, room={"width": 8, "depth": 7})
    endpoint = f"{server.url}/api/lessons/{lesson}/uploads/"
    client = TusClient(endpoint, headers={"Authorization": api.http.headers["Authorization"]})
    metadata = {"filename": "Æøå.csv", "kind": "positions", "unit": "m"}
    first = client.uploader(file_stream=io.BytesIO(log), chunk_size=100, metadata=metadata)
    first.upload(stop_at=300)

    assert api.http.delete(first.url, headers={"Tus-Resumable": "0.2.2"}).status_code == 412
    # As Java's client sends a chunk: by POST, and with no length.
    override = {"X-HTTP-Method-Override": "PATCH", "Content-Type": "application/offset+octet-stream"}
    sent = api.http.post(
        first.url, content=iter([log[300:350]]), headers={**override, "Upload-Offset": "300"}
    )
    assert (sent.status_code, sent.headers.get("Upload-Offset")) == (204, "350")

    second = client.uploader(file_stream=io.BytesIO(log), chunk_size=100, url=first.url)
    assert second.offset == 350
    second.upload()
    assert {job["state"] for job in api.settled_jobs()} == {"done"}
    assert [source["name"] for source in api.list("sources/")] == ["Æøå.csv"]
    assert log in stored_files(server.environment, server.data).values()


def test_a_request_past_the_limit_is_refused_before_it_is_read(server):
    megabytes = (bytes(2**20) for _ in range(65))
    assert httpx.post(f"{server.url}/api/sources/", content=megabytes, timeout=60).status_code == 413
