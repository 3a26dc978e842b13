"""Answers about one log that serve for the next like it. An answer given with the upload comes first."""

import hashlib
import json
from collections.abc import Collection, Mapping

import numpy as np
from django.db.models import Q

from analytics.readers import label_key
from analytics.tracks import Track
from classroom.access.scrubbing import Scrubber, people_of_class
from classroom.models.consent import consenting
from classroom.models.sources import FoundPerson, KnownLayout, Source
from classroom.pipeline import Kind
from classroom.school.lessons.matching import Matcher

ANSWERS: dict[str, object] = {
    "unit": "",
    "time_zone": "",
    "day_first": None,
    "columns": {},
    "visit_events": None,
}

# Metres. A tag this near a seat is at that seat, given the sensors' error and a child's leaning about.
AT_SEAT = 0.75
FAR_FROM_SEAT = 1.5
# A smaller difference between the distances to two seats could be the sensors' bias.
CLEARLY_NEARER = 0.4
# A teacher does not spend nearly all of five minutes or more in one child's seat.
SEATED_SHARE, SEATED_SECONDS = 0.9, 300


def remember_answers(log: Source) -> None:
    """For the room. They outlive the log and any erasure, so one that holds a name is not kept."""
    if not log.findings.get("headings"):
        return
    answers = {name: getattr(log, name) for name, blank in ANSWERS.items() if getattr(log, name) != blank}
    if "visit_events" in answers:
        answers["visit_events"] = {
            event: event in answers["visit_events"] for event in dict(log.findings.get("events", ()))
        }
    names = Scrubber.hiding(people_of_class(log.lesson))
    answers = {
        key: value for key, value in answers.items() if not names.finds(json.dumps(value, ensure_ascii=False))
    }
    KnownLayout.objects.update_or_create(
        room=log.lesson.room, digest=_digest(log), defaults={"answers": answers}
    )


def recall_answers(log: Source) -> None:
    known = KnownLayout.objects.filter(room=log.lesson.room, digest=_digest(log)).first()
    answers = {
        name: value
        for name, value in (known.answers if known else {}).items()
        if getattr(log, name) == ANSWERS[name]
    }
    if events := answers.pop("visit_events", None):
        log.findings["known_events"] = list(events)
        answers["visit_events"] = [event for event, is_visit in events.items() if is_visit]
    vars(log).update(answers)
    log.findings["remembered"] = list(answers)
    log.save(update_fields=[*answers, "findings"])
    if not known:
        remember_answers(log)


def recall_people(log: Source, labels: Collection[str], matcher: Matcher) -> None:
    """Whom a user last took each label for in this class, or among this lesson's teachers in this room.

    A position log gives its labels with their tracks.
    """
    lesson = log.lesson
    named = FoundPerson.objects.filter(
        is_set_by_user=True, source__kind=log.kind, source__is_tapped=False
    ).filter(
        Q(source__lesson__school_class=lesson.school_class_id)
        | Q(source__lesson__room=lesson.room_id, person__in=matcher.teachers)
    )
    earlier = {label_key(each.label): each for each in named.order_by("source__lesson__date", "pk")}
    present = set(lesson.people_present().values_list("pk", flat=True))
    recalled = FoundPerson.objects.bulk_create(
        FoundPerson(
            source=log,
            label=label,
            person_id=last.person_id,
            is_left_out=last.is_left_out,
            is_set_by_user=True,
        )
        for label in labels
        if (last := earlier.get(label_key(label))) and not matcher.match(label)
        if last.is_left_out or last.person_id in present
    )
    if isinstance(labels, Mapping) and log.kind == Kind.POSITIONS:
        _doubt_tags(log, labels, recalled)
    if recalled:
        log.findings["remembered"] = [*log.findings.get("remembered", ()), "people"]


def _doubt_tags(log: Source, tracks: Mapping[str, Track], remembered: list[FoundPerson]) -> None:
    """Tags get swapped. One whose path is not like its last wearer's counts for nobody until a user says."""
    seats = {each.student_id: each.position for each in log.lesson.present_besides([]) if each.position}
    # Asking would store a path that may well be that of a child without consent.
    nameable = consenting().filter(pk__in=[each.person_id for each in remembered if each.person_id])
    for found in FoundPerson.objects.filter(pk__in=[each.pk for each in remembered], person__in=nameable):
        is_teacher = log.lesson.teachers.filter(pk=found.person_id or 0).exists()
        if seats and _contradicts(tracks[found.label].xy, seats, found.person_id, is_teacher):
            found.last_wearer_id, found.person_id, found.is_set_by_user = found.person_id, None, False
            found.save()


def _contradicts(
    path: np.ndarray, seats: Mapping[int, tuple[float, float]], wearer: int | None, is_teacher: bool
) -> bool:
    places = np.array(list(seats.values()))
    distances = np.linalg.norm(places - np.median(path, axis=0), axis=1)
    if is_teacher:
        is_seated = np.linalg.norm(path - places[distances.argmin()], axis=1) <= AT_SEAT
        return len(path) >= SEATED_SECONDS and is_seated.mean() >= SEATED_SHARE
    own = dict(zip(seats, distances.tolist(), strict=True)).get(wearer or 0, 0)
    return own > FAR_FROM_SEAT or own - distances.min() > CLEARLY_NEARER


def _digest(log: Source) -> str:
    headings = sorted(heading.casefold() for heading in log.findings["headings"])
    return hashlib.sha256(json.dumps([log.kind, headings]).encode()).hexdigest()
