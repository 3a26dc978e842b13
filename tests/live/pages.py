"""What a user does in the browser."""

import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.live.server import PASSWORD, PATIENCE_SECONDS

PATIENTLY = {"timeout": PATIENCE_SECONDS * 1000}
FADING_TEXT = """() => [...document.querySelectorAll("body *")].filter((element) => {
    const { transitionProperty: what, transitionDuration: time } = getComputedStyle(element);
    return parseFloat(time) && /(^| )(all|color|background-color|opacity)/.test(what);
}).map((element) => element.cloneNode().outerHTML)"""


def check(page):
    """No serious fault of access, and nothing that runs off a phone's or a tablet's screen."""
    page.wait_for_load_state()
    # Text has no contrast halfway through a fade, which axe would see only by luck.
    fading = page.evaluate(FADING_TEXT)
    assert fading == [], (page.url, fading[:3])
    found = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
    serious = [
        f"{each['id']}: {each['nodes'][0]['html']} {each['nodes'][0]['failureSummary']}"
        for each in found
        if each["impact"] in ("serious", "critical")
    ]
    assert serious == [], "\n".join([page.url, *serious])
    size = page.viewport_size
    for width in (390, 820):
        page.set_viewport_size({**size, "width": width})
        page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth", timeout=10_000)
    page.set_viewport_size(size)


def click(target, **options):
    """Playwright goes on once a new page starts to arrive, when its end and its scripts are not there yet."""
    target.click(**options)
    target.page.wait_for_load_state()


def press(page, name):
    click(page.get_by_role("button", name=name, exact=True))


def follow(page, name):
    click(page.get_by_role("link", name=name, exact=True))


def go_back(page):
    click(page.locator(".back"))


def fill(page, fields):
    for label, value in fields.items():
        page.get_by_label(label, exact=True).fill(str(value))


def sign_in(page, server, username="lee", password=PASSWORD, then="/"):
    page.goto(server.url + then)
    page.locator("[name=username]").fill(username)
    page.locator("[name=password]").fill(password)
    press(page, "Sign in")


def upload(page, label, name, content, unit=None):
    form = page.locator("form[data-upload]").filter(has=page.get_by_label(label, exact=True))
    form.get_by_label(label, exact=True).set_input_files({"name": name, "mimeType": "", "buffer": content})
    if unit:
        form.get_by_label("Unit of x and y").select_option(label=unit)
    form.get_by_role("button", name="Upload").click()
    expect(form.get_by_role("button", name="Upload")).to_be_enabled()


def click_on(page, surface, across, down):
    """Click at a share of a plan's or a frame's width and height."""
    ground = page.locator(f"#{surface} .ground")
    ground.scroll_into_view_if_needed()
    box = ground.bounding_box()
    page.mouse.click(box["x"] + across * box["width"], box["y"] + down * box["height"])


def mark_floor_points(page, points, frame_size, room_size):
    follow(page, "Mark floor points")
    press(page, "Save the floor points")
    expect(page.get_by_role("status")).to_contain_text("No floor points are marked")
    for image_x, image_y, x, y in points:
        click_on(page, "picture", image_x / frame_size[0], image_y / frame_size[1])
        click_on(page, "plan", x / room_size[0], y / room_size[1])
    press(page, "Save the floor points")
    expect(page.get_by_role("status")).to_contain_text(re.compile(r"They agree to about 0\.[01]"))
    follow(page, "Back to the lesson")


def wait_for_cards(page):
    expect(page.locator("#state")).to_have_text("Up to date")


def open_review(page):
    click(page.get_by_role("link", name=re.compile(r"Name \d+ (person|people)")), **PATIENTLY)
    wait_for_cards(page)


def accept_suggested_names(page):
    open_review(page)
    expect(page.get_by_text("Suggested: on their feet the most")).to_be_visible()
    press(page, "Confirm all the names shown")
    expect(page.locator("#summary")).to_contain_text("To check: 0")


def pick(page, name):
    expect(page.get_by_label("Type to find")).to_be_focused()
    page.keyboard.type(name)
    page.keyboard.press("Enter")


def name_by_clicking(page, boxes, frame_size):
    open_review(page)
    for count, box in enumerate(boxes, 1):
        time, left, top, width, height = (
            float(box[key]) for key in ("time", "left", "top", "width", "height")
        )
        page.get_by_label("Moment in the video").fill(f"{time:g}")
        expect(page.locator("#viewer")).to_have_attribute("data-time", f"{time:g}")
        click_on(page, "frame", (left + width / 2) / frame_size[0], (top + height / 2) / frame_size[1])
        pick(page, box["person"])
        expect(page.locator("#summary")).to_contain_text(f"Names confirmed: {count}.")
    go_back(page)


def open_reflection(page):
    click(page.get_by_role("link", name="Open the reflection"), **PATIENTLY)
    expect(page.locator("[data-chart=plan] .main-svg").first).to_be_visible()


def drawn_paths(page):
    """Each path on the plan, by the name that it carries."""
    traces = page.locator("[data-chart=plan]").evaluate("chart => chart.data")
    return {
        trace["hovertext"]: [(x, y) for x, y in zip(trace["x"], trace["y"], strict=True) if x is not None]
        for trace in traces
        if trace["mode"] == "lines"
    }
