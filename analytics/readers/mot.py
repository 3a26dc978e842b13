"""Boxes in a table: MOT's gt.txt, which counts frames from 1, or one with times, such as tracks.csv."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from analytics.errors import InputError
from analytics.readers.box_words import HEADINGS, cleaned, role_of, things_among, tone_of
from analytics.readers.camera import _boxes, _seconds
from analytics.readers.labels import read_label_codes
from analytics.readers.numbers import read_numbers, read_required_numbers
from analytics.readers.options import ReadOptions
from analytics.readers.rows import ABOVE_HEADER, LeftOut, Rows, Sheet
from analytics.readers.tables import Layout, Table, read_table, shortened
from analytics.readers.times import TIME_HEADINGS
from reid.research.labels import Labels

_COLUMNS = ["frame", "person", "left", "top", "width", "height", "flag", "class", "visibility"]
# MOTChallenge's, which hold where there is no labels.txt. The others are vehicles and the like.
_CLASSES = {1: "pedestrian", 2: "person on vehicle", 7: "static person"}
_NUMBER = re.compile(r"\s*-?\d+([.,]\d*)?([eE][-+]?\d+)?\s*")


def _has_numbers(row: list[str]) -> bool:
    return len(row) >= 6 and sum(bool(_NUMBER.fullmatch(cell)) for cell in row[:6]) >= 4


def _headed(sheet: Sheet, name: str) -> Sheet | None:
    def split() -> Rows:
        return ((number, row[0].split() if len(row) == 1 else row) for number, row in sheet.rows())

    wide = (row for _, row in sheet.top() if sum(map(bool, row)) >= 6)
    header = next(wide, [])
    # Under a header, the columns may be in any order.
    if header and not _has_numbers(header):
        return None
    top, first = next((row for row in split() if _has_numbers(row[1])), (0, []))
    if not first:
        return None
    # With ten columns, the last three are a place in the world.
    known = _COLUMNS[: 7 if len("\t".join(first).split()) > len(_COLUMNS) else len(first)]

    def rows() -> Rows:
        yield 0, known + [""] * (len(first) - len(known))
        for number, row in split():
            yield number, LeftOut([ABOVE_HEADER]) if number < top and "".join(row).strip() else row

    return replace(sheet, rows=rows, columns={role: role for role in known})


_LAYOUT = Layout(
    "A table of boxes that is not MOT's gt.txt",
    {
        **HEADINGS,
        "person": (*HEADINGS["person"], "student", "trackid", "track"),
        "time": TIME_HEADINGS,
        "frame": ("frame", "frameid"),
        **{side: (side, f"bb{side}", short) for side, short in zip(_COLUMNS[2:6], "xywh", strict=True)},
        "flag": ("notignored", "conf"),
        "class": ("class", "classid"),
    },
    required=tuple(_COLUMNS[1:6]),
    headerless=_headed,
)


def read_box_table(path: Path, name: str, companions: Mapping[str, Path]) -> Labels:
    """`companions` are labels.txt and seqinfo.ini, where there are any."""
    table = read_table(path, _LAYOUT, name=name, code_page=ReadOptions().code_page)
    table.require_rows()
    texts = {role: file.read_text("utf-8-sig", "replace") for role, file in companions.items()}
    kinds = _kinds(table, texts.get("labels.txt", ""))
    faults = {f"boxes of {shortened(thing)}": kinds == thing for thing in sorted(things_among(set(kinds)))}
    if "flag" in table:
        faults["boxes marked as ignored"] = read_numbers(table, "flag") == 0
    kept, dropped = table.drop(faults)
    if not kept.any():
        raise table.nothing_left(
            "box of a person", dropped, "A 0 in the seventh column marks a box as ignored."
        )
    people, roles, tones = (
        np.array([clean(label) for label in labels], object)[codes][kept]
        for role, clean in zip(HEADINGS, (cleaned, str.casefold, tone_of), strict=True)
        for codes, labels in [read_label_codes(table, role)]
    )
    for kind in set(kinds):
        roles[(roles == "") & (kinds[kept] == kind)] = role_of(kind)
    labels = Labels.of(
        _boxes(table)[kept],
        people,
        times=_seconds(table)[kept] if "time" in table else None,
        frames=None if "time" in table else _frames(table)[kept],
        roles=roles,
        skin_tones=tones,
        name=name,
    )
    facts = dict(re.findall(r"(\w+)\s*=\s*(\d{1,9})", texts.get("seqinfo.ini", "").casefold()))
    width, height, count = (int(facts.get(key, 0)) for key in ("imwidth", "imheight", "seqlength"))
    left_out = {reason: each.rows for reason, each in dropped.items()}
    return replace(labels, frame_size=(width, height), frame_count=count, left_out=left_out)


def _frames(table: Table) -> np.ndarray:
    if "frame" not in table:
        raise InputError(f"{table.name} has no time column and no frame column. Add the time, in seconds.")
    frames = read_required_numbers(table, "frame")
    if (is_wrong := (frames < 1) | (frames > 1e9) | (frames % 1 != 0)).any():
        raise InputError(f"{table.place('frame', int(is_wrong.argmax()))}. MOT counts whole frames, from 1.")
    return frames - 1


def _kinds(table: Table, listed: str) -> np.ndarray:
    names = {str(number): line for number, line in enumerate(listed.strip().splitlines(), 1)}
    names = names or {str(number): kind for number, kind in _CLASSES.items()}
    codes, classes = read_label_codes(table, "class")
    return np.array([names.get(each, f"class {each}") for each in classes], object)[codes]
