"""The consent grid in Chromium, with a second tab and Back."""

import pytest
from playwright.sync_api import expect

from tests.live import pages
from tests.live.pages import follow, press
from tests.live.server import lone_teacher

pytestmark = [pytest.mark.live, pytest.mark.privacy]


def test_a_no_outlasts_tick_all_in_its_own_tab_in_another_and_after_back(server, new_page):
    api, page = lone_teacher(server), new_page()
    school_class = api("POST", "classes/", {"name": "7A"})["id"]
    names = ["Ada Okafor", "Ben Muñoz", "Cleo Park"]
    api("POST", f"classes/{school_class}/students/", [{"name": name} for name in names])
    pages.sign_in(page, server, then=f"/classes/{school_class}/consent/")
    other_tab = page.context.new_page()
    other_tab.goto(page.url)

    page.get_by_label("Research: Ben Muñoz").select_option("No")
    press(page, "Tick all for Research")
    page.get_by_label("Valid until").fill("2098-07-31")
    press(page, "Save consent")
    press(other_tab, "Tick all for Research")
    press(other_tab, "Save consent")
    expect(other_tab.get_by_text("that stands: Ben Muñoz")).to_be_visible()

    page.go_back()
    expect(page.get_by_role("row").filter(has_text="Ben Muñoz")).to_contain_text("Refused")
    pages.check(page)
    follow(page, "Renew")
    page.get_by_label("Cleo Park").uncheck()
    page.get_by_label("Valid until").fill("2099-07-31")
    pages.check(page)
    press(page, "Renew")
    for name, text in zip(names, ["31 Jul 2099", "Refused", "31 Jul 2098"], strict=True):
        expect(page.get_by_role("row").filter(has_text=name)).to_contain_text(text)
