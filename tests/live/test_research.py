"""The room editor, the import page, the tablet and tuning, in the browser."""

import re

import pytest
from playwright.sync_api import expect

from deskround import simulation
from tests.live import pages
from tests.live.pages import PATIENTLY, fill, follow, go_back, press
from tests.live.server import lone_teacher, make_lesson

pytestmark = pytest.mark.live

ROOM = simulation.tables_room(2, 4)


@pytest.fixture
def api(server):
    return lone_teacher(server)


@pytest.fixture
def page(server, api, new_page):
    size, labels = {"width": ROOM.width, "depth": ROOM.depth}, [seat.label for seat in ROOM.seats]
    lesson, page = make_lesson(api, room=size, seats=ROOM.seats, students=labels), new_page()
    page.on("dialog", lambda dialog: dialog.accept())
    pages.sign_in(page, server, then=f"/lessons/{lesson}/")
    return page


def drag(page, start, end):
    """Between two shares of the plan's width and height."""
    box = page.locator("#plan .ground").bounding_box()
    for (across, down), then in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=3)
        then()


def add_plan(page, server, picture, width):
    page.goto(f"{server.url}/rooms/1/edit/")
    page.get_by_label("Plan", exact=True).set_input_files(
        {"name": "plan.png", "mimeType": "", "buffer": picture}
    )
    fill(page, {"Width in metres": width})
    press(page, "Save")


def test_seats_groups_zones_and_the_scale_are_set_by_dragging(server, api, page):
    add_plan(page, server, simulation.plan_image(ROOM), ROOM.width)
    seat = ROOM.seats[0]
    drag(page, (seat.x / ROOM.width, seat.y / ROOM.depth), (0.1, 0.5))
    page.get_by_role("radio", name="Groups").check()
    drag(page, (0.02, 0.02), (0.5, 0.98))
    press(page, "Save the seats")
    expect(page.get_by_role("status")).to_have_text("The seats are saved.")
    page.get_by_role("radio", name="Zones").check()
    drag(page, (0.1, 0.1), (0.5, 0.2))
    page.keyboard.type("Board")
    drag(page, (0.3, 0.15), (0.4, 0.15))
    drag(page, (0.6, 0.2), (0.9, 0.3))
    press(page, "Save the zones")
    expect(page.get_by_role("status")).to_have_text("The zones are saved.")
    page.get_by_role("radio", name="Scale").check()
    drag(page, (0.25, 0.9), (0.75, 0.9))
    fill(page, {"Its true length, in metres": 5})
    press(page, "Set the scale")
    expect(page.get_by_role("radio", name="Seats")).to_be_checked()

    room = api("GET", "rooms/1/")
    (zone,) = room["zones"]
    assert "".join(each["group"] or "-" for each in room["seats"]) == "AAAA----"
    measured = (room["width"], room["seats"][0]["x"], zone["x1"], zone["x2"], zone["y2"] / room["depth"])
    assert (zone["name"], measured) == ("Board", pytest.approx((10, 1, 2, 9, 0.3), abs=0.08))


def test_no_tap_is_lost_to_a_dead_network_a_lost_reply_or_a_closed_page(server, api, page):
    def tap(*labels):
        for label in labels:
            page.locator(f"[data-name={label}]").click()
        press(page, "The teacher has moved on")

    follow(page, "Observe live")
    press(page, "Start observing")
    tap("S01")
    expect(page.get_by_role("status")).to_have_text("Everything is saved.")
    page.route("**/taps/", lambda route: (route.fetch(), route.abort()))
    tap("S02", "S03")
    expect(page.get_by_role("status")).to_contain_text("Kept on this device")
    page.unroute_all(behavior="wait")
    page.context.set_offline(True)
    tap("S04")
    tap("S05")
    page.locator("#entries li", has_text="S04").get_by_role("button").click()
    press(page, "Finish")
    address, again = page.url, page.context.new_page()
    page.close()
    assert len(api.list("found-people/")) <= 3

    again.context.set_offline(False)
    again.goto(address)
    expect(again.locator("#entries li")).to_have_count(4)
    expect(again.get_by_role("status")).to_have_text("Everything is saved.")
    assert again.evaluate("localStorage.length") == 0
    reflection = api("GET", "lessons/1/reflection/")
    names = {each["id"]: each["name"] for each in reflection["students"]}
    logged = [[names[pk] for pk in row["students"]] for row in reflection["observations"]]
    assert logged == [[], ["S01"], ["S02", "S03"], ["S05"]]


def test_from_a_coded_log_on_another_clock_to_a_tuned_reflection(api, page):
    truth = simulation.simulate_lesson(ROOM, seconds=1800, seed=2)
    rows = [
        f"helps\t\t{each.start + 203:.2f}\t{each.start + 204:.2f}\t{';'.join(each.students)}"
        for each in truth.visits
    ]
    pages.upload(
        page, "Position log", "tags.csv", simulation.position_log(truth, seed=2, with_students=True), "Metres"
    )
    pages.upload(page, "Observation log", "elan.txt", "\n".join([*rows, "hand\t\t5.0\t6.0\tS01"]).encode())
    follow(page, "Answer the question")
    page.get_by_label("helps").check()
    press(page, "Read it again")
    visits = sum(len(each.students) for each in truth.visits)
    expect(page.locator("#read")).to_contain_text(f"Visits: {visits}. Other events: 1.")
    go_back(page)
    press(page, "Move its clock")
    expect(page.locator("#files")).to_contain_text("clock moved by -3:2")
    expect(page.locator(".job")).to_have_count(0)
    lesson = page.url

    follow(page, "Tune this room")
    press(page, "Tune")
    expect(page.locator("[data-chart] .main-svg").first).to_be_visible(**PATIENTLY)
    fill(page, {"Precision cut-off": 1})
    press(page, "Update")
    expect(page.get_by_text("No setting reaches a precision above 1.")).to_be_visible()
    pages.click(page.locator("#recommended button"))
    expect(page.locator("#recommended")).to_contain_text("In use")
    page.goto(lesson)
    follow(page, "See what redoing it would change")
    page.get_by_label("What counts as a visit").check()
    press(page, "Preview")
    pages.check(page)
    press(page, "Redo the lesson")
    api.settled_jobs()
    page.goto(lesson)
    pages.open_reflection(page)
    expect(page.locator("#caveats")).to_contain_text(f"Tuned to this room on {len(rows)} entries")
    follow(page, "Measures")
    expect(page.locator("[data-chart] .main-svg:first-child")).to_have_count(3)


def test_the_public_lessons_import(server, api, page, shared_data):
    for number, folder in enumerate(sorted((shared_data / "lessons").iterdir())):
        add_plan(page, server, (folder / "floorplan.png").read_bytes(), 10)
        lesson = api("POST", "lessons/", {"school_class": 1, "title": folder.name})["id"]
        page.goto(f"{server.url}/lessons/{lesson}/")
        logs = [path for path in folder.glob("*.csv") if path.name not in ("seats.csv", "conversation.csv")]
        for path in logs:
            is_path = b"x,y" in path.read_bytes()[:30]
            unit = "Pixels of the room's plan" if is_path and not number else None
            pages.upload(
                page, "Position log" if is_path else "Observation log", path.name, path.read_bytes(), unit
            )
        expect(page.locator(".file")).to_have_count(len(logs))
        assert {job["error"] for job in api.settled_jobs(lesson=lesson)} == {""}
        pages.open_reflection(page)
        assert len(pages.drawn_paths(page)["Lee Alone"]) > 20, folder.name
        # The next plan has another scale.
        api("DELETE", f"lessons/{lesson}/")


def test_the_public_pozyx_logs_import(api, page, shared_data):
    api("PATCH", "rooms/1/", {"width": 10, "depth": 10})
    for path in sorted((shared_data / "pozyx").iterdir()):
        pages.upload(page, "Position log", path.name, path.read_bytes())
        expect(page.get_by_role("alert")).to_contain_text("not when this lesson was")
        follow(page, "Check the import")
        pages.click(page.get_by_role("link", name=re.compile("Move the lesson to")))
        press(page, "Save")
        pages.click(page.get_by_role("link", name=re.compile(r"Name \d+ (person|people)")))
        expect(page.locator("[data-chart=preview] .main-svg").first).to_be_visible()
        page.locator("#people select").first.select_option(label="Lee Alone")
        press(page, "Save the names")
        api.settled_jobs()
        assert api("GET", "lessons/1/reflection/")["stops"], path.name
        api("DELETE", f"sources/{api.list('sources/')[0]['id']}/")
        page.reload()
