"""A video that is read by ranges from a server, and a frame that is decoded in a process of its own."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from reid.errors import VideoError
from reid.video import remote, stills
from reid.video.playback import write_video
from reid.video.reading import probe, sample_frames
from reid.video.remote import RemoteFile, Unreachable


class Ranges(BaseHTTPRequestHandler):
    def do_GET(self):
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        part = self.server.content[first : last + 1]
        self.server.answers_left -= 1
        self.server.bytes_sent += len(part)
        self.send_response(206 if self.server.answers_left >= 0 else 503)
        self.end_headers()
        self.wfile.write(part)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path, noise = tmp_path_factory.mktemp("remote") / "noise.mp4", np.random.default_rng(1)
    write_video(path, (96, 64), ((time, noise.integers(0, 255, (64, 96, 3), "uint8")) for time in range(200)))
    return path


@pytest.fixture
def bucket(video, monkeypatch):
    monkeypatch.setattr(remote, "BLOCK_BYTES", 2**15)
    with ThreadingHTTPServer(("127.0.0.1", 0), Ranges) as server:
        server.content, server.answers_left, server.bytes_sent = video.read_bytes(), 10**6, 0
        server.file = RemoteFile(f"http://127.0.0.1:{server.server_port}/", len(server.content))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def frames(file, start=0, end=200):
    return [(time, picture.tobytes()) for time, picture in sample_frames(file, start, end, 1)]


def test_a_stretch_is_the_same_as_from_a_disk_and_the_rest_is_not_fetched(video, bucket):
    assert frames(bucket.file, 100, 110) == frames(video, 100, 110)
    assert bucket.bytes_sent < bucket.file.size / 2


@pytest.mark.parametrize("read", [frames, probe])
def test_an_outage_at_any_point_is_neither_the_videos_end_nor_its_fault(bucket, read):
    read(bucket.file)
    for answers in range(10**6 - bucket.answers_left):
        bucket.answers_left = answers
        with pytest.raises(Unreachable):
            read(bucket.file)


@pytest.mark.parametrize(
    ("decoder", "message"), [("kill -SEGV $$", "damaged"), ("exec sleep 60", "takes too long")]
)
def test_a_decoder_that_crashes_or_hangs_leaves_its_caller_alive(
    video, tmp_path, monkeypatch, decoder, message
):
    (stand_in := tmp_path / "python").write_text(f"#!/bin/sh\nulimit -c 0\n{decoder}\n")
    stand_in.chmod(0o700)
    monkeypatch.setattr(stills.sys, "executable", str(stand_in))
    monkeypatch.setattr(stills, "MOST_SECONDS", 0.2 if "sleep" in decoder else 60)
    with pytest.raises(VideoError, match=message):
        stills.frame_apart(video, 0, 100)
