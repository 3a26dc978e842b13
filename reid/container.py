"""Opens a video file without trusting it, and says what is wrong with one that is no video."""

import io
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

import av
from PIL import Image

from reid.errors import VideoError
from reid.remote import RemoteFile, VideoFile
from reid.stalls import watched

# Self-contained formats only: a playlist or a concat script would make FFmpeg open other files.
# Sound formats are listed so that the message can say that there is no picture.
FORMATS = "mov,matroska,avi,mpegts,mpeg,asf,flv,ogg,mxf,dv,gif,mp3,wav,flac,aac"
UPLOAD_THE_RECORDING = "Choose the recording itself, such as an MP4, MOV, WebM, MKV or AVI file."

EBML_HEADER, EBML_SEGMENT, EBML_CLUSTER = 0x1A45DFA3, 0x18538067, 0x1F43B675


def cut_off(name: str) -> VideoError:
    return VideoError(
        f"{name} is cut off: the file ends before the video does. The recording or the copy was "
        "probably interrupted. Copy it from the camera again."
    )


def still_picture(name: str) -> VideoError:
    return VideoError(f"{name} is a still picture, not a video. {UPLOAD_THE_RECORDING}")


@contextmanager
def open_video(path: VideoFile, name: str) -> Iterator[tuple[av.container.InputContainer, av.VideoStream]]:
    """The container and its main picture stream. FFmpeg's errors inside the block become VideoError."""
    with ExitStack() as opened:
        target = opened.enter_context(path.open()) if isinstance(path, RemoteFile) else f"file:{path}"
        options = {"format_whitelist": FORMATS, "protocol_whitelist": "file"}
        try:
            container = watched(av.open, target, "r", container_options=options, metadata_errors="replace")
        except av.FFmpegError as error:
            raise _why_unreadable(path, name) from error
        opened.enter_context(container)
        streams = [
            stream
            for stream in container.streams.video
            if not stream.disposition & av.stream.Disposition.attached_pic
        ]
        if not streams:
            if container.streams.audio:
                raise VideoError(f"{name} has sound but no picture. {UPLOAD_THE_RECORDING}")
            raise _why_unreadable(path, name)
        readable = [stream for stream in streams if stream.codec_context is not None]
        if not readable:
            raise VideoError(f"{name} uses a video codec that cannot be read. Export it again as H.264 MP4.")
        try:
            yield container, max(readable, key=lambda stream: stream.width * stream.height)
        except av.FFmpegError as error:
            raise damaged(name) from error


def damaged(name: str) -> VideoError:
    return VideoError(f"{name} is damaged: its picture cannot be decoded. Copy it from the camera again.")


def _why_unreadable(path: VideoFile, name: str) -> VideoError:
    with path.open("rb") as file:
        head = file.read(4096)
    if not head:
        return VideoError(f"{name} is empty (0 bytes). Copy it from the camera again.")
    if head.startswith((b"\xff\xfe", b"\xfe\xff")) or all(byte >= 32 or byte in b"\t\n\r" for byte in head):
        return VideoError(f"{name} is a text file, not a video. {UPLOAD_THE_RECORDING}")
    # An MP4 whose index was never written has a sound header and nothing that FFmpeg can use.
    if head[4:8] == b"ftyp" or ends_early(path):
        return cut_off(name)
    try:
        with path.open("rb") as file:
            Image.open(file, formats=["JPEG", "PNG", "BMP", "TIFF", "WEBP"]).close()
    except (OSError, Image.DecompressionBombError):
        return VideoError(f"{name} is not a video in a format that can be read. {UPLOAD_THE_RECORDING}")
    return still_picture(name)


def ends_early(path: VideoFile) -> bool:
    """Whether the file is shorter than its own structure says. FFmpeg plays such files without a word."""
    with path.open("rb") as file:
        head = file.read(12)
        size = file.seek(0, io.SEEK_END)
        if head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free"):
            return _mp4_ends_early(file, size)
        if head[:4] == b"RIFF" and head[8:] == b"AVI ":
            return _avi_ends_early(file, size)
        if int.from_bytes(head[:4]) == EBML_HEADER:
            return _matroska_ends_early(file, size)
        if head[:4] == b"GIF8":
            file.seek(max(size - 64, 0))
            return not file.read().rstrip(b"\0\r\n").endswith(b"\0;")
    return False


def _mp4_ends_early(file: BinaryIO, size: int) -> bool:
    position = 0
    while position + 8 <= size:
        file.seek(position)
        length, kind, long_length = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\xff"))
        length = long_length if length == 1 else length
        if length < 8:
            return False
        position += length
        if position > size:
            # Some phones append data of their own, which is no box at all.
            return kind in (b"mdat", b"moov", b"moof")
    return False


def _avi_ends_early(file: BinaryIO, size: int) -> bool:
    position = 0
    while position + 8 <= size:
        file.seek(position)
        kind, length = struct.unpack("<4sI", file.read(8))
        if kind != b"RIFF" or length == 0xFFFFFFFF:
            return False
        position += 8 + length
    return position > size


def _matroska_ends_early(file: BinaryIO, size: int) -> bool:
    position = 0
    while position < size:
        file.seek(position)
        header = file.read(12)
        id_width = 9 - header[0].bit_length()
        # Chrome's complete recordings can end with the first byte of another block.
        if id_width > 4 or len(header) <= id_width or not header[id_width]:
            return False
        size_width = 9 - header[id_width].bit_length()
        unknown = (1 << 7 * size_width) - 1
        element = int.from_bytes(header[:id_width])
        length = int.from_bytes(header[id_width : id_width + size_width]) & unknown
        position += id_width + size_width
        # Browsers record without sizes, so only the last block can show a cut.
        if length == unknown and element in (EBML_SEGMENT, EBML_CLUSTER):
            continue
        position += length
        if element == EBML_SEGMENT:
            break
    return position > size
