"""Makes the guides' pictures from a fresh demo: `make screenshots`."""

import re
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from deskround import simulation

FOLDER = Path(__file__).with_name("pictures")
WIDTH = 1200
# By role: each picture's name, its page and its height.
PICTURES = {
    "teacher": [
        ("reflection", "/lessons/3/reflection/", 1440),
        ("replay", "/lessons/3/replay/?t=1100&view=paths", 1060),
        ("participation", "/lessons/3/participation/", 1150),
        ("term", "/classes/1/term/", 1080),
    ],
    "researcher": [("lesson", "/lessons/3/", 900), ("observe", "/lessons/12/observe/", 800)],
    "admin": [("room", "/rooms/1/", 900), ("consent", "/classes/1/consent/", 650)],
}


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as data, sync_playwright() as playwright:
        command = [sys.executable, "-u", "-m", "deskround", "demo", "--port", str(port), "--data", data]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
            try:
                passwords: dict[str, str] = {}
                pages: dict[str, Page] = {}
                for line in demo.stdout or []:
                    passwords.update(re.findall(r"(\w+) +password: (\w+)", line))
                    if len(passwords) == len(PICTURES):
                        break
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                for role, password in passwords.items():
                    _take(
                        pages.setdefault(role, browser.new_page(base_url=f"http://127.0.0.1:{port}")),
                        role,
                        password,
                    )
                _take_names(pages["teacher"], Path(data, "simulated.mp4"))
            finally:
                demo.terminate()


def _take(page: Page, role: str, password: str) -> None:
    page.goto("/sign-in/")
    page.fill("[name=username]", role)
    page.fill("[name=password]", password)
    page.get_by_role("button", name="Sign in").click()
    while any(
        job["state"] in ("queued", "running") for job in page.request.get("/api/jobs/").json()["results"]
    ):
        page.wait_for_timeout(1000)
    for name, path, height in PICTURES[role]:
        page.goto(path)
        _save(page, name, height)


def _take_names(page: Page, video: Path) -> None:
    """Last, since it adds a lesson."""
    lesson = simulation.simulate_lesson(simulation.rows_room(4, 6), seconds=60, seed=1)
    simulation.render_video(lesson, video, fps=2, mount=simulation.Mount("front", 0.3, 2.8, 90))
    page.goto("/")
    page.get_by_label("Class", exact=True).select_option(label="7A Maths")
    page.get_by_label("Drop the video here").set_input_files(video)
    page.locator("#frame").wait_for(timeout=600_000)
    _save(page, "names", 1080)


def _save(page: Page, name: str, height: int) -> None:
    page.set_viewport_size({"width": WIDTH, "height": height})
    page.wait_for_timeout(2000)
    page.screenshot(path=FOLDER / f"{name}.png")
    with Image.open(FOLDER / f"{name}.png") as picture:
        small = picture.quantize(256, kmeans=1)
    small.save(FOLDER / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
