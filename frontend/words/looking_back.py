"""How a lesson compares with the teacher's guess, and with what they meant to do."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.utils.translation import gettext as _

from analytics.measures.coverage import is_clip
from classroom.access.audience import Audience
from classroom.models.lessons import Lesson
from classroom.models.reflecting import Intention
from classroom.models.results import Basis
from classroom.results.reflecting.intentions import seconds_recorded
from classroom.results.reflection import Reflection, Status
from classroom.results.term import Term
from frontend.filters import describe_visits, percent


@dataclass(frozen=True)
class Report:
    intention: Intention
    aim: str
    outcome: str
    students: list[tuple[str, str]]  # a name, and its visits


def aim_of(intention: Intention, audience: Audience) -> str:
    own_words = audience.words(intention)
    if intention.aim == Intention.Aim.OWN:
        return own_words
    return ". ".join(filter(None, [intention.get_aim_display(), own_words]))


def report_on(
    intention: Intention, audience: Audience, reflection: Reflection, names: Mapping[int, str]
) -> Report:
    meant = set(intention.students.values_list("pk", flat=True))
    students = [each for each in reflection.students if each.id in meant]
    if intention.aim == Intention.Aim.OWN:
        outcome = ""
    elif reflection.basis == Basis.NOTHING:
        outcome = _("This lesson has no visits to check that against yet.")
    elif is_clip(reflection.span.end - reflection.span.start, beside=seconds_recorded(intention)):
        outcome = _("This recording is too short to check that against. The next full lesson will.")
    elif intention.aim == Intention.Aim.STUDENTS:
        there = [each.status for each in students if each.status != Status.ABSENT]
        counts = {"visited": there.count(Status.VISITED), "all": len(there)}
        outcome = _("You were seen to stop near %(visited)d of the %(all)d who were there.") % counts
    else:
        outcome = _compared(intention, reflection)
    listed = [(names[each.id], describe_visits(each)) for each in students]
    return Report(intention, aim_of(intention, audience), outcome, listed)


def _compared(intention: Intention, reflection: Reflection) -> str:
    before = Term(Lesson.objects.filter(pk=intention.lesson_id))
    was_clip = is_clip(seconds_recorded(intention), beside=reflection.span.end - reflection.span.start)
    if was_clip or not (reflection.can_tell_spread and before.is_comparable.any()):
        return _("Too little of one of the two lessons was seen to compare them.")
    if intention.aim == Intention.Aim.MORE:
        there = len(reflection.students) - len(reflection.having(Status.ABSENT))
        counts = (len(reflection.having(Status.VISITED)), there, *before.reached(0))
        return _(
            "You stopped near %(now)d of %(there)d students, and last time near %(then)d of %(were)d."
        ) % dict(zip(("now", "there", "then", "were"), counts, strict=True))
    return _("Your visits were %(now)s even, and last time %(then)s. At 100%%, everyone has the same.") % {
        "now": percent(reflection.evenness),
        "then": percent(before.evenness[0]),
    }


def guess_compared(
    guessed: set[int], reflection: Reflection, names: Mapping[int, str]
) -> dict[str, object] | None:
    """Those guessed, and as many of those visited most, in the order of their names. Ties are all listed."""
    students = [each for each in reflection.students if each.id in guessed]
    visited = reflection.having(Status.VISITED)
    if not (students and visited and reflection.coverage.is_well_watched):
        return None
    amounts = {each.id: (each.seconds, len(each.visits)) for each in visited}
    least = sorted(amounts.values(), reverse=True)[: len(students)][-1]
    most = [each for each in visited if amounts[each.id] >= least]
    guess, seen = ([(names[each.id], describe_visits(each)) for each in group] for group in (students, most))
    return {"guessed": guess, "most": seen, "right": sum(each.id in guessed for each in most)}
