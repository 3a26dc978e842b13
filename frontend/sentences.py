"""The words that open a reflection. They say what was seen, and nothing about how good it was."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from analytics.detectors import Method
from analytics.scoring import observed_spans
from analytics.spans import total
from classroom.lessons.models import Lesson
from classroom.results.reflection import Basis, Reflection, Status, Student
from classroom.rooms.models import Room
from classroom.sources.models import FoundPerson
from classroom.videos.models import Figure, Video
from frontend.filters import duration

# Below this share of the lesson, the unseen part could hold the visits that seem to be missing.
WELL_TRACKED = 0.9


@dataclass(frozen=True)
class Finding:
    text: str
    evidence: str  # the id of the part of the page that shows it


def findings(reflection: Reflection) -> list[Finding]:
    if reflection.basis == Basis.NOTHING:
        return []
    visited, missed = reflection.having(Status.VISITED), reflection.having(Status.MISSED)
    texts = [
        (_reach(reflection, len(visited), len(missed)), "visits"),
        (_where_missed(reflection.lesson.room, missed), "paths"),
        (_concentration(visited) if reflection.basis == Basis.POSITIONS else "", "visits"),
        (_stops(reflection) if reflection.basis == Basis.POSITIONS else "", "time-line"),
    ]
    return [Finding(text, evidence) for text, evidence in texts if text]


def caveats(reflection: Reflection) -> list[str]:
    """How far the data can be trusted, and what it still lacks."""
    lesson, notes = reflection.lesson, []
    if reflection.basis == Basis.OBSERVATIONS:
        notes.append(_("There are no positions of a teacher, so visits come from the observer's log."))
    elif reflection.basis == Basis.POSITIONS:
        notes += [
            _("%(name)s was tracked for %(share)d%% of the %(length)s recorded.")
            % {
                "name": teacher.name,
                "share": round(100 * _share(reflection, teacher.seconds_seen)),
                "length": duration(reflection.span.end - reflection.span.start),
            }
            for teacher in reflection.teachers
        ]
        notes.append(reliability(reflection.made_with["reliability"]))
    if spans := observed_spans(reflection.observations):
        notes.append(_("The observer watched for %s.") % duration(total(spans)))
    if score := reflection.agreement:
        notes.append(
            _(
                "Of the %(logged)d visits that the observer logged, the positions show %(hits)d. "
                "They also show %(extra)d that were not logged."
            )
            % {
                "logged": score.hits + score.misses,
                "hits": score.hits,
                "extra": score.false_alarms_inside + score.false_alarms_outside,
            }
        )
    logged = {student for observation in reflection.observations for student in observation.students}
    if disputed := [student.name for student in reflection.having(Status.MISSED) if student.id in logged]:
        notes.append(_("No stop was near them, but the observer logged a visit to: %s") % ", ".join(disputed))
    notes += _video_caveats(lesson)
    if count := FoundPerson.objects.unnamed().filter(source__lesson=lesson).count():
        notes.append(
            ngettext(
                "%d person found in the files has no name yet, and is not shown.",
                "%d people found in the files have no name yet, and are not shown.",
                count,
            )
            % count
        )
    if reflection.basis == Basis.POSITIONS and (count := len(reflection.having(Status.UNKNOWN))):
        notes.append(
            ngettext(
                "%d student has no seat and was not seen, and is not counted.",
                "%d students have no seat and were not seen, and are not counted.",
                count,
            )
            % count
        )
    if count := reflection.students_without_consent:
        notes.append(
            ngettext(
                "%d student has not consented, and is left out of everything here.",
                "%d students have not consented, and are left out of everything here.",
                count,
            )
            % count
        )
    return notes


def reliability(scores: dict[str, Any] | None) -> str:
    if not scores:
        return _("The way that visits are found has not been tuned to this room.")
    return ngettext(
        "Tuned to this room on %(visits)d observed visits in %(lessons)d lesson: it finds about "
        "%(recall)d%% of what an observer logs, and about %(precision)d%% of the visits that it shows "
        "were logged.",
        "Tuned to this room on %(visits)d observed visits in %(lessons)d lessons: it finds about "
        "%(recall)d%% of what an observer logs, and about %(precision)d%% of the visits that it shows "
        "were logged.",
        scores["lessons"],
    ) % {**scores, "recall": round(100 * scores["recall"]), "precision": round(100 * scores["precision"])}


def method(detector: dict[str, Any]) -> str:
    whom = {
        Method.RANGE: _("It counts as a visit to each student within %(range)g m."),
        Method.NEAREST: _("It counts as a visit to the nearest student, if within %(range)g m."),
        Method.GROUP: _("It counts as a visit to the group of the nearest student, if within %(range)g m."),
        Method.FACING: _("It counts as a visit to each student within %(range)g m who is faced."),
        Method.CLASSIFIER: _(
            "A model that learnt from an observer's log says whom it was likely a visit to."
        ),
    }[detector["method"]]
    stop = _("A stop is %(duration)g s or more within %(radius)g m of one place.")
    return f"{stop} {whom}" % detector["parameters"]


def _video_caveats(lesson: Lesson) -> list[str]:
    notes = []
    videos = Video.objects.filter(source__lesson=lesson).defer("backdrop")
    if any(not video.seconds_placed for video in videos):
        notes.append(_("A video is not tied to the plan yet, so no stop or visit comes from it."))
    if (unplaced := sum(video.seconds_unplaced for video in videos if video.seconds_placed)) >= 1:
        notes.append(_("The camera moved, so %s of video gives no positions.") % duration(unplaced))
    seated = FoundPerson.objects.named().filter(source__lesson=lesson, figure__basis=Figure.Basis.SEAT)
    if count := seated.values("person").distinct().count():
        notes.append(
            ngettext(
                "%d name in the video rests on the seating chart, and has not been confirmed.",
                "%d names in the video rest on the seating chart, and have not been confirmed.",
                count,
            )
            % count
        )
    if FoundPerson.objects.named().filter(source__lesson=lesson, figure__basis=Figure.Basis.WALKER).exists():
        notes.append(_("Whoever was on their feet the most is taken for the teacher. Nobody confirmed that."))
    return notes


def _share(reflection: Reflection, seconds: float) -> float:
    length = reflection.span.end - reflection.span.start
    return min(1.0, seconds / length) if length else 0.0


def _reach(reflection: Reflection, visited: int, missed: int) -> str:
    counts = {"visited": visited, "missed": missed, "all": visited + missed}
    if not counts["all"]:
        return ""
    if reflection.basis == Basis.OBSERVATIONS:
        if not missed:
            return (
                ngettext(
                    "The observer logged visits to %d student.",
                    "The observer logged visits to %d students.",
                    visited,
                )
                % visited
            )
        return (
            _("The observer logged visits to %(visited)d of %(all)d students, and none to %(missed)d.")
            % counts
        )
    if not missed:
        return (
            ngettext(
                "You stopped near %d student, and missed nobody.",
                "You stopped near all %d students.",
                visited,
            )
            % visited
        )
    if min(_share(reflection, teacher.seconds_seen) for teacher in reflection.teachers) < WELL_TRACKED:
        return (
            _(
                "You were seen to stop near %(visited)d of %(all)d students. Part of the lesson was not "
                "tracked, so you may have reached the other %(missed)d then."
            )
            % counts
        )
    return _("You stopped near %(visited)d of %(all)d students, and did not stop near %(missed)d.") % counts


def _where_missed(room: Room, missed: list[Student]) -> str:
    edges = room.edges
    corners = Counter(
        (
            (student.seat[0] - edges["left"]) / room.width >= 0.5,
            (student.seat[1] - edges["top"]) / (edges["bottom"] - edges["top"]) >= 0.5,
        )
        for student in missed
        if student.seat
    )
    (is_right, is_bottom), count = corners.most_common(1)[0] if corners else ((False, False), 0)
    if count < 2 or count <= len(missed) / 2:
        return ""
    corner = [[_("top left"), _("top right")], [_("bottom left"), _("bottom right")]][is_bottom][is_right]
    return _("Of those %(missed)d, %(count)d sit in the %(corner)s of the plan.") % {
        "missed": len(missed),
        "count": count,
        "corner": corner,
    }


def _concentration(visited: list[Student]) -> str:
    if len(visited) < 4:
        return ""
    seconds = sorted((student.seconds for student in visited), reverse=True)
    count = next(count for count in range(1, len(seconds) + 1) if sum(seconds[:count]) >= sum(seconds) / 2)
    return _("Half of your time near students went to %d of them.") % count


def _stops(reflection: Reflection) -> str:
    if not reflection.stops:
        return _("No stop was found: you were never seen to stay in one place for long enough.")
    near = [stop for stop in reflection.stops if stop.students]
    return ngettext(
        "You made %(stops)d stop, %(near)d of them near students, where you spent %(time)s.",
        "You made %(stops)d stops, %(near)d of them near students, where you spent %(time)s.",
        len(reflection.stops),
    ) % {
        "stops": len(reflection.stops),
        "near": len(near),
        "time": duration(sum(stop.end - stop.start for stop in near)),
    }
