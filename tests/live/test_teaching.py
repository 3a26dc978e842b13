"""Notes, keys, printing and taps, as a teacher meets them in the browser."""

import pytest
from playwright.sync_api import expect

from deskround import simulation
from tests.live import pages
from tests.live.pages import click, follow, press
from tests.live.replaying import seconds
from tests.live.server import lone_teacher, make_lesson

pytestmark = pytest.mark.live

ROOM = simulation.rows_room(4, 6)


def test_a_teachers_lesson_from_a_trial_tap_to_the_printout(server, new_page):
    api, page = lone_teacher(server), new_page()
    size, labels = {"width": ROOM.width, "depth": ROOM.depth}, [seat.label for seat in ROOM.seats]
    lesson = make_lesson(api, room=size, seats=ROOM.seats, students=labels)
    api("POST", "classes/1/students/", [{"name": "Will Long", "code": "99"}])
    page.on("dialog", lambda dialog: dialog.accept())
    pages.sign_in(page, server, then=f"/lessons/{lesson}/observe/")
    try_the_tablet(page, api)
    log = simulation.position_log(simulation.simulate_lesson(ROOM, seconds=600, seed=2), seed=2)
    api(
        "POST",
        "sources/",
        data={"lesson": lesson, "kind": "positions", "unit": "m"},
        files={"file": ("a.csv", log)},
    )
    api.settled_jobs()
    page.goto(f"{server.url}/lessons/{lesson}/replay/")
    use_the_keys_after_a_click(page)
    write_notes(page)
    for number in range(12):
        api("POST", "notes/", {"lesson": lesson, "time": number, "text": "A long note. " * 38})
    follow(page, "Reflection")
    take_back_the_last_visit(page)
    page.emulate_media(media="print")
    expect(page.locator(".notes li:visible")).to_have_count(14)
    assert page.locator(".notes li").evaluate_all(
        "all => all.every(li => li.scrollHeight <= li.clientHeight)"
    )


def try_the_tablet(page, api):
    seat, entries = page.locator("[data-name=S01]"), page.locator("#entries li")
    seat.click()
    expect(entries).to_have_count(2)
    entries.filter(has_text="S01").get_by_role("button").click()
    expect(entries).to_have_count(0)
    expect(page.get_by_role("status")).to_have_text("Everything is saved.")

    student = int(seat.get_attribute("data-student"))
    placement = next(each for each in api.list("placements/") if each["student"] == student)
    api("PATCH", f"placements/{placement['id']}/", {"is_absent": True})
    seat.click()
    expect(page.get_by_role("status")).to_have_text("Saved, but not counted: 1")
    expect(entries.filter(has_text="S01")).to_contain_text("Not counted. A student in it is marked absent.")
    api("DELETE", f"sources/{api.list('sources/')[0]['id']}/")


def use_the_keys_after_a_click(page):
    for name in ("Heat map", "Next visit", "Plan"):
        page.locator("#replay").get_by_text(name, exact=True).click()
        before = seconds(page)
        page.keyboard.press("ArrowRight")
        assert seconds(page) == pytest.approx(before + 5), name
        for label in ("Pause", "Play"):
            page.keyboard.press("Space")
            expect(page.locator("#play")).to_have_text(label)
    page.locator("#choose").focus()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("radio", name="Paths over time")).to_be_checked()


def write_notes(page):
    field, outcome = page.locator("#note-text"), page.locator("#outcome")
    field.fill("I will not stay so long")
    press(page, "Save the note")
    expect(page.locator("#events")).to_contain_text("I will not stay so long")
    expect(field).to_be_empty()
    field.fill("Ask Will first")
    press(page, "Save the note")
    expect(outcome).to_contain_text("“Will” seems to name someone who has not consented")
    expect(field).to_have_value("Ask Will first")
    press(page, "Save it as typed")
    expect(page.locator("#events")).to_contain_text("Ask Will first")
    expect(field).to_be_empty()


def take_back_the_last_visit(page):
    page.set_viewport_size({"width": 390, "height": 600})
    page.get_by_text("Every visit, to watch it").click()
    click(page.get_by_role("button", name="This visit is wrong").last)
    expect(page.locator("[data-chart=seating] .main-svg").first).to_be_attached()
    expect(page.get_by_role("button", name="Count it again")).to_be_in_viewport()
    press(page, "Count it again")
    expect(page.get_by_role("button", name="Count it again")).to_have_count(0)
