"""Opens a video file without trusting it, and says what is wrong with one that is no video."""

import io
import struct
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

import av
from PIL import Image

from reid.errors import VideoError
from reid.video.clock import seconds_of
from reid.video.remote import RemoteFile, VideoFile, pin_of
from reid.video.stalls import packets_of, watched

# Self-contained formats only: a playlist or a concat script would make FFmpeg open other files.
# Sound formats and raw streams are listed so that the message can say what is missing.
RAW_STREAMS = {"h264": "H.264", "hevc": "H.265", "mpegvideo": "MPEG-2", "m4v": "MPEG-4", "obu": "AV1"}
FORMATS = "mov,matroska,avi,mpegts,mpeg,asf,flv,ogg,mxf,dv,gif,mp3,wav,flac,aac," + ",".join(RAW_STREAMS)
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
    """The container, and its pinned or else its largest picture stream.

    FFmpeg's errors inside the block become VideoError.
    """
    with ExitStack() as opened:
        target = opened.enter_context(path.open()) if isinstance(path, RemoteFile) else f"file:{path}"
        options = {"format_whitelist": FORMATS, "protocol_whitelist": "file"}
        try:
            container = watched(av.open, target, "r", container_options=options, metadata_errors="replace")
        except av.FFmpegError as error:
            raise _why_unreadable(path, name) from error
        opened.enter_context(container)
        if not (streams := _picture_streams(container)):
            if container.streams.audio:
                raise VideoError(f"{name} has sound but no picture. {UPLOAD_THE_RECORDING}")
            raise _why_unreadable(path, name)
        readable = [stream for stream in streams if stream.codec_context is not None]
        if not readable:
            raise VideoError(f"{name} uses a video codec that cannot be read. Export it again as H.264 MP4.")
        if codec := RAW_STREAMS.get(container.format.name):
            raise _raw_stream(name, codec) if readable[0].width else _why_unreadable(path, name)
        track = pin.track if (pin := pin_of(path)) else None
        try:
            yield container, max(readable, key=lambda stream: (stream.index == track, _area(stream)))
        except av.FFmpegError as error:
            raise damaged(name) from error


def main_track(container: av.container.InputContainer) -> av.VideoStream:
    """The largest of those that move from start to end. Phones add stills, short clips and previews."""
    streams = [stream for stream in _picture_streams(container) if stream.codec_context is not None]
    if len(streams) == 1:
        return streams[0]
    frames, seconds = _extents(container, streams)
    moving = [stream for stream in streams if frames[stream.index] >= max(frames.values()) / 10]
    moving = [stream for stream in moving if frames[stream.index] > 1] or moving
    longest = max(seconds[stream.index] for stream in moving)
    whole = [stream for stream in moving if seconds[stream.index] >= 0.9 * longest - 1]
    return max(whole, key=lambda stream: (_area(stream), stream.disposition & av.stream.Disposition.default))


def _picture_streams(container: av.container.InputContainer) -> list[av.VideoStream]:
    return [
        each for each in container.streams.video if not each.disposition & av.stream.Disposition.attached_pic
    ]


def _area(stream: av.VideoStream) -> int:
    return stream.width * stream.height


def _extents(
    container: av.container.InputContainer, streams: list[av.VideoStream]
) -> tuple[dict[int, int], dict[int, float]]:
    """Each stream's frames and seconds. Only an MP4's header can be relied on for them."""
    if "mp4" in container.format.name and all(len(each.index_entries) for each in streams):
        return (
            {each.index: len(each.index_entries) for each in streams},
            {each.index: seconds_of(each, each.duration or 0) for each in streams},
        )
    frames, stamps = Counter[int](), dict[int, tuple[int, int]]()
    for packet in packets_of(container, *streams):
        index, stamp = packet.stream.index, packet.pts or packet.dts or 0
        if packet.size:
            first, last = stamps.get(index, (stamp, stamp))
            frames[index], stamps[index] = frames[index] + 1, (min(first, stamp), max(last, stamp))
    spans = {index: last - first for index, (first, last) in stamps.items()}
    return (
        {each.index: frames[each.index] for each in streams},
        {each.index: seconds_of(each, spans.get(each.index, 0)) for each in streams},
    )


def _raw_stream(name: str, codec: str) -> VideoError:
    return VideoError(
        f"{name} is a raw {codec} stream, with no container to give its frames' times. Export it from the "
        "recorder as MP4, or wrap it in one at the frame rate that it was filmed at."
    )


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
            # Some phones append data of their own, which is no box at all.
            return any(
                end > size and kind in (b"mdat", b"moov", b"moof") for kind, end in _mp4_boxes(file, size)
            )
        if head[:4] == b"RIFF" and head[8:] == b"AVI ":
            return _avi_ends_early(file, size)
        if int.from_bytes(head[:4]) == EBML_HEADER:
            return _matroska_end(file, size) > size
        if head[:4] == b"GIF8":
            file.seek(max(size - 64, 0))
            return not file.read().rstrip(b"\0\r\n").endswith(b"\0;")
    return False


def check_is_one_file(path: VideoFile, name: str) -> None:
    """Of finished MP4 or Matroska files that were joined byte by byte, FFmpeg reads a part without a word."""
    with path.open("rb") as file:
        head, size = file.read(12), file.seek(0, io.SEEK_END)
        if head[4:8] == b"ftyp":
            is_joined = sum(kind == b"ftyp" for kind, _ in _mp4_boxes(file, size)) > 1
        elif int.from_bytes(head[:4]) == EBML_HEADER:
            file.seek(min(_matroska_end(file, size), size))
            is_joined = int.from_bytes(file.read(4)) == EBML_HEADER
        else:
            return
    if is_joined:
        raise VideoError(
            f"{name} is several video files joined end to end, which cannot be read as one. Upload each "
            "of them by itself, or join them in a video editor."
        )


def _mp4_boxes(file: BinaryIO, size: int) -> Iterator[tuple[bytes, int]]:
    """The kind and the end of each one at the top level."""
    position = 0
    while position + 8 <= size:
        file.seek(position)
        length, kind, long_length = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\xff"))
        length = long_length if length == 1 else length
        if length < 8:
            return
        position += length
        yield kind, position


def _avi_ends_early(file: BinaryIO, size: int) -> bool:
    position = 0
    while position + 8 <= size:
        file.seek(position)
        kind, length = struct.unpack("<4sI", file.read(8))
        if kind != b"RIFF" or length == 0xFFFFFFFF:
            return False
        position += 8 + length
    return position > size


def _matroska_end(file: BinaryIO, size: int) -> int:
    """Where its own structure says that it ends."""
    position = 0
    while position < size:
        file.seek(position)
        header = file.read(12)
        id_width = 9 - header[0].bit_length()
        # Chrome's complete recordings can end with the first byte of another block.
        if id_width > 4 or len(header) <= id_width or not header[id_width]:
            return size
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
    return position
