"""The main job in Chromium, against the real server, workers and models."""

import csv
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from deskround import simulation
from tests.live import pages
from tests.live.pages import PATIENTLY, fill, follow, press
from tests.live.replaying import use_replay_of_video
from tests.live.server import PASSWORD, ScanHold, lone_teacher, make_lesson

pytestmark = pytest.mark.live

MARKUP = "<img src=x onerror=alert(1)> =1+1"
NAMES = ["Ada Okafor", "Ben Muñoz", MARKUP, "Dev Rao", "Elif Kaya", "Finn Withheld"]


def invite(admin, page, name, role):
    follow(admin, "Accounts")
    follow(admin, "Invite someone")
    fill(admin, {"Name": name, "User name": role.lower()})
    admin.get_by_label(role, exact=True).check()
    press(admin, "Save")
    page.goto(admin.get_by_label("One-time link").input_value())
    for box in page.locator("[type=password]").all():
        box.fill(PASSWORD)
    press(page, "Save and sign in")


def make_room(admin, room):
    follow(admin, "Rooms")
    follow(admin, "New room")
    fill(admin, {"Name": "Room 1", "Width in metres": room.width})
    admin.get_by_label("Plan", exact=True).set_input_files(
        {"name": "plan.png", "mimeType": "image/png", "buffer": simulation.plan_image(room)}
    )
    press(admin, "Save")
    for seat in room.seats:
        pages.click_on(admin, "plan", seat.x / room.width, seat.y / room.depth)
    pages.check(admin)
    press(admin, "Save the seats")
    expect(admin.get_by_role("status")).to_contain_text("saved")


def make_class(admin, students):
    follow(admin, "Classes")
    follow(admin, "New class")
    fill(admin, {"Name": "7A"})
    admin.get_by_label("Room").select_option(label="Room 1")
    press(admin, "Save")
    fill(admin, {"Students to add": "\n".join(f"{name}; {code}" for code, name in students.items())})
    press(admin, "Add the students")
    for number, name in enumerate(students.values(), 1):
        admin.get_by_label(f"Seat of {name}").fill(str(number))
    press(admin, "Save codes and seats")
    admin.get_by_label("Teacher to add").select_option(label="Tess Teacher")
    press(admin, "Add the teacher")
    pages.check(admin)
    follow(admin, "Record consent")
    pages.check(admin)
    for scope in ("Recording", "Identification", "Posture"):
        press(admin, f"Tick all for {scope}")
    admin.get_by_label(f"Identification: {NAMES[-1]}").select_option("No")
    press(admin, "Save consent")
    follow(admin, "Studies")
    follow(admin, "New study")
    fill(admin, {"Name": "Movement"})
    admin.get_by_label("Rhea Researcher").check()
    admin.get_by_label("7A").check()
    press(admin, "Save")


def correct_by_keyboard(page):
    summary = page.locator("#summary")
    page.get_by_role("article", name="Ada Okafor").focus()
    page.keyboard.press("x")
    expect(summary).to_contain_text("Names confirmed: 5")
    expect(page.get_by_role("article", name="Ben Muñoz")).to_be_focused()
    page.keyboard.press("Enter")
    pages.pick(page, "ada")
    expect(page.get_by_text("Not on any card yet: Ben Muñoz")).to_be_visible()
    page.keyboard.press("u")
    expect(page.get_by_text("Not on any card yet: Ada Okafor")).to_be_visible()
    page.keyboard.press("u")
    expect(summary).to_contain_text("Names confirmed: 6")


def observe_the_video(page):
    page.reload()
    follow(page, "Observe the video")
    page.locator("video").evaluate(
        "video => new Promise(done => { video.onseeked = done; video.currentTime = 12 })"
    )
    page.locator("[data-student]").first.click()
    expect(page.locator("#entries li")).to_contain_text("0:12")
    expect(page.get_by_role("status")).to_have_text("Everything is saved.")
    pages.go_back(page)
    expect(page.locator("#files")).to_contain_text("Taps against the video")


def label_postures(page):
    follow(page, "Taking part")
    expect(page.locator("#levels")).to_contain_text("seen for")
    follow(page, "Teach it this room")
    expect(page.locator(".poses img").first).not_to_have_js_property("naturalWidth", 0)
    page.get_by_label("Head down").first.check()
    press(page, "Save and learn")
    expect(page.get_by_role("row", name="Head down")).to_contain_text("1")
    pages.check(page)
    pages.go_back(page)
    pages.click(page.get_by_role("link", name="Reflection", exact=True).first)


def play_and_seek(page):
    page.get_by_text("Play the video").click(**PATIENTLY)
    seekable = page.locator("video").evaluate(
        """async (video) => {
          video.muted = true;
          await video.play();
          video.pause();
          video.currentTime = 33;
          await new Promise((done) => (video.onseeked = done));
          return video.seekable.end(0);
        }"""
    )
    assert seekable > 44
    expect(page.locator("#viewer")).to_have_attribute("data-time", "33")


def seek_as_the_cards_are_refreshed(page):
    """The refresh redraws the frame, and must not take it back to the moment before the seek."""
    page.evaluate(
        """() => document.getElementById("cards").addEventListener("htmx:beforeSwap", () => {
          const slider = document.querySelector("#viewer [type=range]");
          slider.value = 12;
          slider.dispatchEvent(new Event("change"));
        }, { once: true })"""
    )
    page.evaluate("htmx.trigger('#cards', 'changed')")
    expect(page.locator("#viewer")).to_have_attribute("data-time", "12")


@pytest.mark.models
def test_from_an_empty_site_to_a_teachers_reflection(models, server, new_page, film):
    admin, researcher, teacher = new_page(), new_page(), new_page()
    truth, room = film.truth, film.truth.room
    students = dict(zip((seat.label for seat in room.seats), NAMES, strict=True))

    admin.goto(server.url)
    fill(admin, {"Name": "Office", "User name": "office"})
    for box in admin.locator("[type=password]").all():
        box.fill(PASSWORD)
    admin.get_by_label("I also teach").uncheck()
    press(admin, "Make my account")
    expect(admin.locator("#checklist li", has_text="Next")).to_contain_text("Make a class")
    pages.check(admin)
    invite(admin, teacher, "Tess Teacher", "Teacher")
    invite(admin, researcher, "Rhea Researcher", "Researcher")
    follow(admin, "Server")
    expect(admin.get_by_role("main")).to_contain_text("None has failed")
    pages.check(admin)
    make_room(admin, room)
    make_class(admin, students)

    researcher.reload()
    follow(researcher, "New lesson")
    fill(researcher, {"Title": "Fractions"})
    press(researcher, "Save")
    with ScanHold(server.environment) as hold:
        pages.upload(researcher, "Video", "simulated.mp4", film.path.read_bytes())
        hold.wait()
        time_left = researcher.locator("[data-time-left]", has_text=re.compile(r"about \d+ (s|min) left"))
        expect(time_left).to_be_visible()
        press(researcher, "Cancel")
        expect(researcher.get_by_role("alert")).to_contain_text("Finding people: cancelled")
    pages.check(researcher)
    press(researcher, "Try again")
    pages.mark_floor_points(researcher, film.rendered.floor_points, (960, 540), (room.width, room.depth))
    pages.accept_suggested_names(researcher)
    pages.check(researcher)
    correct_by_keyboard(researcher)
    seek_as_the_cards_are_refreshed(researcher)
    play_and_seek(researcher)
    pages.go_back(researcher)

    teacher.goto(researcher.url)
    pages.open_reflection(teacher)
    visited = {students[label] for visit in truth.visits for label in visit.students[:1]} - {NAMES[-1]}
    missed = set(teacher.locator("#missed .tag").all_inner_texts())
    assert visited and missed and not visited & missed
    paths = pages.drawn_paths(teacher)
    assert len(paths) == 6
    for seat in room.seats[:2]:
        assert np.linalg.norm(np.median(paths[students[seat.label]], axis=0) - (seat.x, seat.y)) < 0.4

    pages.upload(researcher, "Position log", "tags.csv", simulation.position_log(truth, seed=1), "Metres")
    observed = simulation.observation_log(truth, seed=1, missed_share=0)
    pages.upload(researcher, "Observation log", "observer.csv", observed)
    expect(researcher.locator(".file")).to_have_count(3)
    expect(researcher.locator(".job")).to_have_count(0)
    expect(researcher.locator("#files")).to_contain_text("The teacher's reflection is up to date")
    teacher.reload()
    expect(teacher.locator("#caveats")).to_contain_text("visits that the observer logged")
    expect(teacher.locator("#caveats")).to_contain_text("1 student has not consented")
    # Whether the posture model can tell enough of drawn figures for a chart depends on the CPU.
    drawn = teacher.locator(
        "[data-chart]:not([data-chart=participation], [data-chart^=frame]) .main-svg:first-child"
    )
    expect(drawn).to_have_count(5)
    expect(teacher.locator("[data-chart=distribution]")).to_contain_text("<img src=x")
    assert teacher.locator("main img").count() == 0
    assert "Finn" not in teacher.content()
    observe_the_video(researcher)
    label_postures(teacher)
    follow(teacher, "Replay")
    use_replay_of_video(teacher)
    assert researcher.goto(teacher.url).status == admin.goto(teacher.url).status == 404


@pytest.mark.models
@pytest.mark.slow
def test_the_pets_video_ends_as_named_paths_on_a_plan(models, server, new_page, shared_data):
    folder, names = shared_data / "pets", list("ABCDEFGHIJ")
    api = lone_teacher(server)
    lesson = make_lesson(api, room={"width": 30, "depth": 24, "min_x": -22, "min_y": -18}, students=names)
    page = new_page()
    pages.sign_in(page, server, then=f"/lessons/{lesson}/")
    pages.upload(page, "Video", "video.avi", (folder / "video.avi").read_bytes())
    points = np.loadtxt(folder / "floor.csv", delimiter=",", skiprows=1)
    pages.mark_floor_points(page, points + np.array([0, 0, 22, 18]), (768, 576), (30, 24))
    with (folder / "enrol-1.csv").open() as file:
        pages.name_by_clicking(page, list(csv.DictReader(file)), (768, 576))
    pages.open_reflection(page)

    paths = pages.drawn_paths(page)
    assert sorted(paths) == names
    with (folder / "truth.csv").open() as file:
        truth = list(csv.DictReader(file))
    for name, path in paths.items():
        true_path = np.array([(row["x"], row["y"]) for row in truth if row["person"] == name], float)
        distances = np.linalg.norm(np.array(path)[:, None] - true_path, axis=2).min(axis=1)
        assert np.median(distances) < 0.4, name


def test_each_bad_file_gets_a_message_that_names_the_cause(server, new_page, film):
    lesson, page = make_lesson(lone_teacher(server), room={"width": 8, "depth": 7}), new_page()
    pages.sign_in(page, server, then=f"/lessons/{lesson}/")
    video = film.path.read_bytes()
    for label, name, content, unit, cause in [
        ("Video", "notes.mp4", b"Bring scissors.\n", None, "notes.mp4 is a text file, not a video"),
        ("Video", "half.mp4", video[: len(video) // 2], None, "half.mp4 is cut off"),
        ("Position log", "empty.csv", b"", "Metres", "empty.csv is empty"),
        ("Position log", "flat.csv", b"time,y\n0,1\n", "Metres", re.compile(r"flat\.csv.*column.* x\b")),
    ]:
        pages.upload(page, label, name, content, unit)
        expect(page.locator("[role=alert], [role=status]").filter(has_text=cause)).to_be_visible()


def test_the_api_page_works_without_any_other_host(server, new_page):
    lone_teacher(server)
    page = new_page()
    pages.sign_in(page, server, then="/api/docs/")
    expect(page.get_by_text("/api/classes/{id}/").first).to_be_visible()
