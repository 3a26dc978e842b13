"""Answers about one log that serve for the next like it. An answer given with the upload comes first."""

import hashlib
import json
from collections.abc import Collection

from django.db.models import Q

from analytics.readers import label_key
from classroom.consent.scrubbing import Scrubber, people_of_class
from classroom.sources.matching import Matcher
from classroom.sources.models import FoundPerson, KnownLayout, Source

ANSWERS: dict[str, object] = {
    "unit": "",
    "time_zone": "",
    "day_first": None,
    "columns": {},
    "visit_events": None,
}


def remember_answers(log: Source) -> None:
    """For the room. They outlive the log and any erasure, so one that holds a name is not kept."""
    if not log.findings.get("headings"):
        return
    answers = {name: getattr(log, name) for name, blank in ANSWERS.items() if getattr(log, name) != blank}
    if "visit_events" in answers:
        answers["visit_events"] = {
            event: event in answers["visit_events"] for event in log.findings.get("events", ())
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
    """Whom a user last took each label for in this class, or among this lesson's teachers in this room."""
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
    if recalled:
        log.findings["remembered"] = [*log.findings.get("remembered", ()), "people"]


def _digest(log: Source) -> str:
    headings = sorted(heading.casefold() for heading in log.findings["headings"])
    return hashlib.sha256(json.dumps([log.kind, headings]).encode()).hexdigest()
