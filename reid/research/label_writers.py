"""Labels as CVAT for video 1.1 and as MOT."""

import io
import re
import zipfile
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from defusedcsv import csv

from reid.arrays import Groups
from reid.geometry.boxes import corners
from reid.research.errors import LabelError
from reid.research.labels import Labels, numbered
from reid.tracking.thresholds import TRACKING

_ATTRIBUTES = {"name": "people", "role": "roles", "skin_tone": "skin_tones"}
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def write_cvat(labels: Labels) -> bytes:
    """A track for each person. CVAT fills gaps of up to a second, and in longer ones they are `outside`."""
    count = _frame_count(labels)
    people = numbered(labels.people)[0]
    tracks = Groups(np.where(labels.people == "", -1 - np.arange(len(labels)), people))
    parts = [b'<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n']
    parts.append(_xml(_meta(labels, count)))
    for number, rows in enumerate(tracks.rows):
        track, own = Element("track", id=str(number), label="person"), labels.only(rows)
        goes_on = (np.diff(own.frames) == 1) | (np.diff(own.times) <= TRACKING.max_step_seconds)
        for row, is_last in enumerate([*~goes_on, True]):
            _add_box(track, own, row, is_outside=False)
            if is_last and own.frames[row] + 1 < count:
                _add_box(track, own, row, is_outside=True)
        parts.append(_xml(track))
    return b"".join([*parts, b"</annotations>\n"])


def write_mot(labels: Labels) -> bytes:
    """A zip as CVAT takes it. Roles are its classes, and `people.csv` says who each number is."""
    _frame_count(labels)
    codes, people = numbered(labels.people)
    is_numbered = all(re.fullmatch("0|[1-9][0-9]*|", person) for person in people)
    ids = [(person if is_numbered else str(at + 1)) if person else "-1" for at, person in enumerate(people)]
    classes, roles = numbered([" ".join(role.split()) or "person" for role in labels.roles])
    rows = (
        f"{frame + 1},{ids[code]},{','.join(f'{side:.2f}' for side in box)},1,{role + 1},1.0\n"
        for frame, code, box, role in zip(labels.frames, codes, labels.boxes, classes, strict=True)
    )
    key = io.StringIO()
    firsts = np.unique(codes, return_index=True)[1]
    csv.writer(key).writerows(
        [
            ("id", "person", "skin_tone"),
            *(row for row in zip(ids, people, labels.skin_tones[firsts], strict=True) if row[1]),
        ]
    )
    files = {"gt/gt.txt": "".join(rows), "gt/labels.txt": "\n".join(roles), "people.csv": key.getvalue()}
    if all(labels.frame_size) and labels.frame_count:
        files["seqinfo.ini"] = _sequence(labels)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def _frame_count(labels: Labels) -> int:
    if not len(labels):
        raise LabelError(f"{labels.name}: there is no box to write.")
    if labels.frames.min() < 0:
        raise LabelError(f"{labels.name} gives times, and this format counts frames. Give its video too.")
    return max(labels.frame_count, int(labels.frames.max()) + 1)


def _sequence(labels: Labels) -> str:
    width, height = labels.frame_size
    rate = f"frameRate={labels.frames[-1] / labels.times[-1]:.5g}\n" if labels.times[-1] > 0 else ""
    return (
        f"[Sequence]\nname=video\nimDir=img1\n{rate}seqLength={labels.frame_count}\n"
        f"imWidth={width}\nimHeight={height}\nimExt=.jpg\n"
    )


def _meta(labels: Labels, count: int) -> Element:
    meta = Element("meta")
    task = _add(meta, "task", size=count, mode="interpolation", start_frame=0, stop_frame=count - 1)
    attributes = _add(_add(_add(task, "labels"), "label", name="person"), "attributes")
    for name in _ATTRIBUTES:
        _add(
            attributes, "attribute", name=name, mutable=False, input_type="text", default_value="", values=""
        )
    if all(labels.frame_size):
        _add(task, "original_size", width=labels.frame_size[0], height=labels.frame_size[1])
    return meta


def _add(parent: Element, tag: str, **children: object) -> Element:
    element = SubElement(parent, tag)
    for name, value in children.items():
        SubElement(element, name).text = str(value)
    return element


def _add_box(track: Element, labels: Labels, row: int, *, is_outside: bool) -> None:
    edges = zip(("xtl", "ytl", "xbr", "ybr"), corners(labels.boxes[row]), strict=True)
    state = {
        "frame": labels.frames[row] + is_outside,
        "outside": int(is_outside),
        "occluded": 0,
        "keyframe": 1,
    }
    box = SubElement(track, "box", {name: str(value) for name, value in state.items()})
    box.attrib |= {name: f"{edge:.2f}" for name, edge in edges}
    box.tail = "\n"
    for name, column in _ATTRIBUTES.items():
        if value := getattr(labels, column)[row]:
            SubElement(box, "attribute", name=name).text = _NOT_IN_XML.sub(" ", value)


def _xml(element: Element) -> bytes:
    return tostring(element, "utf-8") + b"\n"
