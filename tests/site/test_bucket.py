"""Signed links, and the doctor against a stand-in bucket on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import psutil
import pytest
from django.core.files.base import ContentFile

from classroom.core.bucket import BucketStorage
from classroom.core.storage import area, local_path
from classroom.models.sources import Source
from deskround import services
from deskround.doctor.servers import check_storage


class Bucket(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_PUT(self):
        self.server.files[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(200)

    def do_DELETE(self):
        del self.server.files[self.path]
        self.answer(204)

    def do_HEAD(self):
        self.answer(200 if self.path in self.server.files else 404, self.server.files.get(self.path, b""))

    def do_GET(self):
        if "X-Amz-Signature" not in self.path:
            self.answer(200, b"<Nothing/>")
        elif self.server.refuses_links:
            self.answer(400)
        else:
            self.answer(206, self.server.files[urlsplit(self.path).path])

    def answer(self, status, content=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)


@pytest.fixture
def storages_with(monkeypatch, tmp_path):
    def storages(**variables):
        for name, value in {"ACCESS_KEY": "made", "SECRET_KEY": "up", "ENDPOINT": "", **variables}.items():
            monkeypatch.setenv(f"DESKROUND_S3_{name}", value)
        return services.storages(tmp_path)

    return storages


@pytest.fixture
def bucket(storages_with, settings):
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.files, server.refuses_links = {}, False
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings.STORAGES = storages_with(BUCKET="school", ENDPOINT=f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("variables", "start"),
    [
        ({"BUCKET": "school"}, "https://school.s3.eu-south-2.amazonaws.com/files/"),
        ({"BUCKET": "our.school"}, "https://s3.eu-south-2.amazonaws.com/our.school/files/"),
        (
            {"BUCKET": "school", "ENDPOINT": "https://s3.school.example"},
            "https://s3.school.example/school/files/",
        ),
    ],
)
def test_a_link_is_signed_for_the_buckets_own_region(storages_with, variables, start):
    """Signing connects to nothing."""
    link = BucketStorage(**storages_with(REGION="eu-south-2", **variables)["default"]["OPTIONS"]).url("video")
    assert link.startswith(start)
    assert "%2Feu-south-2%2Fs3%2F" in link


@pytest.mark.parametrize(("refuses_links", "level"), [(False, "ok"), (True, "FAULT")])
def test_the_doctor_reads_its_probe_back_as_a_video_is_read(db, bucket, refuses_links, level):
    bucket.refuses_links = refuses_links
    finding = next(check_storage())
    assert (finding.level, "DESKROUND_S3_REGION" in finding.mend) == (level, refuses_links)
    assert bucket.files == {}


def test_a_local_copy_is_closed_while_it_is_used_and_goes_afterwards(bucket, tmp_path):
    """Windows cannot open a temporary file that is open already."""
    file = Source(file=area().save("video", ContentFile(b"pictures"))).file
    with local_path(file, tmp_path) as copy:
        assert str(copy) not in [each.path for each in psutil.Process().open_files()]
        assert copy.read_bytes() == b"pictures"
    assert not copy.parent.exists()
