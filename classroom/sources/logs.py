"""The job that reads a position or observation log into a lesson.

When a purge is due, what was kept of the log also replaces the stored file. Cutting rows out of the
upload instead would leave a name in a column, a title or a sheet that nobody reads.
"""

import uuid
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from analytics import scoring
from analytics.errors import InputError
from analytics.readers import ReadOptions, label_key, read_observations, read_positions
from analytics.writers import observations_csv, positions_csv
from classroom.consent.models import consenting
from classroom.consent.scrubbing import scrubber_for
from classroom.deletion import delete_files_on_commit
from classroom.jobs.attempt import Attempt
from classroom.jobs.queue import update_results
from classroom.rooms.services import metres_per_unit
from classroom.sources import fit
from classroom.sources.labels import keepable_labels
from classroom.sources.matching import TEACHER, Matcher
from classroom.sources.models import FoundPerson, Kind, Observation, Positions, Source
from classroom.sources.services import delete_source, stored_name
from classroom.storage import local_path

# Seconds. Rows this near a lesson are of the same class, coming in or leaving.
COMING_AND_GOING = 600


def read_log(attempt: Attempt, source: Source) -> None:
    try:
        if source.kind == Kind.POSITIONS:
            _read_positions(attempt, source)
        else:
            _read_observations(attempt, source)
    except InputError:
        with attempt.checkpoint():
            if source.is_purge_due:
                delete_source(source)
            else:
                # What an earlier reading stored no longer holds.
                _clear(source)
                _record_reading(source, times=[], is_absolute=False, dropped={})
        raise


def _read_positions(attempt: Attempt, source: Source) -> None:
    with local_path(source.file) as path:
        log = read_positions(path, _options(source), name=source.name)
    key = fit.choose_lesson(source, {lesson for lesson, _person in log.tracks})
    tracks = {person: track for (lesson, person), track in log.tracks.items() if lesson == key}
    start, end = fit.lesson_window(source, [track.times for track in tracks.values()], log.is_absolute)
    tracks = {label: kept for label, track in tracks.items() if len(kept := track.between(start, end))}
    fit.check_inside_room(source, list(tracks.values()))
    source.labels_elsewhere = _keys(
        label
        for (lesson, label), track in log.tracks.items()
        if lesson != key or _is_elsewhere(track.times[0], track.times[-1], start, end)
    )
    with attempt.finish():
        matcher = Matcher(source.lesson, by_seat=False)
        if "" in tracks:
            tracks[_label_of_only_person(source, matcher)] = tracks.pop("")
        _clear(source)
        found = keepable_labels(source, tracks, matcher)
        Positions.objects.bulk_create(
            Positions(found_person=each, packed=tracks[label].to_bytes()) for label, each in found.items()
        )
        times = [time for track in tracks.values() for time in (track.times[0], track.times[-1])]
        _record_reading(source, times=times, is_absolute=log.is_absolute, dropped=log.dropped)
        if source.is_purge_due:
            _replace_file(source, positions_csv({label: tracks[label] for label in found}) if found else b"")


def _read_observations(attempt: Attempt, source: Source) -> None:
    with local_path(source.file) as path:
        log = read_observations(path, _options(source), name=source.name)
    key = fit.choose_lesson(source, set(log.observations))
    rows = log.observations[key]
    start, end = fit.lesson_window(
        source, [[row.start for row in rows], [row.end for row in rows]], log.is_absolute
    )
    rows = [row for row in rows if row.end >= start and row.start < end]
    fit.check_observation_count(source, len(rows))
    source.labels_elsewhere = _keys(
        label
        for lesson, its_rows in log.observations.items()
        for row in its_rows
        if lesson != key or _is_elsewhere(row.start, row.end, start, end)
        for label in row.students
    )
    with attempt.finish():
        _clear(source)
        labels = dict.fromkeys(label for row in rows for label in row.students)
        found = keepable_labels(source, labels, Matcher(source.lesson, by_seat=True))
        kept = _keepable_observations(source, rows, found)
        _store_observations(source, kept, found)
        times = [time for row in rows for time in (max(row.start, start), min(row.end, end))]
        _record_reading(source, times=times, is_absolute=log.is_absolute, dropped=log.dropped)
        if source.is_purge_due:
            _replace_file(source, observations_csv(kept) if kept else b"")


def _options(source: Source) -> ReadOptions:
    return ReadOptions(
        metres_per_unit=metres_per_unit(source.lesson.room, source.unit),
        time_zone=settings.TIME_ZONE,
        day_first=source.day_first,
        date=source.lesson.date,
    )


def _is_elsewhere(first: float, last: float, start: float, end: float) -> bool:
    return first < start - COMING_AND_GOING or last > end + COMING_AND_GOING


def _keys(labels: Iterable[str]) -> list[str]:
    return sorted({label_key(label) for label in set(labels) if label})


def _label_of_only_person(source: Source, matcher: Matcher) -> str:
    stem = PurePath(source.name).stem
    return TEACHER if source.is_teachers and not matcher.candidates(stem) else stem


def _keepable_observations(
    source: Source, rows: Sequence[scoring.Observation], found: dict[str, FoundPerson]
) -> list[scoring.Observation]:
    """Every row says what the teacher did, so it takes a teacher's consent as well."""
    if not source.lesson.teachers.filter(pk__in=consenting()).exists():
        return []
    scrub = scrubber_for(source.lesson)
    return [
        replace(row, students=students, event=scrub(row.event))
        for row in rows
        if (students := tuple(label for label in row.students if label in found)) or not row.students
    ]


def _store_observations(
    source: Source, rows: Sequence[scoring.Observation], found: dict[str, FoundPerson]
) -> None:
    stored = Observation.objects.bulk_create(
        Observation(source=source, start=row.start, end=row.end, event=row.event) for row in rows
    )
    link = Observation.students.through
    link.objects.bulk_create(
        link(observation=observation, foundperson=found[label])
        for observation, row in zip(stored, rows, strict=True)
        for label in set(row.students)
    )


def _clear(source: Source) -> None:
    Positions.objects.filter(found_person__source=source).delete()
    source.observations.all().delete()


def _record_reading(
    source: Source, *, times: Sequence[float], is_absolute: bool, dropped: dict[str, int]
) -> None:
    source.first_time, source.last_time = min(times, default=None), max(times, default=None)
    source.is_absolute, source.dropped = is_absolute, dropped
    source.save(update_fields=["first_time", "last_time", "is_absolute", "dropped", "labels_elsewhere"])
    update_results(source.lesson)


def _replace_file(source: Source, content: bytes) -> None:
    if not content:
        delete_source(source)
        return
    delete_files_on_commit([source.file.name])
    Source.objects.filter(pk=source.pk).update(
        file=default_storage.save(stored_name(uuid.uuid4()), ContentFile(content)),
        name=scrubber_for(source.lesson)(source.name),
        labels_elsewhere=[],
        is_purge_due=False,
        purged_at=timezone.now(),
    )
