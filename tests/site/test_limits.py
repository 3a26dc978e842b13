"""Past a limit, every door refuses a file by that limit's name, with little memory and processor time."""

import functools
import os
from itertools import chain

import psutil
import pytest
from click.testing import CliRunner
from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction
from PIL import Image

import deskround.cli.positions_run
import deskround.cli.track_run  # noqa: F401  Loading is not what is capped.
from analytics.readers import ReadOptions
from analytics.readers.boxes import read_labels
from analytics.readers.rosters import read_roster
from classroom.inputs.sources.services import add_source
from classroom.models.accounts import User
from classroom.models.sources import Source
from classroom.pipeline import Work
from deskround.cli import main
from reid.errors import ReidError
from reid.scanning.photos import _images, embed_photo
from reid.video.reading import frame_at, probe, sample_frames
from tests.site import large_files as make
from tests.site.capped import capped
from tests.site.filming import add_video
from tests.site.school import error_of, run_jobs

pytestmark = pytest.mark.slow

HOUR = 3600

FILES = {
    "table of 5001 MB": lambda path: make.sparse(path, 5001 * 10**6),
    "table of 61 MB": lambda path: make.sparse(path, 61 * 10**6),
    "15 million rows and more": lambda path: make.rows(path, 15_000_100),
    "9 million rows": lambda path: make.rows(path, 9_000_000),
    "one endless row": lambda path: path.write_bytes(make.HEADER + b"11," * 20_000_000),
    "workbook of 1001 MB": lambda path: make.workbook(path, make.filler(1001)),
    "workbook of 22 million cells": lambda path: make.workbook(
        path, make.filler(340, b"<row>" + b"<c><v>1</v></c>" * 60 + b"</row>")
    ),
    "workbook with a far cell": lambda path: make.workbook(
        path, [b'<row r="900000"><c r="CV900000"><v>1</v></c></row>']
    ),
    "Datavyu project of 101 MB": lambda path: make.archive(
        path,
        {"project": [], "db": chain([b"#4\nv (TEXT)\n"], make.filler(101, b"00:00:01:000,00:00:02:000,a\n"))},
    ),
    "ELAN file of 101 MB": lambda path: make.sparse(path, 101 * 10**6, b"<ANNOTATION_DOCUMENT>"),
    "OneRoster of 1001 MB": lambda path: make.oneroster(path, users=make.filler(1001)),
    "OneRoster with 70 MB of users": lambda path: make.oneroster(
        path, users=make.filler(70, b"u," + b"A" * 97 + b"\n")
    ),
    "OneRoster with 9 million classes": lambda path: make.oneroster(path, classes=make.filler(36, b"c,A\n")),
    "labels of 1001 MB": lambda path: make.archive(path, {"annotations.xml": make.filler(1001)}),
    "labels with a list of 100 MB": lambda path: make.archive(
        path, {"gt.txt": [b"1,1,0,0,9,9,1,1,1\n"], "labels.txt": make.filler(100, b"person\n")}
    ),
    "image of 100.01 megapixels": lambda path: make.png(path, 10_001, 10_000),
    "image of 900 megapixels": lambda path: Image.new("1", (30_000, 30_000)).save(path, "PNG"),
    "image of 100 megapixels": lambda path: make.png(path, 10_000, 10_000),
    "form of 21 MB": lambda path: make.sparse(path, 21 * 10**6, b"%PDF-"),
    "video of 21 GB": lambda path: (make.video(path, [0, 1]), os.truncate(path, 21 * 10**9)),
    "video of 5 hours": lambda path: make.video(path, range(5 * HOUR), (320, 240), "matroska"),
    "video whose last frame stays for 5 hours": lambda path: make.video(path, [0, 1], last_seconds=5 * HOUR),
    "video of 61 seconds": lambda path: make.video(path, range(61)),
    "video of 16K": lambda path: make.video(path, [0, 1], (15_360, 8640)),
    "video that grows past 8K": lambda path: make.growing_video(path, (8208, 64)),
    "video of 8K": lambda path: make.video(path, range(6), (8192, 4320)),
}


class Doors:
    """Each takes a file as a user would give it, and returns what they are told."""

    def __init__(self, school, client, folder):
        self.school, self.client, self.folder = school, client, folder

    def _upload(self, kind, path):
        source = Source(lesson=self.school.lesson, kind=kind, name="file", uploaded_by=self.school.teacher)
        try:
            with path.open("rb") as file:
                add_source(source, content=File(file))
        except ValidationError as error:
            return str(error)
        run_jobs(work=Work.READ)
        return error_of(source)

    def _post(self, url, path, field="file", **others):
        with path.open("rb") as file:
            return self.client.post(url, {field: file, **others}).text

    def _command(self, *words):
        return CliRunner().invoke(main, [*map(str, words)], catch_exceptions=False).output

    def positions(self, path):
        return self._upload("positions", path)

    def observations(self, path):
        return self._upload("observations", path)

    def video(self, path):
        return self._upload("video", path)

    def stops(self, path):
        return self._command("stops", path, "--unit", "m")

    def track(self, path):
        return self._command("track", path, "--out", self.folder)

    def roster(self, path):
        return self._post("/api/imports/roster/", path)

    def consent(self, path):
        return self._post("/api/imports/consent/", path)

    def platform(self, path):
        return self._post(f"/api/classes/{self.school.school_class.pk}/platform/", path)

    def seats(self, path):
        return self._post(f"/api/rooms/{self.school.room.pk}/seats-file/", path, unit="m")

    def labels(self, path):
        return self._post(f"/studies/{self.school.study.pk}/labels/{self.school.video.pk}/", path)

    def plan(self, path):
        return self._post("/api/rooms/", path, "plan_file", name="Hall", width=9)

    def form(self, path):
        ada = self.school.student("Ada").pk
        return self._post("/api/consents/", path, "signed_form", person=ada, scope="research")

    def photo(self, path):
        """As its job reads it. A refusal comes before any model is used."""
        with pytest.raises(ReidError) as refusal:
            embed_photo(path, models=None)
        return str(refusal.value)

    def scan(self, path):
        """Some faults show only once the frames are decoded."""
        with pytest.raises(ReidError) as refusal:
            list(sample_frames(path, 0, probe(path).duration, 1))
        return str(refusal.value)


TABLES = "positions observations stops roster consent platform seats labels"
REFUSALS = [
    ("table of 5001 MB", "positions observations stops", "5 GB"),
    ("table of 61 MB", "platform", "60 MB"),
    ("15 million rows and more", "positions observations stops labels", "15 million rows"),
    ("15 million rows and more", "roster consent", "50,000 rows"),
    ("9 million rows", "roster consent", "50,000 rows"),
    ("9 million rows", "platform", "250,000 rows"),
    ("9 million rows", "seats", "100,000 rows"),
    ("one endless row", "positions roster", "1 MB for a row"),
    ("workbook of 1001 MB", TABLES, "1 GB unpacked"),
    ("workbook of 22 million cells", "positions", "20,000,000 cells"),
    ("workbook of 22 million cells", "roster", "5,000,000 cells"),
    ("workbook with a far cell", "positions platform", "20,000,000 cells"),
    ("Datavyu project of 101 MB", "observations", "100 MB"),
    ("ELAN file of 101 MB", "observations", "100 MB"),
    ("OneRoster of 1001 MB", "roster", "1 GB unpacked"),
    ("OneRoster with 70 MB of users", "roster", "64 MB"),
    ("OneRoster with 9 million classes", "roster", "50,000 rows"),
    ("labels of 1001 MB", "labels", "1 GB"),
    ("labels with a list of 100 MB", "labels", "1 MB"),
    ("image of 100.01 megapixels", "plan photo", "100 megapixels"),
    ("image of 900 megapixels", "plan photo", "100 megapixels"),
    ("form of 21 MB", "form", "20 MB"),
    ("video of 21 GB", "video track", "20 GB"),
    ("video of 5 hours", "video track", "4 hours"),
    ("video whose last frame stays for 5 hours", "video", "4 hours"),
    ("video of 61 seconds", "photo", "a minute"),
    ("video of 16K", "video track photo", "8K"),
    ("video that grows past 8K", "scan", "8K"),
]


@pytest.fixture(scope="module")
def file_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")

    @functools.cache
    def made(name):
        FILES[name](folder / name)
        return folder / name

    yield made
    for path in folder.iterdir():
        path.unlink()


@pytest.fixture
def enter(school, as_user, tmp_path, file_of):
    User.objects.filter(pk=school.teacher.pk).update(is_admin=True, is_researcher=True)
    school.study.researchers.add(school.teacher)
    school.consent(school.teacher.person, scopes=["research"])
    doors = Doors(school, as_user(school.teacher), tmp_path / "out")
    doors.client.get("/")  # loads the views

    def told(door, name, *, megabytes=600, seconds=10):
        if door == "labels":
            school.video = add_video(school)
        path = file_of(name)

        # On PostgreSQL, the copy of the process works in this one's transaction.
        def work():
            with transaction.atomic():
                answer = getattr(doors, door)(path)
                transaction.set_rollback(True)
            return answer

        return capped(work, megabytes=megabytes, seconds=seconds)

    return told


@pytest.mark.parametrize(
    ("name", "door", "limit"),
    [(name, door, limit) for name, doors, limit in REFUSALS for door in doors.split()],
)
def test_a_file_past_a_limit_is_refused_by_name(enter, name, door, limit):
    assert f"limit of {limit}" in enter(door, name)


def test_a_plan_at_the_limit_is_held_in_memory_once(enter):
    assert '"depth":9.0' in enter("plan", "image of 100 megapixels", megabytes=600, seconds=20)


@pytest.mark.parametrize(
    ("name", "shapes"),
    [("image of 100 megapixels", [(2000, 2000, 3)]), ("video of 8K", [(1055, 2000, 3)] * 6)],
)
def test_a_photo_or_a_clip_at_the_limit_is_read(file_of, name, shapes):
    path = file_of(name)
    assert capped(lambda: [each.shape for each in _images(path)], megabytes=1200, seconds=20) == shapes


def test_a_video_of_8k_is_read(file_of):
    path = file_of("video of 8K")
    assert capped(lambda: frame_at(path, probe(path).duration / 2).shape, megabytes=1000, seconds=10) == (
        4320,
        8192,
        3,
    )


def test_a_video_of_four_hours_is_read(tmp_path):
    make.video(tmp_path / "video", range(4 * HOUR), kind="matroska")
    assert capped(lambda: probe(tmp_path / "video").duration, megabytes=100, seconds=5) == 4 * HOUR


def test_a_long_video_is_refused_without_reading_it_through(file_of):
    path, process = file_of("video of 5 hours"), psutil.Process()
    before = process.io_counters().read_chars
    with pytest.raises(ReidError, match="limit of 4 hours"):
        probe(path)
    assert process.io_counters().read_chars - before < path.stat().st_size / 2


def test_one_long_track_of_labels_is_not_held_as_xml(tmp_path):
    box = '<box frame="{}" xtl="0" ytl="0" xbr="9" ybr="9"><attribute name="role">student</attribute></box>'
    boxes = "".join(map(box.format, range(120_000)))
    (path := tmp_path / "labels").write_text(f"<annotations><track>{boxes}</track></annotations>")
    assert capped(lambda: len(read_labels(path)), megabytes=80, seconds=20) == 120_000


def test_a_workbooks_formatted_empty_cells_do_not_count(tmp_path):
    far = b'<row r="1048576"><c r="XFD1048576" s="0"/></row>'
    make.workbook(tmp_path / "book", [b'<row r="2"><c r="A2"><v>7</v></c></row>', far])
    assert len(read_roster(tmp_path / "book", ReadOptions())) == 1
