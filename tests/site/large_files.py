"""Files at and past the limits, which are small on disk and quick to make."""

import io
import struct
import zipfile
import zlib
from fractions import Fraction
from itertools import chain, repeat

import av
import openpyxl

# Every reader finds its columns in this.
HEADER = b"name,time,x,y,students,activity,recording,left,top,width,height\n"
MEGABYTE = 10**6


def sparse(path, size, start=HEADER):
    with path.open("wb") as file:
        file.write(start)
        file.truncate(size)


def rows(path, count):
    path.write_bytes(HEADER + b"A,1\n" * count)


def filler(megabytes, unit=b" "):
    return repeat(unit * (MEGABYTE // len(unit)), megabytes)


def archive(path, entries):
    """Each entry is a series of chunks."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for name, chunks in entries.items():
            with packed.open(name, "w") as entry:
                entry.writelines(chunks)


def workbook(path, chunks):
    """The header, and then this XML."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(HEADER.decode().strip().split(","))
    book.save(file)
    with zipfile.ZipFile(file) as small:
        entries = {name: [small.read(name)] for name in small.namelist()}
    start, *end = entries["xl/worksheets/sheet1.xml"][0].partition(b"</sheetData>")
    archive(path, entries | {"xl/worksheets/sheet1.xml": chain([start], chunks, end)})


def oneroster(path, **changed):
    entries = {
        "users": [b"sourcedId,name\nu,Ada Okafor\n"],
        "classes": [b"sourcedId,title\nc,7A\n"],
        "enrollments": [b"classSourcedId,userSourcedId,role\nc,u,student\n"],
    }
    archive(path, {f"{name}.csv": chain(start, changed.get(name, ())) for name, start in entries.items()})


def png(path, width, height):
    """Transparent, with four bytes a pixel."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    packer = zlib.compressobj(1)
    pixels = b"".join(map(packer.compress, repeat(bytes(1 + 4 * width), height))) + packer.flush()
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", pixels) + chunk(b"IEND", b""))


def video(path, times, size=(64, 48), kind="mp4", last_seconds=1):
    """One black frame, stored again for each time."""
    with av.open(str(path), "w", format=kind) as container:
        options = {"preset": "ultrafast", "tune": "zerolatency", "threads": "1"}
        stream = container.add_stream("libx264", rate=1, width=size[0], height=size[1], options=options)
        frame = av.VideoFrame(*size, "yuv420p")
        for plane in frame.planes:
            plane.update(bytes(plane.buffer_size))
        [coded] = map(bytes, [*stream.encode(frame), *stream.encode()])
        for time in times:
            packet = av.Packet(coded)
            packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1), True
            packet.pts = packet.dts = time
            packet.duration = last_seconds if time == times[-1] else 1
            container.mux(packet)


def growing_video(path, size):
    """It starts small, as a browser's recording can."""
    parts = []
    for times, own in [(range(10), (64, 48)), (range(10, 13), size)]:
        video(path, times, own, "mpegts")
        parts.append(path.read_bytes())
    path.write_bytes(b"".join(parts))
