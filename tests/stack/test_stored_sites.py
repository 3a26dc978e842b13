"""What each release stored opens whole, and can be worked on."""

import pytest

from tests.live.server import Server, deskround
from tests.stack.servers import new_site
from tests.stored.make import ZONE
from tests.stored.opening import VERSIONS, check_whole, unpack


@pytest.mark.parametrize(
    ("version", "form"),
    [*((version, "folder") for version in VERSIONS), *((version, "backup") for version in VERSIONS[1:])],
)
def test_a_stored_site_opens_whole(models, stack, tmp_path, version, form):
    answers, folder, environment = unpack(version, tmp_path), tmp_path, dict(ZONE)
    if form == "backup":
        folder, environment = tmp_path / "district", ZONE | new_site(stack.environment())
        folder.mkdir()
        restore = ["restore", tmp_path / "backup", "--erasures", tmp_path / "data"]
        assert deskround(*restore, folder=folder, environment=environment).stderr == ""
    with Server(folder, environment=environment) as server:
        api = check_whole(server, answers)
        [video] = (each["id"] for each in api.list("sources/") if each["kind"] == "video")
        api("POST", f"videos/{video}/undo/")
        api("POST", f"videos/{video}/close/")
        assert {job["state"] for job in api.settled_jobs()} == {"done"}
        assert api.http.get(f"/api/videos/{video}/masked/").content[4:8] == b"ftyp"
    assert "none is orphaned" in deskround("doctor", folder=folder, environment=environment).stdout
