"""A term in a few sentences."""

from collections.abc import Sequence
from statistics import mean

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from classroom.results.reflection import Status
from classroom.results.term import LESSONS_RUNNING, Term
from frontend.filters import percent
from frontend.words.findings import Finding

FEWEST_FOR_A_TREND = 4


def findings(term: Term) -> list[Finding]:
    watched, count = int(term.is_comparable.sum()), len(term.missed_running)
    numbers = {"count": count, "lessons": LESSONS_RUNNING}
    if count:
        runs = ngettext(
            "%(count)d student has had no visit for %(lessons)d or more lessons running.",
            "%(count)d students have had no visit for %(lessons)d or more lessons running.",
            count,
        )
    elif term.is_comparable[-LESSONS_RUNNING:].sum() == LESSONS_RUNNING:
        numbers["count"] = int((term.statuses[:, -LESSONS_RUNNING:] == Status.MISSED).any(axis=1).sum())
        runs = ngettext(
            "%(count)d student had no visit in one or two of the last %(lessons)d lessons. Nobody was "
            "missed %(lessons)d times running.",
            "%(count)d students had no visit in one or two of the last %(lessons)d lessons. Nobody was "
            "missed %(lessons)d times running.",
            numbers["count"],
        )
        if not numbers["count"]:
            runs = _("Nobody was missed in any of the last %(lessons)d lessons.")
    else:
        runs = _("It takes %(lessons)d lessons running, seen whole, to say whom you keep missing.")
    found = [Finding(runs % numbers, "grid")]
    if halves := _halves(term.evenness_trend):
        text = _("Your visits were %(early)s even in the earlier lessons, and %(late)s in the later ones.")
        found.append(Finding(text % {half: percent(value) for half, value in halves.items()}, "evenness"))
    if halves := _halves(term.mean_levels):
        text = _(
            "The mean level for taking part was %(early).1f at first, and %(late).1f in the later lessons."
        )
        found.append(Finding(text % halves, "levels"))
    if count := len(term.lessons) - watched:
        text = ngettext(
            "In %d lesson, too little was seen to compare it with the others.",
            "In %d lessons, too little was seen to compare them with the others.",
            count,
        )
        found.append(Finding(text % count, "lessons"))
    return found


def of_student(term: Term, student: int) -> list[str]:
    row = term.row_of(student)
    counts = {
        "visited": int((term.statuses[row] == Status.VISITED).sum()),
        "all": int(term.is_counted[row].sum()),
    }
    texts = [
        ngettext(
            "You stopped near them in %(visited)d of %(all)d lesson in which that could be told.",
            "You stopped near them in %(visited)d of %(all)d lessons in which that could be told.",
            counts["all"],
        )
        % counts
    ]
    if run := term.missed_running.get(student):
        texts.append(_("They have had no visit for the last %d of those.") % run)
    if away := int((term.statuses[row] == Status.ABSENT).sum()):
        texts.append(
            ngettext("They were absent from %d lesson.", "They were absent from %d lessons.", away) % away
        )
    return texts


def _halves(values: Sequence[float | None]) -> dict[str, float]:
    known = [each for each in values if each is not None]
    half = len(known) // 2
    return (
        {"early": mean(known[:half]), "late": mean(known[-half:])} if len(known) >= FEWEST_FOR_A_TREND else {}
    )
