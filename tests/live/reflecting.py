"""A teacher's week in the browser, on the demo's data."""

import re

from playwright.sync_api import expect

from tests.live.pages import check, click, follow, press
from tests.live.replaying import use_replay_of_logs


def read_a_reflection(page):
    check(page)
    click(page.locator("#ready li", has_text="Review").get_by_role("link", name="Guess first"))
    page.get_by_label("Finn T.").focus()
    page.keyboard.press("Space")
    page.keyboard.press("Enter")
    expect(page.locator("#guess")).to_contain_text("You guessed: Finn T.")
    page.wait_for_load_state()
    expect(page.locator("#findings li")).to_have_count(5)
    expect(page.locator("#last-time")).to_contain_text("What you meant to do")
    expect(page.locator("[data-chart] .main-svg:first-child")).to_have_count(6)
    for link in page.locator("#findings a").all():
        expect(page.locator(link.get_attribute("href"))).to_be_visible()
    check(page)

    page.get_by_text("Every visit, to watch it").click()
    click(page.get_by_role("button", name="This visit is wrong").first)
    expect(page.locator("#caveats")).to_contain_text("1 visit was marked as wrong")
    press(page, "Count it again")
    follow(page, "Set an intention")
    page.get_by_label("Share my time more evenly").check()
    press(page, "Save")
    expect(page.locator("#next-time")).to_contain_text("Share my time more evenly")
    expect(page.locator("[data-chart] .main-svg:first-child")).to_have_count(6)
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 2


def open_the_download(page, offline_page):
    with page.expect_download() as download:
        follow(page, "Without names")
    asked, errors = [], []
    offline_page.on("request", lambda request: asked.append(request.url))
    offline_page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    offline_page.set_content(download.value.path().read_text())
    expect(offline_page.locator("[data-chart] .main-svg:first-child")).to_have_count(6)
    expect(offline_page.locator("[data-chart=seating]")).to_contain_text("#01")
    assert errors == [each for each in asked if not each.startswith(("data:", "blob:"))] == []


def check_a_level(page):
    follow(page, "Taking part")
    expect(page.locator("#weights")).to_contain_text("Head down for a while")
    check(page)
    follow(page, "Ben K.")
    page.get_by_label("Your level for Ben K.").select_option("1")
    press(page, "Save my levels")
    expect(page.locator("#levels")).to_contain_text("(computed: ")
    page.locator("#postures summary").first.click()
    click(page.locator("#postures details a").first)
    expect(page).to_have_url(re.compile(r"/replay/\?.*people=\d+"))
    page.goto(page.url.partition("?")[0])
    check(page)
    use_replay_of_logs(page)


def look_over_the_term(page):
    follow(page, "The term")
    expect(page.locator("[data-chart] .main-svg:first-child")).to_have_count(3)
    check(page)
    follow(page, "Two lessons side by side")
    expect(page.locator("[data-chart] .main-svg:first-child")).to_have_count(2)
    follow(page, "Ben K.")
    expect(page.locator("#lessons .level").first).to_have_text("1")
    check(page)
