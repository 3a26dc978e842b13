"""Back, a second tab, a double click and an expired sign-in, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.live import pages
from tests.live.pages import fill, press
from tests.live.server import lone_teacher, make_lesson

pytestmark = pytest.mark.live


def test_an_old_page_undoes_nothing_and_a_second_click_doubles_nothing(server, new_page):
    api, page = lone_teacher(server), new_page()
    lesson = make_lesson(api, room={"width": 8, "depth": 7})
    pages.sign_in(page, server, then=f"/lessons/{lesson}/edit/")
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    fill(page, {"Title": "Ratio"})
    press(page, "Save")
    fill(other_tab, {"Length in minutes": 45})
    press(other_tab, "Save")
    page.go_back()
    fill(page, {"Start time": "09:00", "Length in minutes": 45})
    press(page, "Save")
    saved = api("GET", f"lessons/{lesson}/")
    assert (saved["title"], saved["minutes"], saved["start_time"]) == ("Ratio", 45, "09:00:00")

    page.goto(f"{server.url}/classes/1/")
    fill(page, {"Students to add": "Eli Novak"})
    page.get_by_role("button", name="Add the students").dblclick()
    expect(page.get_by_label("Seat of Eli Novak")).to_have_count(1)
    assert [each["name"] for each in api.list("people/")].count("Eli Novak") == 1

    for tab, across in ((page, 0.2), (other_tab, 0.8)):
        tab.goto(f"{server.url}/rooms/1/")
        pages.click_on(tab, "plan", across, 0.5)
    press(page, "Save the seats")
    expect(page.get_by_text("The seats are saved.")).to_be_visible()
    press(other_tab, "Save the seats")
    expect(other_tab.get_by_text("changed elsewhere since you opened it")).to_be_visible()
    assert [round(seat["x"]) for seat in api("GET", "rooms/1/")["seats"]] == [2]

    page.goto(f"{server.url}/imports/roster/")
    page.context.clear_cookies(name="sessionid")
    page.locator("[type=file]").set_input_files({"name": "a.csv", "mimeType": "", "buffer": b"name\nAda\n"})
    page.locator("#import button").first.click()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
