"""CVAT for video 1.1. Its frame numbers are the video's own, whatever the task's start and step."""

import math
import re
from array import array
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from analytics.errors import InputError
from analytics.readers.box_words import HEADINGS, cleaned, role_of, things_among, tone_of
from analytics.readers.labels import label_key
from analytics.readers.tables import shortened, split_heading
from reid.geometry.boxes import from_corners
from reid.research.labels import Labels

_EXPORT = "Export the task as “CVAT for video 1.1”."
_EDGES = ("xtl", "ytl", "xbr", "ybr")


def read_cvat(path: Path, name: str) -> Labels:
    boxes, meta = _Boxes(name), Element("meta")
    try:
        open_elements: list[Element] = []
        for event, element in ElementTree.iterparse(path, ("start", "end")):
            if event == "start":
                open_elements.append(element)
                continue
            open_elements.pop()
            if element.tag == "meta":
                meta = element
            elif element.tag == "image":
                raise InputError(f"{name} is “CVAT for images”, which has no tracks. {_EXPORT}")
            elif open_elements and (track := open_elements[-1]).tag == "track":
                boxes.add(shortened(track.get("id", "")), track.get("label", ""), element)
                del track[:]  # One track can be most of the file.
    except (ParseError, DefusedXmlException, LookupError) as error:
        raise InputError(f"{name} is damaged, or is not from CVAT ({error}). {_EXPORT}") from error
    if len(meta.findall(".//task")) > 1:
        raise InputError(f"{name} is of a project with several videos. {_EXPORT}")
    labels = boxes.labels()
    start, stop, step, width, height = (
        int(found[0]) if (found := re.search(r"\d{1,9}", meta.findtext(f".//{tag}", ""))) else usual
        for tag, usual in (
            ("start_frame", 0),
            ("stop_frame", int(labels.frames.max())),
            ("frame_filter", 1),
            ("original_size/width", 0),
            ("original_size/height", 0),
        )
    )
    strays = labels.frames[
        (labels.frames < start) | (labels.frames > stop) | ((labels.frames - start) % max(step, 1) != 0)
    ]
    if len(strays):
        raise InputError(
            f"{name} has a box in frame {strays[0]}, but its task has frames {start} to {stop} in steps of "
            f"{step}. {_EXPORT}"
        )
    return replace(labels, frame_size=(width, height))


class _Boxes:
    def __init__(self, name: str) -> None:
        self.name = name
        self.numbers = array("d")
        self.texts: list[tuple[str, str, str, str]] = []
        self.left_out = Counter[str]()
        self._spellings: dict[str, str] = {}
        self._described = cache(self._describe)

    def add(self, number: str, kind: str, shape: Element) -> None:
        if shape.get("outside") in ("1", "true", "True") or shape.tag == "attribute":
            return
        if shape.tag != "box":
            self.left_out["shapes that are not boxes"] += 1
            return
        try:
            frame, edges = int(shape.get("frame", "")), [float(shape.get(edge, "")) for edge in _EDGES]
            if not all(math.isfinite(value) and abs(value) < 1e9 for value in (frame, *edges)):
                raise ValueError
        except (ValueError, OverflowError):
            raise InputError(
                f"{self.name}, track {number}: a box lacks a number for its frame or its edges. {_EXPORT}"
            ) from None
        if edges[2] <= edges[0] or edges[3] <= edges[1]:
            self.left_out["boxes of no size"] += 1
            return
        self.numbers.extend([frame, *edges])
        attributes = tuple((each.get("name", ""), each.text or "") for each in shape.iter("attribute"))
        self.texts.append(self._described(number, kind, attributes))

    def labels(self) -> Labels:
        if not self.texts:
            raise InputError(f"{self.name} has no track of boxes. Draw rectangles as tracks. {_EXPORT}")
        numbers = np.array(self.numbers).reshape(-1, 5)
        kinds, people, roles, tones = np.array(self.texts, object).T
        kept = np.ones(len(kinds), bool)
        for thing in sorted(things_among(set(kinds))):
            self.left_out[f"boxes labelled “{shortened(thing)}”"] = int((kinds == thing).sum())
            kept &= kinds != thing
        labels = Labels.of(
            from_corners(numbers[kept, 1:]),
            people[kept],
            frames=numbers[kept, 0],
            roles=roles[kept],
            skin_tones=tones[kept],
            name=self.name,
        )
        return replace(labels, left_out=dict(self.left_out))

    def _describe(
        self, number: str, kind: str, attributes: tuple[tuple[str, str], ...]
    ) -> tuple[str, str, str, str]:
        given = {split_heading(key)[0]: cleaned(value) for key, value in attributes}
        person, role, tone = (
            next(filter(None, map(given.get, headings)), "") for headings in HEADINGS.values()
        )
        person = self._spellings.setdefault(label_key(person), person) or f"track {number}"
        return kind, person, role.casefold() or role_of(kind), tone_of(tone)
