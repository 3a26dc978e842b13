"""A log that holds many lessons. Each other lesson gets a plain log of its own part, and nothing else."""

import datetime
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils.translation import gettext as _

from analytics.errors import InputError
from analytics.lessons import natural_order
from analytics.readers import ObservationLog, PositionLog
from analytics.scoring import Observation
from analytics.tracks import Track
from analytics.writers import observations_csv, positions_csv
from classroom.inputs.sources.services import add_source
from classroom.jobs.attempt import Attempt
from classroom.jobs.queue import enqueue
from classroom.models.lessons import Lesson
from classroom.models.sources import Source
from classroom.pipeline import Work
from classroom.school.consent.services import check_teachers_consent

MOST_PARTS = 500


@dataclass(frozen=True)
class Part:
    """A lesson of the file, or a day of a dated file that names no lessons."""

    first: float
    last: float
    as_csv: Callable[[], bytes]


def position_parts(log: PositionLog, own: Lesson) -> dict[str, Part]:
    parts: dict[str, dict[str, Track]] = defaultdict(dict)
    for (lesson, label), track in log.tracks.items():
        if lesson or not log.is_absolute:
            parts[lesson][label] = track
            continue
        while len(track) and len(parts) <= MOST_PARTS:
            day = own.local_time(track.times[0]).date()
            midnight = Lesson(date=day + datetime.timedelta(1), time_zone=own.time_zone).unix_time()
            parts[str(day)][label], track = track.between(0, midnight), track.between(midnight, float("inf"))
    return {
        key: Part(
            float(min(track.times[0] for track in tracks.values())),
            float(max(track.times[-1] for track in tracks.values())),
            partial(positions_csv, tracks),
        )
        for key, tracks in parts.items()
    }


def observation_parts(log: ObservationLog, own: Lesson) -> dict[str, Part]:
    parts: dict[str, list[Observation[str]]] = defaultdict(list)
    for lesson, rows in log.observations.items():
        for row in rows:
            parts[lesson or (str(own.local_time(row.start).date()) if log.is_absolute else "")].append(row)
    return {
        key: Part(rows[0].start, max(row.end for row in rows), partial(observations_csv, rows))
        for key, rows in parts.items()
    }


@transaction.atomic
def send_parts(log: Source, lessons: Mapping[str, Lesson]) -> None:
    """By the keys in the log's findings. The job that reads the log does the copying."""
    for key, lesson in lessons.items():
        if lesson == log.lesson:
            log.lesson_key = key
        elif lesson.room_id != log.lesson.room_id:
            raise ValidationError(_("Choose a lesson in the same room."))
        else:
            check_teachers_consent(lesson, on_video=False)
            log.parts_to_send[key] = lesson.pk
    log.save(update_fields=["lesson_key", "parts_to_send"])
    enqueue(Work.READ, lesson=log.lesson, source=log)


def settle_parts(attempt: Attempt, log: Source, parts: Mapping[str, Part], *, is_absolute: bool) -> None:
    """Notes the parts among the findings, and copies those that a user has sent on."""
    log.findings["parts"] = [
        {"key": key, "first": parts[key].first, "last": parts[key].last, "is_absolute": is_absolute}
        for key in sorted(parts, key=natural_order)[:MOST_PARTS]
    ]
    for key, pk in list(log.parts_to_send.items()):
        lesson = Lesson.objects.filter(pk=pk).first()
        content = parts[key].as_csv() if lesson and key in parts and not log.is_purge_due else b""
        with attempt.checkpoint():
            del log.parts_to_send[key]
            refusal = _copy(log, key, lesson, content) if lesson and content else ""
            log.save(update_fields=["parts_to_send", "findings"])
        if refusal:
            raise InputError(refusal)


def _copy(log: Source, key: str, lesson: Lesson, content: bytes) -> str:
    copy = Source(
        lesson=lesson,
        kind=log.kind,
        name=log.name,
        uploaded_by=log.uploaded_by,
        is_teachers=log.is_teachers,
        lesson_key=key[:200],
    )
    try:
        add_source(copy, content=ContentFile(content))
    except ValidationError as error:
        return " ".join(error.messages)
    # Copying must not make the rows outlast their retention time.
    Source.objects.filter(pk=copy.pk).update(uploaded_at=log.uploaded_at)
    log.findings.setdefault("sent", {})[key] = lesson.pk
    return ""
