"""The job that reads a position or observation log into a lesson, and cuts it down if that is due."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path, PurePath

from django.utils.translation import gettext as _

from analytics import scoring
from analytics.errors import InputError, MissingAnswer
from analytics.readers import (
    ReadOptions,
    label_key,
    listed,
    observations,
    positions,
    read_observations,
    read_positions,
)
from analytics.readers.tables import Dropped, Layout, outline_table
from analytics.writers import observations_csv, positions_csv
from classroom.access.scrubbing import scrubber_for
from classroom.core.storage import local_path
from classroom.inputs.logs import cutting, fit
from classroom.inputs.logs.labels import sort_labels
from classroom.inputs.logs.parts import Part, observation_parts, position_parts, settle_parts
from classroom.inputs.logs.remembering import recall_answers
from classroom.inputs.sources.locking import lock_away
from classroom.jobs.attempt import Attempt
from classroom.jobs.queue import update_results
from classroom.models.consent import consenting
from classroom.models.sources import FoundPerson, Observation, Positions, Source
from classroom.school.lessons.matching import TEACHER, Matcher
from classroom.school.removed import RemovedStudents
from classroom.school.rooms.services import metres_per_unit

# Seconds. Rows this near a lesson are of the same class, coming in or leaving.
COMING_AND_GOING = 600
MOST_EVENTS = 100


def read_position_log(attempt: Attempt, source: Source) -> None:
    _read_log(attempt, source, positions.LAYOUT, _read_positions)


def read_observation_log(attempt: Attempt, source: Source) -> None:
    _read_log(attempt, source, observations.LAYOUT, _read_observations)


def _read_log(
    attempt: Attempt, source: Source, layout: Layout, read: Callable[[Attempt, Source, Path], None]
) -> None:
    if not source.file:
        with attempt.finish():
            if source.is_purge_due:
                cutting.keep_only_what_was_read(source)
        return
    try:
        with local_path(source.file, attempt.scratch) as path:
            if not (source.findings or source.purged_at):
                _look_at_header(attempt, source, path, layout)
            source.findings["question"] = ""
            read(attempt, source, path)
    except InputError as error:
        with attempt.checkpoint():
            _record_failure(attempt, source, error)
        raise


def _record_failure(attempt: Attempt, source: Source, error: InputError) -> None:
    if isinstance(error, MissingAnswer):
        source.findings["question"] = error.question
        if error.choices:
            _note_events(source, {event: event in (source.visit_events or ()) for event in error.choices})
    if source.is_purge_due:
        source.findings.pop("first_rows", None)
    if _is_only_for_consent(attempt, source):
        source.save(update_fields=["findings"])
    else:
        # What an earlier reading stored no longer holds.
        _clear(source)
        _record_reading(attempt, source, times=[], is_absolute=False, dropped={})
        update_results(source.lesson)
    if source.is_purge_due:
        cutting.cannot_be_read(source)


def _is_only_for_consent(attempt: Attempt, source: Source) -> bool:
    """Then the log was read before, and what classmates have from it must stay as it is."""
    return attempt.job.for_consent_of is not None and source.first_time is not None


def _look_at_header(attempt: Attempt, source: Source, path: Path, layout: Layout) -> None:
    source.findings = asdict(outline_table(path, layout, name=source.name, code_page=ReadOptions().code_page))
    with attempt.checkpoint():
        recall_answers(source)


def _read_positions(attempt: Attempt, source: Source, path: Path) -> None:
    log = read_positions(path, _options(source), name=source.name)
    source.findings["has_dates"] = log.clock.kind == "date"
    source.labels_elsewhere = _keys(label for _lesson, label in log.tracks)
    parts = position_parts(log, source.lesson)
    settle_parts(attempt, source, parts, is_absolute=log.is_absolute)
    key = _choose(source, parts, {lesson for lesson, _person in log.tracks}, log.is_absolute)
    whole = {person: track for (lesson, person), track in log.tracks.items() if lesson == key}
    start, end = fit.lesson_window(source, [track.times for track in whole.values()], log.is_absolute)
    tracks = {label: kept for label, track in whole.items() if len(kept := track.between(start, end))}
    fit.check_inside_room(source, list(tracks.values()))
    source.labels_elsewhere = _keys(
        label
        for (lesson, label), track in log.tracks.items()
        if lesson != key or _is_elsewhere(track.times[0], track.times[-1], start, end)
    )
    with attempt.finish():
        matcher, removed = Matcher(source.lesson, by_seat=False), RemovedStudents()
        if "" in tracks:
            tracks[_label_of_only_person(source, matcher, removed)] = tracks.pop("")
        _clear(source)
        labels = sort_labels(source, tracks, matcher, removed)
        Positions.objects.bulk_create(
            Positions(found_person=each, packed=tracks[label].to_bytes())
            for label, each in labels.stored.items()
        )
        times = [time for track in tracks.values() for time in (track.times[0], track.times[-1])]
        stages = (log.tracks.values(), whole.values(), tracks.values())
        dropped = log.dropped | _narrowed(
            [sum(int(track.readings.sum()) for track in each) for each in stages]
        )
        _record_reading(attempt, source, times=times, is_absolute=log.is_absolute, dropped=dropped)
        if labels.must_wait:
            lock_away(source)
        elif source.is_purge_due:
            staying = {label: track for label, track in tracks.items() if label in labels.in_file}
            cutting.replace_file(source, positions_csv(staying) if staying else b"")
        elif labels.has_removed or cutting.mentions(removed, source):
            cutting.cut_down_soon(source)


def _read_observations(attempt: Attempt, source: Source, path: Path) -> None:
    known = Matcher(source.lesson, by_seat=True)
    options = replace(_options(source), is_student=lambda label: bool(known.candidates(label)))
    log = read_observations(path, options, name=source.name)
    source.findings["has_dates"] = log.clock.kind == "date"
    source.labels_elsewhere = _keys(
        label for rows in log.observations.values() for row in rows for label in row.students
    )
    _note_events(source, log.events)
    if "known_events" in source.findings and (new := log.events.keys() - source.findings["known_events"]):
        message = _("%(file)s has events that the last log had not: %(events)s. Say which are visits.")
        raise MissingAnswer(message % {"file": source.name, "events": listed(sorted(new))}, "visit_events")
    parts = observation_parts(log, source.lesson)
    settle_parts(attempt, source, parts, is_absolute=log.is_absolute)
    key = _choose(source, parts, set(log.observations), log.is_absolute)
    whole = log.observations[key]
    start, end = fit.lesson_window(
        source, [[row.start for row in whole], [row.end for row in whole]], log.is_absolute
    )
    rows = [row for row in whole if row.end >= start and row.start < end]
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
        named, removed = dict.fromkeys(label for row in rows for label in row.students), RemovedStudents()
        labels = sort_labels(source, named, Matcher(source.lesson, by_seat=True), removed)
        # Every row says what the teacher did, so it takes a teacher's consent as well.
        if source.lesson.has_teacher_among(consenting()):
            _store_observations(source, _only_about(labels.stored, source, rows, removed), labels.stored)
        times = [time for row in rows for time in (max(row.start, start), min(row.end, end))]
        dropped = log.dropped | _narrowed([sum(map(len, log.observations.values())), len(whole), len(rows)])
        _record_reading(attempt, source, times=times, is_absolute=log.is_absolute, dropped=dropped)
        if labels.must_wait:
            lock_away(source)
        elif source.is_purge_due:
            kept = _only_about(labels.in_file, source, rows, removed)
            cutting.replace_file(source, observations_csv(kept) if kept else b"")
        elif labels.has_removed or cutting.mentions(removed, source, {row.event for row in whole}):
            cutting.cut_down_soon(source)


def _options(source: Source) -> ReadOptions:
    return ReadOptions(
        metres_per_unit=metres_per_unit(source.lesson.kept_room, source.unit),
        time_zone=source.time_zone or source.lesson.time_zone,
        day_first=source.day_first,
        date=source.lesson.date,
        # A purged log is a plain one of our own.
        columns={} if source.purged_at else source.columns,
        visit_events=None if source.purged_at else source.visit_events,
    )


def _choose(source: Source, parts: Mapping[str, Part], lessons: set[str], is_absolute: bool) -> str:
    """The days of a file that names no lessons are told apart by the lesson's time instead."""
    spans = {key: (parts[key].first, parts[key].last) if key in parts else (0, 0) for key in lessons}
    return fit.choose_lesson(source, spans, is_absolute)


def _note_events(source: Source, events: Mapping[str, bool]) -> None:
    """Each with whether it is a visit. An observer's free notes are too many to choose from."""
    source.findings["events"] = list(map(list, events.items())) if len(events) <= MOST_EVENTS else []


def _narrowed(rows: Sequence[int]) -> dict[str, Dropped]:
    """From the rows in the file, in its lesson and in the lesson's time.

    Those left out for want of consent are not counted: that would tell how often one child was visited.
    """
    reasons = ("another lesson", "a time outside this lesson")
    return {
        reason: Dropped(more - fewer, [])
        for reason, (more, fewer) in zip(reasons, pairwise(rows), strict=True)
        if more > fewer
    }


def _is_elsewhere(first: float, last: float, start: float, end: float) -> bool:
    return first < start - COMING_AND_GOING or last > end + COMING_AND_GOING


def _keys(labels: Iterable[str]) -> list[str]:
    return sorted({label_key(label) for label in set(labels) if label})


def _label_of_only_person(source: Source, matcher: Matcher, removed: RemovedStudents) -> str:
    stem = PurePath(source.name).stem
    was_matched = source.found_people.filter(label=stem, is_set_by_user=False).exclude(person=None).exists()
    is_students = was_matched or matcher.candidates(stem) or removed.scrub(stem) != stem
    return TEACHER if source.is_teachers and not is_students else stem


def _only_about(
    labels: Container[str], source: Source, rows: Sequence[scoring.Observation], removed: RemovedStudents
) -> list[scoring.Observation]:
    scrub = scrubber_for(source.lesson)
    events = {event: scrub(removed.scrub(event)) for event in {row.event for row in rows}}
    return [
        replace(row, students=students, event=events[row.event])
        for row in rows
        if (students := tuple(label for label in row.students if label in labels)) or not row.students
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
    attempt: Attempt,
    source: Source,
    *,
    times: Sequence[float],
    is_absolute: bool,
    dropped: Mapping[str, Dropped],
) -> None:
    if source.purged_at:
        # The rows that were cut out covered this, too. It is noted so that it outlasts a failed reading.
        known = [] if source.first_time is None else [source.first_time, source.last_time]
        span_before_purge = source.findings.setdefault("span", known)
        times = times and [*times, *span_before_purge]
    if not _is_only_for_consent(attempt, source):
        source.first_time, source.last_time = min(times, default=None), max(times, default=None)
    source.is_absolute, source.dropped = is_absolute, {reason: each.rows for reason, each in dropped.items()}
    source.findings["dropped_rows"] = {reason: each.first_numbers for reason, each in dropped.items()}
    if times:
        source.findings.pop("first_rows", None)
    source.save(
        update_fields=["first_time", "last_time", "is_absolute", "dropped", "labels_elsewhere", "findings"]
    )
