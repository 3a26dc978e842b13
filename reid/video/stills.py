"""JPEGs of images, and of a video's frame as decoded in a process of its own."""

import io
import json
import subprocess
import sys
import threading
from dataclasses import asdict
from pathlib import Path

import numpy as np
from PIL import Image

from reid.errors import VideoError
from reid.video.container import damaged
from reid.video.decoding import Decoding
from reid.video.reading import frame_at
from reid.video.remote import RemoteFile, Unreachable, VideoFile, pin_of, pinned

MOST_SECONDS = 60
UNREACHABLE_STATUS = 75
_decoders = threading.BoundedSemaphore(2)


def jpeg(rgb: np.ndarray, longest_side: int) -> bytes:
    image, file = Image.fromarray(rgb), io.BytesIO()
    image.thumbnail((longest_side, longest_side))
    image.save(file, "JPEG", quality=80)
    return file.getvalue()


def frame_apart(file: VideoFile, time: float, longest_side: int) -> bytes:
    """For a server, which must outlive a video that crashes or hangs the decoder."""
    where, pin = [file.url, file.size] if isinstance(file, RemoteFile) else str(file), pin_of(file)
    order = json.dumps([where, pin and asdict(pin), time, longest_side])
    command = [sys.executable, "-P", "-m", __name__]
    try:
        with _decoders:
            done = subprocess.run(command, input=order.encode(), capture_output=True, timeout=MOST_SECONDS)
    except subprocess.TimeoutExpired:
        raise VideoError("That frame takes too long to decode. Choose another moment.") from None
    if done.returncode == UNREACHABLE_STATUS:
        raise Unreachable
    if done.returncode:
        raise damaged("The video")
    return done.stdout


if __name__ == "__main__":
    where, pin, moment, side = json.load(sys.stdin)
    video = Path(where) if isinstance(where, str) else RemoteFile(*where)
    try:
        shown = frame_at(pinned(video, pin and Decoding.from_json(pin)), moment)
    except Unreachable:
        sys.exit(UNREACHABLE_STATUS)
    sys.stdout.buffer.write(jpeg(shown, side))
