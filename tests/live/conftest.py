import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from deskround import simulation
from tests.live.server import Server
from tests.stack.servers import new_site, throwaway

QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="session")
def models():
    """Downloads the models, so that the servers need no connection at all."""
    subprocess.run(
        [sys.executable, "-c", "from reid.scanning.scan import load_models; load_models()"], check=True
    )


@pytest.fixture
def start_server(tmp_path):
    servers = []

    def start(*arguments, **options):
        options["environment"] = {
            **(new_site(throwaway()) if throwaway() else {}),
            **options.get("environment", {}),
        }
        servers.append(Server(tmp_path, *arguments, **options))
        return servers[-1].start()

    yield start
    for server in servers:
        server.stop()


@pytest.fixture(scope="session")
def empty_site(tmp_path_factory):
    """Migrated once, which takes seconds. The tests of serving start from no folder at all."""
    folder = tmp_path_factory.mktemp("empty-site")
    environment = {
        **os.environ,
        "DESKROUND_DATA": str(folder),
        "DJANGO_SETTINGS_MODULE": "deskround.settings",
    }
    subprocess.run(
        [sys.executable, "-m", "django", "migrate", "--verbosity=0", "--skip-checks"],
        env=environment,
        check=True,
    )
    return folder / "deskround.sqlite3"


@pytest.fixture
def server(start_server, request, tmp_path):
    if not throwaway():
        (tmp_path / "data").mkdir(mode=0o700)
        Path(shutil.copy(request.getfixturevalue("empty_site"), tmp_path / "data")).chmod(0o600)
    server = start_server()
    yield server
    assert server.outside_connections == set()
    assert "Traceback" not in server.output


# Not for the whole session: Playwright's event loop would stop Django's ORM in other tests.
@pytest.fixture(scope="module")
def browser():
    program = (
        os.environ.get("DESKROUND_TEST_BROWSER") or shutil.which("chromium") or shutil.which("google-chrome")
    )
    with sync_playwright() as playwright:
        if not (program or Path(playwright.chromium.executable_path).exists() or os.environ.get("CI")):
            pytest.skip("no Chromium: install it, or name one in DESKROUND_TEST_BROWSER")
        expect.set_options(timeout=30_000)
        yield playwright.chromium.launch(executable_path=program, args=QUIET_BROWSER)


@pytest.fixture
def new_page(browser):
    """Each page is another user's browser. None may raise an error or ask anything of another host."""
    contexts, faults = [], []

    def watch_console(message):
        # A refusal by the server, or its absence during a restart, is logged as well as handled.
        if message.type == "error" and not any(
            text in message.text for text in ("Failed to load resource", "WebSocket")
        ):
            faults.append(message.text)

    def open_page():
        contexts.append(browser.new_context(viewport={"width": 1280, "height": 1000}))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", watch_console)
        page.on(
            "request",
            lambda request: (
                request.url.startswith(("http://127.", "data:", "blob:")) or faults.append(request.url)
            ),
        )
        page.on(
            "response",
            lambda response: (
                response.status < 400 or "/static/" not in response.url or faults.append(response.url)
            ),
        )
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@dataclass
class Film:
    path: Path
    truth: simulation.SimulatedLesson
    rendered: simulation.RenderedVideo


@pytest.fixture(scope="session")
def film(tmp_path_factory):
    """A simulated lesson of six pupils, long enough for a video job to reach a checkpoint."""
    truth = simulation.simulate_lesson(simulation.rows_room(2, 3), seconds=45, seed=1)
    path = tmp_path_factory.mktemp("film") / "simulated.mp4"
    return Film(path, truth, simulation.render_video(truth, path, size=(960, 540), fps=4))
