"""`backup`, `restore` and `doctor`, as whoever runs a site types them."""

import itertools
import json
import shutil
import sqlite3
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.live.server import Api, Server, deskround, wait_for
from tests.reid.test_embedders import save_model
from tests.stack.disks import small_disk
from tests.stack.lesson import MARKER
from tests.stack.servers import new_site, stored_files
from tests.stored.make import ZONE
from tests.stored.opening import VERSIONS, check_whole, unpack


class Site:
    def __init__(self, folder, environment=()):
        self.folder, self.data = folder, folder / "data"
        self.environment = ZONE | dict(environment)
        folder.mkdir(exist_ok=True)

    def run(self, *arguments, status=0):
        done = deskround(*arguments, folder=self.folder, environment=self.environment)
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stdout + done.stderr
        return done.stdout + done.stderr

    def served(self):
        return Server(self.folder, environment=self.environment)


@pytest.fixture
def version():
    """That of the release which stored the school. With None, this version has served it since."""
    return None


@pytest.fixture(scope="module")
def upgraded(models, tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("upgraded"))
    site.answers = unpack(VERSIONS[-1], site.folder)
    with site.served() as server:
        Api(server, "lee").settled_jobs()
    return site


@pytest.fixture
def school(request, models, version, tmp_path):
    site = Site(tmp_path / "school")
    if version:
        site.answers = unpack(version, site.folder)
    else:
        upgraded = request.getfixturevalue("upgraded")
        site.answers = upgraded.answers
        shutil.copytree(upgraded.data, site.data)
    return site


@pytest.fixture
def district(stack, tmp_path):
    return Site(tmp_path / "district", new_site(stack.environment()))


@pytest.fixture
def backup(school, tmp_path):
    school.run("backup", tmp_path / "backup")
    return tmp_path / "backup"


def contents(backup):
    with zipfile.ZipFile(next(backup.glob("rows-*.zip"))) as rows:
        tables = {name: rows.read(name) for name in rows.namelist()}
    return tables | {path.name: path.read_bytes() for path in backup.glob("files/**/*") if path.is_file()}


def parsed(backup):
    """PostgreSQL sorts the keys of a JSON object."""
    return {
        name: list(map(json.loads, content.splitlines())) if name.endswith(".jsonl") else content
        for name, content in contents(backup).items()
    }


def test_a_site_moves_to_postgresql_and_a_bucket_and_back_unchanged(school, backup, district, tmp_path):
    district.run("restore", backup)
    district.run("backup", tmp_path / "second")
    laptop = Site(tmp_path / "laptop")
    laptop.run("restore", tmp_path / "second", "--no-later-erasures")
    laptop.run("backup", tmp_path / "third")
    assert parsed(backup) == parsed(tmp_path / "second") == parsed(tmp_path / "third")
    with laptop.served() as server:
        check_whole(server, school.answers)


@pytest.mark.parametrize("place", ["school", "district"])
def test_backups_made_while_lessons_come_and_go_are_whole(request, backup, tmp_path, place):
    site, done = request.getfixturevalue(place), threading.Event()
    if place == "district":
        site.run("restore", backup)

    def churn(api):
        school_class, lessons = api.list("classes/")[0]["id"], []
        for count in itertools.count():
            lessons.append(api("POST", "lessons/", {"school_class": school_class, "title": "Passing"})["id"])
            fields = {"lesson": lessons[-1], "kind": "positions", "unit": "m"}
            api("POST", "sources/", data=fields, files={"file": ("log.csv", "time,x,y\n0,1,1\n1,1,1\n")})
            if len(lessons) > 3:
                api("DELETE", f"lessons/{lessons.pop(0)}/")
            if done.is_set():
                return count

    with site.served() as server, ThreadPoolExecutor() as pool:
        churning = pool.submit(churn, Api(server, "lee"))
        try:
            for _again in range(3):
                site.run("backup", tmp_path / "nightly")
        finally:
            done.set()
        assert churning.result() > 10
    copy = Site(tmp_path / "copy")
    copy.run("restore", tmp_path / "nightly", "--no-later-erasures")
    assert "none is orphaned" in copy.run("doctor")
    with copy.served() as server:
        api = Api(server, "lee")
        assert {job["state"] for job in api.settled_jobs()} == {"done"}
        # The passing ones that were deleted after the backup have been deleted again.
        assert 2 <= len(api.list("lessons/")) <= 6


@pytest.mark.parametrize(("version", "place"), [(VERSIONS[-1], "school"), (VERSIONS[0], "district")])
def test_whoever_withdrew_after_the_backup_is_erased_again(request, school, backup, place):
    with school.served() as server:
        api = Api(server, "lee")
        leavers = [each for each in api.list("people/") if each["name"] == f"{MARKER} AAA"]
        for person in leavers:
            api("POST", "erasures/", {"person": person["id"], "removes_person": True})
    site = request.getfixturevalue(place)
    printed = site.run("restore", backup, *["--replace"] * (site is school))
    assert "applied again: 2" in printed
    with site.served() as server:
        api = Api(server, "lee")
        assert [len(api("GET", f"lessons/{pk}/reflection/")["students"]) for pk in (1, 2)] == [5, 5]
        wait_for(lambda: all(each["finished_at"] for each in api.list("erasures/")), "the receipts")
        everything = b"".join(stored_files(site.environment, site.data).values())
        assert (f"{MARKER} AAA".encode() in everything, f"{MARKER} BBB".encode() in everything) == (
            False,
            True,
        )
    site.run("backup", backup)
    assert f"{MARKER} AAA".encode() not in b"".join(contents(backup).values())


def test_a_restore_that_could_do_harm_is_refused(school, backup, tmp_path):
    assert "A site is here already" in school.run("restore", backup, status=2)
    with school.served():
        assert "already serving" in school.run("restore", backup, "--replace", status=2)
    elsewhere = Site(tmp_path / "elsewhere")
    school.data.rename(tmp_path / "moved")
    assert "who has withdrawn since" in elsewhere.run("restore", backup, status=2)
    assert "another site" in elsewhere.run("restore", backup, "--erasures", elsewhere.data, status=2)
    next(path for path in backup.glob("files/**/*") if path.is_file()).write_bytes(b"rot")
    assert "is damaged" in elsewhere.run("restore", backup, "--erasures", tmp_path / "moved", status=2)


def test_a_backup_overwrites_nothing_but_its_own_earlier_self(school, backup, tmp_path):
    assert "holds other files" in school.run("backup", tmp_path, status=2)
    assert "outside the site's data folder" in school.run("backup", school.data / "copy", status=2)
    unpack(VERSIONS[0], (older := Site(tmp_path / "older")).folder)
    assert "another site" in older.run("backup", backup, status=2)


def test_a_backup_mends_a_file_that_has_rotted_in_it(school, backup):
    before = contents(backup)
    next(path for path in backup.glob("files/**/*") if path.is_file()).write_bytes(b"rot")
    school.run("backup", backup)
    assert contents(backup) == before


def test_a_backup_keeps_and_reports_what_the_site_has_lost(school, tmp_path):
    save_model(tmp_path / "model")
    school.run("add-model", tmp_path / "model")
    model = next(school.data.glob("models/*/model.onnx"))
    weights = model.read_bytes()
    model.write_bytes(weights[:9])
    school.run("backup", backup := tmp_path / "backup")
    model.write_bytes(weights)
    school.run("backup", backup)
    before = contents(backup)
    shutil.rmtree(model.parent)
    next(path for path in school.data.glob("files/**/*") if path.is_file()).unlink()
    assert "Files that the site lacks: 3" in school.run("backup", backup, status=1)
    assert (contents(backup), (backup / model.relative_to(school.data)).read_bytes()) == (before, weights)


def test_an_older_copy_does_not_pass_for_the_record_of_later_withdrawals(school, backup, tmp_path):
    shutil.copytree(backup, older := tmp_path / "older")
    school.run("backup", backup)
    school.data.rename(tmp_path / "lost")
    site = Site(tmp_path / "new")
    assert "older than this backup" in site.run("restore", backup, "--erasures", older, status=2)
    site.run("restore", older, "--erasures", backup)


def test_an_emptied_database_destroys_neither_the_backup_nor_the_files(school, backup):
    before, files = contents(backup), set(school.data.glob("files/**/*"))
    with closing(sqlite3.connect(school.data / "deskround.sqlite3")) as database, database:
        for (table,) in database.execute("SELECT tbl_name FROM sqlite_master").fetchall():
            if table.startswith("classroom_"):
                database.execute(f"DELETE FROM {table}")
    assert "holds no site" in school.run("backup", backup, status=2)
    assert "Orphaned" in school.run("doctor", "--delete-orphans", status=1)
    assert (contents(backup), set(school.data.glob("files/**/*"))) == (before, files)


def test_a_mistyped_setting_is_explained(school):
    school.environment["DESKROUND_TIME_ZONE"] = "Europe/Lundon"
    assert "Europe/Lundon" in school.run("doctor", status=2)


@pytest.mark.parametrize("version", VERSIONS[-1:])
def test_a_restore_onto_a_full_disk_is_never_served_and_can_be_run_again(school, backup, tmp_path):
    site = Site(tmp_path / "small")
    (site.data / "files").mkdir(parents=True)
    with small_disk(site.data / "files", "16k"):
        assert "No space left" in site.run("restore", backup, status=2)
    assert "was interrupted" in site.run("serve", "--port", 0, status=2)
    (site.data / "erasures" / (marker := next(backup.glob("erasures/backup-*"))).name).touch()
    assert "was interrupted" in site.run("backup", marker.parents[1], status=2)
    site.run("restore", backup)
    with site.served() as server:
        check_whole(server, school.answers)


@pytest.mark.parametrize("version", VERSIONS[-1:])
def test_a_restore_over_a_site_that_is_run_again_still_removes_that_sites_files(school, backup):
    with small_disk(school.data / "files", "16k"):
        assert "No space left" in school.run("restore", backup, "--replace", status=2)
    (later := school.data / "files" / "uploaded-after-the-backup").write_text("x")
    school.run("restore", backup)
    assert not later.exists()
    assert "none is orphaned" in school.run("doctor")


def test_an_empty_database_is_not_served_over_a_sites_files(school, district):
    school.environment["DESKROUND_DATABASE_URL"] = district.environment["DESKROUND_DATABASE_URL"]
    assert "database is empty" in school.run("serve", "--port", 0, status=2)


def test_the_doctor_finds_missing_and_orphaned_files_and_deletes_only_when_it_is_safe(school, backup):
    lost = next(path for path in school.data.glob("files/**/*") if path.is_file())
    lost.unlink()
    (orphan := school.data / "files" / "stray").write_text("left behind")
    printed = school.run("doctor", "--delete-orphans", status=1)
    assert (lost.name in printed, "Orphaned" in printed, orphan.exists()) == (True, True, True)
    shutil.copy(backup / lost.relative_to(school.data), lost)
    assert "Deleted the orphans: stray" in school.run("doctor", "--delete-orphans")
    assert not orphan.exists()


def test_the_doctor_says_how_to_mend_each_fault_and_shows_no_password(stack, district):
    wrong = {
        name: value.replace(stack.postgres.password, "not-this-one")
        .replace(stack.redis.password, "not-this-one")
        .replace(stack.s3.password, "not-this-one")
        for name, value in district.environment.items()
    }
    printed = Site(district.folder, {**wrong, "DESKROUND_DETECTOR": "/no/model"}).run("doctor", status=1)
    lines = printed.splitlines()
    faults = {line.split()[1]: mend for line, mend in itertools.pairwise(lines) if line.startswith("FAULT")}
    assert {"Database:", "Broker:", "Storage:"} <= faults.keys()
    assert all("To mend" in mend for mend in faults.values())
    assert ("/no/model" in printed, "not-this-one" in printed) == (True, False)


def test_djangos_deployment_check_is_clean(school):
    school.environment |= {"DESKROUND_HTTPS": "true", "DESKROUND_ALLOWED_HOSTS": "school.example"}
    assert "deployment check is clean" in school.run("doctor")
