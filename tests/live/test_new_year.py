"""The turn of a school year in a browser, with Back, a second tab and a sign-in that expires."""

import datetime

import pytest
from playwright.sync_api import expect

from tests.live import pages
from tests.live.pages import fill, follow, press
from tests.live.server import lone_teacher

pytestmark = pytest.mark.live

NAMES = ["Çağla Demir", "José García", "Łukasz Nowak"]


def preview_roster(page, content):
    page.get_by_label("File", exact=True).set_input_files(
        {"name": "9A.csv", "mimeType": "", "buffer": content}
    )
    press(page, "Show what will change")


def test_a_class_goes_on_and_its_children_stay_the_same(server, new_page):
    api, page = lone_teacher(server), new_page()
    room = api("POST", "rooms/", {"name": "Room 1", "width": 8, "depth": 7})["id"]
    api("POST", f"rooms/{room}/seats/", [{"label": f"A{at}", "x": 2 * at, "y": 2} for at in (1, 2, 3)])
    old = api("POST", "classes/", {"name": "7A", "room": room})["id"]
    api(
        "POST",
        f"classes/{old}/students/",
        [{"name": name, "code": f"A{at}"} for at, name in enumerate(NAMES, 1)],
    )
    api(
        "POST",
        "enrolments/",
        {"school_class": old, "person": api("GET", "users/me/")["person"], "role": "teacher"},
    )

    pages.sign_in(page, server, then=f"/classes/{old}/")
    follow(page, "Carry into a new year")
    fill(page, {"Name in the new year": "8A", "First day": datetime.date.today() - datetime.timedelta(1)})
    pages.check(page)
    press(page, "Make the new class")
    expect(page.get_by_label("Seat of José García")).to_have_value("A2")
    pages.check(page)
    page.go_back()
    fill(page, {"Name in the new year": "8A", "First day": datetime.date.today() - datetime.timedelta(1)})
    press(page, "Make the new class")
    assert [each["name"] for each in api.list("classes/")] == ["7A", "8A"]

    follow(page, "Lessons")
    expect(page.get_by_role("link", name="7A (until")).to_be_visible()
    pages.check(page)
    follow(page, "Usual seats")
    pages.check(page)
    second_tab = page.context.new_page()
    second_tab.goto(page.url)
    fill(page, {"Seat of Çağla Demir": "a2", "Seat of José García": "A1"})
    press(page, "Save")
    second_tab.locator("tbody input").last.fill("")
    press(second_tab, "Save")
    page.goto(page.url.removesuffix("seats/"))
    for name, seat in zip(NAMES, ["A2", "A1", ""], strict=True):
        expect(page.get_by_label(f"Seat of {name}")).to_have_value(seat)

    roster = b"name,class\nCagla Demir,9A\nJose Garcia,9A\nLukasz Nowak,9A\n"
    page.goto(f"{server.url}/imports/roster/")
    page.context.clear_cookies(name="sessionid")
    preview_roster(page, roster)
    expect(page.get_by_role("button", name="Sign in", exact=True)).to_be_visible()
    pages.sign_in(page, server, then=page.url.removeprefix(server.url))
    preview_roster(page, roster)
    page.get_by_label("Jose Garcia").select_option(label="Someone new")
    pages.check(page)
    press(page, "The same child, wherever only one fits")
    expect(page.get_by_text("Already on the roll")).to_be_visible()
    pages.check(page)
    press(page, "Make these changes")

    follow(page, "All students")
    expect(page.get_by_text("Shares a name")).to_have_count(2)
    pages.check(page)
    pages.click(page.get_by_role("listitem").filter(has_text="José García").get_by_role("link", name="Merge"))
    follow(page, "Preview")
    pages.check(page)
    press(page, "Merge them")
    assert [each["name"] for each in api.list("people/")] == [
        "Çağla Demir",
        "José García",
        "Lee Alone",
        "Łukasz Nowak",
    ]
    page.goto(f"{server.url}/classes/{old}/delete/")
    expect(page.get_by_text("On the roll, with their consent and data")).to_be_visible()
    pages.check(page)
