"""What a reflection opens with, and what it holds back because the data cannot carry it."""

from collections import Counter
from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from analytics.measures.visits import received
from classroom.models.lessons import Lesson
from classroom.models.results import Basis
from classroom.models.rooms import Room, Side
from classroom.results.reflection import Reflection, Status, Student
from frontend.filters import duration

MOST_FINDINGS = 5
MIDDLE_METRES = 0.25


@dataclass(frozen=True)
class Finding:
    text: str
    evidence: str  # the id of the part of the page that shows it


def findings(reflection: Reflection, participation: str) -> list[Finding]:
    texts = []
    if reflection.basis != Basis.NOTHING:
        texts = [
            (_reach(reflection), "visits"),
            (_where_missed(reflection.lesson, reflection.having(Status.MISSED)), "seating"),
            (_concentration(reflection), "visits"),
            (participation, "participation"),
            (_stops(reflection), "time-line"),
            (_longest_wait(reflection), "time-line"),
        ]
    found = [
        Finding(text, evidence) for text, evidence in texts or [(participation, "participation")] if text
    ]
    return found[:MOST_FINDINGS]


def withheld(reflection: Reflection) -> list[str]:
    if reflection.basis == Basis.NOTHING or reflection.coverage.is_well_watched:
        return []
    unseen = {"share": round(100 * (1 - reflection.share_watched))}
    if reflection.basis == Basis.OBSERVATIONS:
        reason = _("The observer's log leaves out %(share)d%% of the lesson.") % unseen
    elif reflection.lesson.teachers.count() > 1:
        reason = _("One of you was out of view for %(share)d%% of the lesson.") % unseen
    else:
        reason = _("You were out of view for %(share)d%% of the lesson.") % unseen
    return [f"{reason} {_('So this does not say whom you missed, or how your time was shared.')}"]


def _reach(reflection: Reflection) -> str:
    visited, missed, unknown = (
        len(reflection.having(each)) for each in (Status.VISITED, Status.MISSED, Status.UNKNOWN)
    )
    counts = {"visited": visited, "missed": missed, "unknown": unknown, "all": visited + missed}
    if not visited + missed + unknown:
        return ""
    if reflection.basis == Basis.OBSERVATIONS:
        if missed:
            text = _("The observer logged visits to %(visited)d of %(all)d students, and none to %(missed)d.")
        else:
            text = ngettext(
                "The observer logged visits to %(visited)d student.",
                "The observer logged visits to %(visited)d students.",
                visited,
            )
    elif missed:
        text = _("You stopped near %(visited)d of %(all)d students, and did not stop near %(missed)d.")
    elif unknown:
        counts["all"] += unknown
        text = _(
            "You were seen to stop near %(visited)d of %(all)d students. Too little was tracked to tell, so "
            "you may have reached the other %(unknown)d too."
        )
    else:
        text = ngettext(
            "You stopped near %(all)d student, and missed nobody.",
            "You stopped near all %(all)d students.",
            visited,
        )
    return text % counts


def _where_missed(lesson: Lesson, missed: list[Student]) -> str:
    if len(missed) < 2:
        return ""
    # Everyone's seats, so that the halves stay put when a classmate is absent or withdraws.
    seats = [*lesson.placements.exclude(x=None).values_list("x", "y"), *lesson.vacated_seats]
    middle = [(min(axis) + max(axis)) / 2 for axis in zip(*(seat[:2] for seat in seats), strict=True)]
    corners = Counter(_corner(lesson.kept_room, middle, student.seat) for student in missed if student.seat)
    del corners[""]
    corner, count = corners.most_common(1)[0] if corners else ("", 0)
    if count < 2 or count <= len(missed) / 2:
        return ""
    if count == len(missed):
        return _("They all sit %s.") % corner
    return _("Of those %(missed)d, %(count)d sit %(corner)s.") % {
        "missed": len(missed),
        "count": count,
        "corner": corner,
    }


def _corner(room: Room, middle: list[float], seat: tuple[float, float]) -> str:
    """Of the seating, whose middle row or column is in no corner."""
    across, along = seat[0] - middle[0], seat[1] - middle[1]
    if min(abs(across), abs(along)) < MIDDLE_METRES:
        return ""
    is_right, is_low = across > 0, (along > 0) != room.y_points_up
    on_plan = [
        [_("in the top left of the plan"), _("in the top right of the plan")],
        [_("in the bottom left of the plan"), _("in the bottom right of the plan")],
    ][is_low][is_right]
    if not room.front:
        return on_plan
    is_back, is_on_right = {
        Side.TOP: (is_low, not is_right),
        Side.BOTTOM: (not is_low, is_right),
        Side.LEFT: (is_right, is_low),
        Side.RIGHT: (not is_right, not is_low),
    }[Side(room.front)]
    in_room = [
        [_("at the front left as you face the class"), _("at the front right as you face the class")],
        [_("at the back left as you face the class"), _("at the back right as you face the class")],
    ][is_back][is_on_right]
    return f"{in_room} ({on_plan})"


def _concentration(reflection: Reflection) -> str:
    visited, has_lengths = reflection.having(Status.VISITED), reflection.has_lengths
    if len(visited) < 4 or not reflection.can_tell_spread:
        return ""
    amounts = sorted((each.seconds if has_lengths else len(each.visits) for each in visited), reverse=True)
    count = next(count for count in range(1, len(amounts) + 1) if sum(amounts[:count]) >= sum(amounts) / 2)
    if has_lengths:
        text = ngettext(
            "Half of your time near students went to %d student.",
            "Half of your time near students went to %d students.",
            count,
        )
    else:
        text = ngettext(
            "Half of your visits went to %d student.", "Half of your visits went to %d students.", count
        )
    return text % count


def _stops(reflection: Reflection) -> str:
    if reflection.basis == Basis.OBSERVATIONS:
        count = sum(len(each.visits) for each in reflection.students)
        return ngettext("The log holds %d visit.", "The log holds %d visits.", count) % count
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


def _longest_wait(reflection: Reflection) -> str:
    visits = [(visit.start, visit.end) for student in reflection.students for visit in student.visits]
    found = received(visits, reflection.coverage)
    if not (visits and found and reflection.can_tell_spread) or (wait := found.longest_wait or 0) < 1:
        return ""
    return _("The longest time with no visit to any of these students was %s.") % duration(wait)
