"""The compose file, and a lesson on the very commands of its services."""

import os
import subprocess

import pytest

from tests.live.server import ScanHold, deskround, free_port, signed_in
from tests.stack.deployment import compose
from tests.stack.lesson import Lesson


@pytest.mark.parametrize("missing", ["POSTGRES_PASSWORD", "REDIS_PASSWORD"])
def test_there_is_no_default_secret(missing):
    refusal = compose("config", **{"POSTGRES_PASSWORD": "a", "REDIS_PASSWORD": "b", missing: ""})
    assert refusal.returncode
    assert missing in refusal.stderr


def test_every_service_is_checked_and_unprivileged_and_only_the_web_is_published(stack):
    published = {name: each["ports"] for name, each in stack.services.items() if "ports" in each}
    assert [(name, port["host_ip"]) for name, [port] in published.items()] == [("web", "127.0.0.1")]
    for service in stack.services.values():
        assert service["healthcheck"]["test"]
        assert service["user"].partition(":")[0] not in ("root", "0", "")
    assert {name for name, each in stack.services.items() if "profiles" in each} == {
        "video-gpu",
        "research-gpu",
    }


def test_two_workers_that_share_no_folder_give_the_results_of_one(deployment, film, undisturbed):
    deployment.up("scheduler", "quick", "video", "video.2", "research")
    with ScanHold(deployment.environment) as hold:
        lesson = Lesson(deployment.api, film).add_log().upload()
        hold.wait(workers=2)
    assert lesson.see_through() == undisturbed

    http, video = deployment.api.http, f"/api/videos/{lesson.video}"
    part = http.get(f"{video}/playback/", headers={"Range": "bytes=4-7"})
    assert (part.status_code, part.content, part.headers["Content-Range"][:10]) == (
        206,
        b"ftyp",
        "bytes 4-7/",
    )
    assert "Signature" not in str(part.headers)
    assert http.get(f"{video}/playback/", headers={"Range": "bytes=999999999-"}).status_code == 416
    assert http.get(f"{video}/frame/?time=40").content.startswith(b"\xff\xd8")
    assert not list(deployment.folder.glob("*/data/files/*"))

    with signed_in(deployment) as browser:
        assert browser.get("/server/").text.count(">Ready<") == 5
    doctor = deskround("doctor", folder=deployment.folder / "video", environment=deployment.environment)
    assert doctor.returncode == 0, doctor.stdout + doctor.stderr
    assert "none is orphaned" in doctor.stdout


def test_the_web_servers_health_check_goes_past_a_schools_proxy(deployment, monkeypatch):
    web, dead_proxy = deployment.services["web"], f"http://127.0.0.1:{free_port()}"
    proxies = {"HTTP_PROXY": dead_proxy, "http_proxy": dead_proxy, "NO_PROXY": "", "no_proxy": ""}
    monkeypatch.setattr(web, "environment", web.environment | proxies)
    assert web.is_healthy()


def test_the_gpu_profiles_commands_start(deployment):
    deployment.up("video-gpu", "research-gpu")
    pids = {str(deployment.services[name].process.pid) for name in ("video-gpu", "research-gpu")}
    workers = deployment.sql("SELECT name, queue FROM classroom_worker")
    assert {queue for name, queue in workers if name.partition(":")[2] in pids} == {"video", "research"}


def test_the_health_checks_of_the_database_and_the_broker_pass(stack):
    ready = [*stack.services["postgres"]["healthcheck"]["test"][1:], "--port", str(stack.postgres.port)]
    assert subprocess.run(ready).returncode == 0
    ping = stack.services["redis"]["healthcheck"]["test"][1].replace(
        "redis-cli", f"redis-cli -p {stack.redis.port}"
    )
    assert (
        subprocess.run(["sh", "-c", ping], env=os.environ | stack.services["redis"]["environment"]).returncode
        == 0
    )
