"""A teacher alone, from an empty site to two reflections, with the real models on simulated video."""

from dataclasses import replace
from urllib.parse import urlparse

import numpy as np
import pytest
from playwright.sync_api import expect

from deskround import simulation
from deskround.simulation import Mount, random_scenario
from tests.live import pages
from tests.live.pages import PATIENTLY
from tests.live.server import PASSWORD, ScanHold, lone_teacher, wait_for

pytestmark = [pytest.mark.live, pytest.mark.models, pytest.mark.slow]

SIZE = (1280, 720)
ROOM = simulation.rows_room(3, 4)
MONDAY = replace(random_scenario(0), room=ROOM, mount=Mount("front", 0.3, 2.7, 90), uniform=False)
NAMES = {seat.label: f"Pupil {seat.label}" for seat in ROOM.seats}


class Teacher:
    """Counts the pages that they see, and what they do besides one action for each child."""

    def __init__(self, page):
        self.page, self.addresses, self.actions = page, set(), 0
        page.on("load", lambda: self.addresses.add(urlparse(page.url).path))

    def fill(self, label, text):
        self.actions += 1
        self.page.get_by_label(label, exact=True).fill(text)

    def tick(self, label):
        self.actions += 1
        self.page.get_by_label(label, exact=True).check()

    def press(self, name):
        self.actions += 1
        pages.press(self.page, name)

    def drop(self, path):
        self.actions += 1
        self.page.get_by_label("Drop the video here").set_input_files(path)

    def confirm(self):
        self.press("Confirm, and open the reflection")
        expect(self.page.locator("[data-chart=seating] .main-svg").first).to_be_visible(**PATIENTLY)


def true_names(page, scenario):
    """By each box's number, the pupil whose seat the true camera shows nearest to it."""
    seats = np.array([(seat.x, seat.y, 0.95 * scenario.cast.growth) for seat in scenario.room.seats])
    pixels = scenario.mount.camera(scenario.room, SIZE).project(seats)[:, :2]
    boxes = page.evaluate("JSON.parse(document.getElementById('picture-data').textContent).seats")
    middles = {
        each["number"]: np.add(each["box"][:2], np.multiply(each["box"][2:], (0.5, 0.4))) for each in boxes
    }
    nearest = {number: np.linalg.norm(pixels - middle, axis=1).argmin() for number, middle in middles.items()}
    return {number: NAMES[scenario.room.seats[seat].label] for number, seat in nearest.items()}


def test_from_an_empty_site_and_a_phone_video_to_a_reflection_and_next_weeks(server, new_page, tmp_path):
    later = MONDAY.a_week_later()
    for name, scenario in (("first.mp4", MONDAY), ("second.mp4", later)):
        scenario.film(scenario.lesson(60), tmp_path / name, size=SIZE, fps=2)
    teacher = Teacher(page := new_page())

    page.goto(server.url)
    for label, text in {
        "Name": "Lee",
        "User name": "lee",
        "Password": PASSWORD,
        "Password confirmation": PASSWORD,
    }.items():
        teacher.fill(label, text)
    teacher.press("Make my account")
    pages.check(page)
    teacher.tick("I agree to be recorded and named")
    teacher.drop(tmp_path / "first.mp4")
    teacher.fill("Their names", "\n".join([*NAMES.values(), "Will Withheld"]))
    teacher.press("Tick all: filmed and named")
    page.get_by_label("Filmed and named: Will Withheld").uncheck()
    pages.check(page)
    teacher.press("Save, and go on")
    expect(page.get_by_text("Is this you?")).to_be_visible(**PATIENTLY)
    assert "Will" not in page.content()
    pages.check(page)
    names = true_names(page, MONDAY)
    assert len(set(names.values())) == len(names) >= len(NAMES) - 1
    for _, name in sorted(names.items()):
        page.locator("#unseated").get_by_role("button", name=name).click()
    teacher.confirm()

    expect(page.locator("#caveats")).to_contain_text("drawn from the people in the video")
    expect(page.locator("#missed .tag").first).to_be_visible()
    assert (len(teacher.addresses - {"/lessons/1/next/"}), teacher.actions) == (5, 11)
    page.get_by_text("Show it over a picture of the lesson").click()
    expect(page.locator("#over-frame .main-svg").first).to_be_visible()
    pages.check(page)

    teacher.actions = 1
    page.goto(server.url)
    teacher.drop(tmp_path / "second.mp4")
    expect(page.get_by_text("Is everyone in their usual seat?")).to_be_visible(**PATIENTLY)
    right, mended = true_names(page, later), 0
    for number, name in right.items():
        if (field := page.get_by_label(f"Child {number + 1}", exact=True)).input_value() != name:
            mended += 1
            field.fill(name)
            field.press("Enter")
    assert mended <= 2
    teacher.confirm()
    assert teacher.actions + mended <= 5


def test_children_are_named_while_a_long_video_is_scanned(server, new_page, tmp_path):
    MONDAY.film(MONDAY.lesson(150), tmp_path / "long.mp4", size=SIZE, fps=2)
    lone_teacher(server)
    teacher = Teacher(page := new_page())
    pages.sign_in(page, server)
    with ScanHold(server.environment):
        if (agreement := page.get_by_label("I agree to be recorded and named")).count():
            agreement.check()
        teacher.drop(tmp_path / "long.mp4")
        teacher.fill("Their names", "\n".join(NAMES.values()))
        teacher.press("Tick all: filmed and named")
        teacher.press("Save, and go on")
        expect(page.get_by_text("is being looked through meanwhile")).to_be_visible(**PATIENTLY)
        pages.check(page)
        for name, number in {name: number for number, name in true_names(page, MONDAY).items()}.items():
            page.get_by_label(f"Child {number + 1}", exact=True).fill(name)
        teacher.press("Save, and go on")
        expect(page.get_by_text("Looking through your video")).to_be_visible()
        wait_for(lambda: list(server.data.rglob("*.seats")), "the seat detector")
    expect(page.get_by_text("Is this you?")).to_be_visible(**PATIENTLY)
    right = true_names(page, MONDAY)
    shown = {number: page.get_by_label(f"Child {number + 1}", exact=True).input_value() for number in right}
    assert sum(shown[number] == name for number, name in right.items()) >= len(NAMES) - 2
    teacher.confirm()
    assert not list(server.data.rglob("*.seats"))
