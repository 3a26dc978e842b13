"""What a teacher does on a replay. Each function takes a page that stands on one, and undoes its edits."""

import re

import numpy as np
from playwright.sync_api import expect

from tests.live.pages import press

HOSTILE = "<img src=x onerror=alert(1)> {text} $&"


def open_at(page, query):
    page.goto(f"{page.url.split('?')[0]}?{query}")


def data_of(page):
    return page.evaluate("JSON.parse(document.getElementById('replay-data').textContent)")


def seconds(page):
    return float(page.locator("#scrub").input_value())


def picture_of(page, canvas):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page.locator(canvas).evaluate("(canvas) => canvas.toDataURL()")


def use_replay_of_logs(page):
    """As the teacher of a lesson with a visit on their path, and phases from end to end."""
    data = data_of(page)
    visit = next(event for event in data["events"] if event["kind"] == "stop" and event["students"])
    student = next(person for person in data["people"] if person["id"] == visit["students"][0])
    start = int(visit["start"])

    open_at(page, "t=-4&people=x,0&from=9&to=3&view=<b>&speed=1e9")
    expect(page.get_by_role("radio", name="Plan", exact=True)).to_be_checked()
    expect(page.get_by_label("From", exact=True)).to_have_value("0:00")
    expect(page.locator("#chosen")).to_be_empty()

    open_at(page, f"t={start}&people={student['id']}")
    expect(page.locator("#chosen")).to_have_text(student["name"])
    expect(page.locator("#now")).to_contain_text(student["name"])
    assert seconds(page) == start
    _play_by_keyboard(page, start)
    _change_views(page, start, student)
    _write_a_note(page)
    _mark_a_phase_over_another(page)
    _call_a_visit_wrong(page)
    open_at(page, f"people={','.join(str(each['id']) for each in data['people'][1:4])}&from=60.5&view=heat")
    _download_the_heat_map(page)
    _fill_the_gap_between_phases(page)


def _play_by_keyboard(page, start):
    before = picture_of(page, "#timeline")
    page.keyboard.press("ArrowRight")
    assert seconds(page) == start + 5
    assert picture_of(page, "#timeline") != before
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Pause")
    page.wait_for_function(f"() => document.getElementById('scrub').value > {start + 6}")
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Play")


def _change_views(page, start, student):
    timeline = page.locator("#timeline")
    timeline.drag_to(timeline, source_position={"x": 200, "y": 9}, target_position={"x": 300, "y": 9})
    expect(page.get_by_label("From", exact=True)).not_to_have_value("0:00")
    press(page, "Whole lesson")
    page.get_by_label("Moment in the lesson").fill(str(start))
    press(page, "Start here")
    page.get_by_label("Moment in the lesson").fill(str(start + 8))
    press(page, "End here")
    page.get_by_text("Paths over time").click()
    page.get_by_label("Speed").select_option("60")
    view = f"t={start + 8}&people={student['id']}&from={start}&to={start + 8}&view=paths&speed=60"
    expect(page).to_have_url(re.compile(re.escape(view) + "$"))
    page.reload()
    expect(page.locator("#paths")).to_be_visible()
    press(page, "Play")
    expect(page.locator("#play")).to_have_text("Play")
    assert seconds(page) == start + 8

    press(page, "Show everyone")
    paths = picture_of(page, "#plan")
    page.locator("#views").get_by_text("Heat map").click()
    assert picture_of(page, "#plan") != paths
    expect(page.locator("#legend")).to_contain_text("The darkest square")
    page.get_by_text("The heat map's warmest places").click()
    expect(page.locator("#places .moment").first).to_be_visible()
    expect(page).to_have_url(re.compile(f"t={start + 8}&from=.*view=heat"))
    _download_the_heat_map(page)
    page.get_by_text("Who is where now").click()
    expect(page.locator("#whereabouts tbody tr").first).to_contain_text(re.compile(r"\d\.\d, -?\d+\.\d"))


def _download_the_heat_map(page):
    with page.expect_download() as download:
        page.locator("#heat-csv").click()
    rows = np.loadtxt(download.value.path(), delimiter=",", skiprows=1, ndmin=2, encoding="utf-8-sig")
    minutes, rest = divmod(int(rows[0, 2]), 60)
    expect(page.locator("#legend")).to_contain_text(f"The darkest square is {minutes}:{rest:02}")


def _write_a_note(page):
    page.get_by_label("Note", exact=True).fill(HOSTILE)
    press(page, "Save the note")
    note = page.locator("#events li").filter(has_text=HOSTILE)
    note.get_by_role("button", name="Change").click()
    page.get_by_label("Note", exact=True).fill(f"{HOSTILE} again")
    press(page, "Save the note")
    expect(note).to_contain_text("again")
    note.get_by_role("button", name="Delete").click()
    expect(note).to_have_count(0)


def _mark_a_phase_over_another(page):
    page.get_by_label("Name of the phase").fill("Sharing out")
    press(page, "Mark the phase")
    expect(page.locator("#outcome")).to_contain_text("Phases cannot overlap")


def _fill_the_gap_between_phases(page):
    """With no stretch chosen, a new phase is never laid over the others."""

    def spans():
        events = page.request.get(f"{page.url.split('?')[0]}?only=events").json()["events"]
        return [(each["start"], each["end"], each["type"]) for each in events if each["kind"] == "phase"]

    before = spans()
    start, end, kind = before[1]
    open_at(page, f"t={(start + end) / 2:.0f}")
    press(page, "Mark the phase")
    expect(page.locator("#outcome")).to_contain_text("in a phase already")
    page.locator("#now li", has_text="Phase:").get_by_role("button", name="Remove").click()
    expect(page.locator("#outcome")).to_contain_text("The phase is removed")
    page.get_by_label("Kind of phase").select_option(kind)
    press(page, "Mark the phase")
    expect(page.locator("#outcome")).to_contain_text("The phase is marked")
    assert spans() == before


def _call_a_visit_wrong(page):
    events = page.locator("#events")
    buttons = events.get_by_role("button", name=re.compile("This visit is wrong|Wrong for"))
    visits = buttons.count()
    buttons.first.click()
    expect(events).to_contain_text("is marked as wrong")
    assert buttons.count() < visits
    press(page, "Undo")
    expect(buttons).to_have_count(visits)


def use_replay_of_video(page):
    """For a lesson with a video of 10 s or more that this user may play, in which a student is named."""
    data = data_of(page)
    video = next(each for each in data["videos"] if each["address"])
    student, boxes = next(
        (person, boxes)
        for person in data["people"]
        if not person.get("isTeacher")
        and (boxes := page.request.get(f"{page.url.split('?')[0]}?outline={person['id']}").json())
    )
    seen = boxes[str(video["id"])]["times"][0] / 100 + 0.5
    open_at(page, f"t={video['start'] + seen:.2f}&people={student['id']}")
    expect(page.locator(".outlines > div")).to_have_text(student["name"])
    play_in_step(page, video, seen)


def play_in_step(page, video, seen):
    """From `seen` seconds into that video, where the page stands."""
    player = f"document.querySelector('[data-video=\"{video['id']}\"] video')"

    def wait_until_in_step():
        behind = f"document.getElementById('scrub').value - {video['start']} - {player}.currentTime"
        page.wait_for_function(f"() => {player}.paused && !{player}.seeking && Math.abs({behind}) < 0.05")

    wait_until_in_step()
    assert seconds(page) > video["start"]

    press(page, "Play")
    page.wait_for_function(f"() => !{player}.paused && {player}.currentTime > {seen + 0.5}")
    press(page, "Pause")
    wait_until_in_step()
    page.keyboard.press("ArrowLeft")
    wait_until_in_step()
