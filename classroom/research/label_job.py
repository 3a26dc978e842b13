"""The job that times a video's frames, fits imported labels to them, and finds whose each track is."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from classroom.core.storage import local_path
from classroom.jobs.attempt import Attempt
from classroom.models.research import FrameTimes, LabelFile
from classroom.models.sources import Source
from classroom.models.videos import Figure
from classroom.research.labels import people_to_label, stored_frames
from classroom.school.lessons.matching import Matcher
from reid.errors import ReidError
from reid.geometry.boxes import paired_iou
from reid.research.frames import Frames, read_frames
from reid.research.labels import Labels

SAME_BOX, SAME_MOMENT = 0.5, 0.3
NO_CONSENT = 0


def check_labels(attempt: Attempt, source: Source) -> None:
    if (frames := stored_frames(source)) is None and source.file:
        with local_path(source.file, attempt.scratch) as path:
            frames = read_frames(path, name="the video")
    with attempt.finish():
        if frames:
            FrameTimes.objects.update_or_create(
                source=source, defaults={"packed": frames.times.astype("<f8").tobytes()}
            )
            for file in source.label_files.filter(is_checked=False):
                _check(file, frames)


def _check(file: LabelFile, frames: Frames) -> None:
    tracks, file.is_checked = list(file.tracks.all()), True
    try:
        fitted = _fitted([Labels.from_bytes(bytes(each.packed)) for each in tracks], frames)
    except ReidError as error:
        file.fault = str(error)
        file.tracks.all().delete()
    else:
        agreed = {file.study.pseudonym(each).casefold(): each.pk for each in people_to_label(file.source)}
        matcher, known = Matcher(file.source.lesson, by_seat=False), _known_boxes(file.source)
        taken: dict[int, set[int]] = {}
        for track, labels in zip(tracks, fitted, strict=True):
            # A track's number says nothing of who it is, even where a student's code is the same number.
            named = (
                None
                if track.label.isdigit()
                else agreed.get(track.label.casefold()) or matcher.match(track.label)
            )
            found = {each for each in (named, _lies_on(labels, known)) if each is not None}
            if not found <= set(agreed.values()):
                file.left_out += 1
                track.delete()
                continue
            if len(found) == 1 and taken.setdefault(person := found.pop(), set()).isdisjoint(
                labels.frames.tolist()
            ):
                track.person_id = person
                taken[person].update(labels.frames.tolist())
            track.packed = labels.to_bytes()
            track.save()
    file.save()


def _fitted(tracks: list[Labels], frames: Frames) -> list[Labels]:
    """Together, since one track alone may lie mostly beyond the picture's edge."""
    if not tracks:
        return []
    arrays = ("frames", "times", "boxes", "people", "roles", "skin_tones")
    joined: dict[str, Any] = {
        name: np.concatenate([getattr(each, name) for each in tracks]) for name in arrays
    }
    whole = replace(tracks[0], **joined).fitted(frames)
    ends = np.cumsum([len(each) for each in tracks])
    return [whole.only(rows) for rows in np.split(np.arange(ends[-1]), ends[:-1])]


def _known_boxes(source: Source) -> list[tuple[int, np.ndarray, np.ndarray]]:
    """A name that only rests on a seat could put a child without consent under a classmate's."""
    bases = [Figure.Basis.CONFIRMED, Figure.Basis.NO_CONSENT, Figure.Basis.UNKNOWN]
    figures = Figure.objects.filter(found_person__source=source, basis__in=bases).select_related(
        "found_person"
    )
    return [
        (each.found_person.person_id or NO_CONSENT, (own := each.boxes).times, own.boxes) for each in figures
    ]


def _lies_on(labels: Labels, known: list[tuple[int, np.ndarray, np.ndarray]]) -> int | None:
    """The person whose boxes most of the track's lie on."""
    counts: Counter[int] = Counter()
    for person, times, boxes in known:
        nearest = np.searchsorted((times[1:] + times[:-1]) / 2, labels.times)
        is_near = np.abs(times[nearest] - labels.times) <= SAME_MOMENT
        counts[person] += int((is_near & (paired_iou(labels.boxes, boxes[nearest]) >= SAME_BOX)).sum())
    return next((person for person, count in counts.most_common(1) if count > len(labels) / 2), None)
