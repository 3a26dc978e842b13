"""An admin's work in Chromium, and what is left in the real data folder afterwards."""

import zipfile

import av
import pytest
from playwright.sync_api import expect

from deskround import simulation
from tests.live import pages, replaying
from tests.live.pages import PATIENTLY, follow, press
from tests.live.server import ScanHold, lone_teacher, make_lesson, wait_for
from tests.stack.servers import stored_files

pytestmark = [pytest.mark.live, pytest.mark.privacy]

MARKER = "Zyxwvut"
MARKUP = "<img src=x onerror=alert(1)> =1+1"


def holding_marker(server):
    files = stored_files(server.environment, server.data)
    return {name for name, content in files.items() if MARKER.encode() in content}


def import_file(page, link, content):
    follow(page, "Classes")
    follow(page, link)
    page.get_by_label("File", exact=True).set_input_files(
        {"name": "list.csv", "mimeType": "", "buffer": content.encode()}
    )
    press(page, "Show what will change")
    expect(page.locator("#preview")).to_contain_text(MARKUP)
    press(page, "Make these changes")
    expect(page.get_by_role("status")).to_contain_text("imported")


@pytest.fixture
def hold(server):
    with ScanHold(server.environment) as hold:
        yield hold


@pytest.mark.models
def test_a_withdrawal_during_a_scan_leaves_the_marker_in_no_byte(
    models, server, hold, new_page, film, tmp_path
):
    api, page, room = lone_teacher(server), new_page(), film.truth.room
    codes = [seat.label for seat in room.seats]
    lesson = make_lesson(
        api, room={"width": room.width, "depth": room.depth}, seats=room.seats, students=codes[2:]
    )
    pages.sign_in(page, server)
    roster = "name,code,class,joined\n" + "".join(
        f"{name},{code},Class,2020-01-01\n"
        for name, code in zip((f"Finn {MARKER}", MARKUP), codes, strict=False)
    )
    import_file(page, "Import a roster", roster)
    import_file(
        page, "Import consent", f"name,recording,identification\nFinn {MARKER},yes,yes\n{MARKUP},yes,yes\n"
    )

    files = {
        "positions": simulation.position_log(film.truth, seed=1, with_students=True),
        "observations": f"time,students,event\n5,{codes[0]},{MARKER}\n9,{codes[1]},Asks {MARKER}\n".encode(),
        "video": film.path.read_bytes() + b"\0\0\0\x0ffree" + MARKER.encode(),
    }
    for kind, content in files.items():
        fields = {"lesson": lesson, "kind": kind, "unit": "m"}
        video = api("POST", "sources/", data=fields, files={"file": (f"{MARKER} {kind}", content)})["id"]
    hold.wait()
    wait_for(lambda: sum(job["state"] != "done" for job in api.list("jobs/")) == 1, "all but the scan")
    before = api("GET", f"lessons/{lesson}/reflection/")["students"]
    assert len(holding_marker(server)) >= 3

    follow(page, "Class")
    follow(page, f"Finn {MARKER}")
    with page.expect_download() as download:
        press(page, "Export their data for the family")
    assert MARKER.encode() in zipfile.ZipFile(download.value.path()).read("student.csv")
    page.get_by_label("Everything, and take them off").check()
    press(page, "Show what will go")
    expect(page.get_by_text("Original videos that a masked copy replaces")).to_be_visible()
    press(page, "Withdraw and erase")
    expect(page.get_by_role("status")).to_contain_text("Finding people: running")
    assert api.http.get(f"/api/videos/{video}/frame/?time=0").status_code == 404
    hold.release()
    # Without floor points nobody in it has a name, so its teacher is asked first.
    expect(page.get_by_role("heading", name="Locked away")).to_be_visible(**PATIENTLY)
    assert api.http.get(f"/api/videos/{video}/playback/").status_code == 404
    api("POST", f"videos/{video}/close/")
    expect(page.get_by_role("heading", name="Receipt")).to_be_visible(**PATIENTLY)
    expect(page.get_by_text("Export for the family")).to_be_visible()

    assert holding_marker(server) == set()
    assert MARKER not in server.output
    assert (
        len([name for name in stored_files(server.environment, server.data) if name.startswith("files/")])
        == 3
    )
    after = api("GET", f"lessons/{lesson}/reflection/")["students"]
    assert after == [student for student in before if MARKER not in student["name"]]
    assert any(student["visits"] for student in after)
    (tmp_path / "masked.mp4").write_bytes(api.http.get(f"/api/videos/{video}/masked/").content)
    with av.open(tmp_path / "masked.mp4") as masked:
        assert (len(masked.streams), masked.duration // 10**6) == (1, 44)
    page.goto(f"{server.url}/lessons/{lesson}/reflection/")
    expect(page.locator("[data-chart=distribution]")).to_contain_text("<img src=x")
    assert page.locator("main img").count() == 0
    page.goto(f"{server.url}/lessons/{lesson}/replay/?t=10")
    expect(page.locator("#screen figcaption")).to_contain_text("The masked copy")
    replaying.play_in_step(page, replaying.data_of(page)["videos"][0], 10)
    follow(page, "Privacy")
    expect(page.get_by_role("row").filter(has_text="Exported")).to_contain_text("since deleted")
