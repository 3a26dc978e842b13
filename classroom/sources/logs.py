"""The job that reads a position or observation log into a lesson."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePath

from django.conf import settings
from django.utils.translation import gettext as _

from analytics import scoring
from analytics.errors import InputError
from analytics.readers import ReadOptions, read_observations, read_positions
from analytics.tracks import Track
from classroom.consent.models import consenting
from classroom.jobs.attempt import Attempt
from classroom.jobs.queue import update_results
from classroom.rooms.services import metres_per_unit
from classroom.sources import fit
from classroom.sources.matching import TEACHER, Matcher
from classroom.sources.models import FoundPerson, Kind, Observation, Positions, Source
from classroom.storage import local_path

MOST_LABELS = 500
LONGEST_LABEL = 255


def read_log(attempt: Attempt, source: Source) -> None:
    try:
        if source.kind == Kind.POSITIONS:
            _read_positions(attempt, source)
        else:
            _read_observations(attempt, source)
    except InputError:
        # What an earlier reading stored no longer holds.
        with attempt.checkpoint():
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
    with attempt.finish():
        matcher = Matcher(source.lesson, by_seat=False)
        if "" in tracks:
            tracks[_label_of_only_person(source, matcher)] = tracks.pop("")
        _clear(source)
        found, withheld = _sync_found_people(source, tracks, matcher)
        _store_tracks((found[label], track) for label, track in tracks.items() if label not in withheld)
        times = [time for track in tracks.values() for time in (track.times[0], track.times[-1])]
        _record_reading(source, times=times, is_absolute=log.is_absolute, dropped=log.dropped)


def _read_observations(attempt: Attempt, source: Source) -> None:
    with local_path(source.file) as path:
        log = read_observations(path, _options(source), name=source.name)
    rows = log.observations[fit.choose_lesson(source, set(log.observations))]
    start, end = fit.lesson_window(
        source, [[row.start for row in rows], [row.end for row in rows]], log.is_absolute
    )
    rows = [row for row in rows if row.end >= start and row.start < end]
    fit.check_observation_count(source, len(rows))
    with attempt.finish():
        _clear(source)
        labels = dict.fromkeys(label for row in rows for label in row.students)
        found, withheld = _sync_found_people(source, labels, Matcher(source.lesson, by_seat=True))
        _store_observations(source, rows, {label: found[label] for label in labels if label not in withheld})
        times = [time for row in rows for time in (max(row.start, start), min(row.end, end))]
        _record_reading(source, times=times, is_absolute=log.is_absolute, dropped=log.dropped)


def _options(source: Source) -> ReadOptions:
    return ReadOptions(
        metres_per_unit=metres_per_unit(source.lesson.room, source.unit),
        time_zone=settings.TIME_ZONE,
        day_first=source.day_first,
        date=source.lesson.date,
    )


def _label_of_only_person(source: Source, matcher: Matcher) -> str:
    stem = PurePath(source.name).stem
    return TEACHER if source.is_teachers and not matcher.candidates(stem) else stem


def _sync_found_people(
    source: Source, labels: Collection[str], matcher: Matcher
) -> tuple[dict[str, FoundPerson], set[str]]:
    """The row for each label, and the labels of which nothing may be stored."""
    if len(labels) > MOST_LABELS or any(len(label) > LONGEST_LABEL for label in labels):
        raise InputError(
            _(
                "%(file)s names more than %(most)d people, or has whole sentences for names. "
                "Check its columns."
            )
            % {"file": source.name, "most": MOST_LABELS}
        )
    source.found_people.exclude(label__in=list(labels)).filter(is_set_by_user=False).delete()
    found = {each.label: each for each in source.found_people.all()}
    nameable = set(consenting().values_list("pk", flat=True))
    for label in labels:
        each = found.setdefault(label, FoundPerson(source=source, label=label))
        if not each.is_set_by_user:
            each.person_id = matcher.match(label)
            each.save()
    withheld = {
        label
        for label, each in found.items()
        if each.is_left_out or (each.person_id is not None and each.person_id not in nameable)
    }
    source.named_after_id = matcher.match(PurePath(source.name).stem)
    return found, withheld


def _store_tracks(tracks: Iterable[tuple[FoundPerson, Track]]) -> None:
    Positions.objects.bulk_create(
        Positions(found_person=found, packed=track.to_bytes()) for found, track in tracks
    )


def _store_observations(
    source: Source, rows: Sequence[scoring.Observation], found: dict[str, FoundPerson]
) -> None:
    kept = [row for row in rows if not row.students or any(label in found for label in row.students)]
    stored = Observation.objects.bulk_create(
        Observation(source=source, start=row.start, end=row.end, event=row.event) for row in kept
    )
    link = Observation.students.through
    link.objects.bulk_create(
        link(observation=observation, foundperson=found[label])
        for observation, row in zip(stored, kept, strict=True)
        for label in set(row.students)
        if label in found
    )


def _clear(source: Source) -> None:
    Positions.objects.filter(found_person__source=source).delete()
    source.observations.all().delete()


def _record_reading(
    source: Source, *, times: Sequence[float], is_absolute: bool, dropped: dict[str, int]
) -> None:
    source.first_time, source.last_time = min(times, default=None), max(times, default=None)
    source.is_absolute, source.dropped = is_absolute, dropped
    source.save(update_fields=["first_time", "last_time", "is_absolute", "dropped", "named_after"])
    update_results(source.lesson)
