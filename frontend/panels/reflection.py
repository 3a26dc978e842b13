"""What a reflection holds, the same on the page and in the file that is downloaded."""

from collections.abc import Iterable
from typing import Any

from django.urls import reverse

from analytics.names import name_order
from classroom.access.audience import Audience
from classroom.access.rules import allowed
from classroom.models.reflecting import Intention, Note
from classroom.models.results import Basis, NearPair
from classroom.results.participation.summary import Participation
from classroom.results.reflecting.intentions import intention_before
from classroom.results.reflection import Reflection, Status
from frontend.charts.distribution import distribution_chart
from frontend.charts.measures import network_chart
from frontend.charts.participation import class_chart
from frontend.charts.plan import plan_chart
from frontend.charts.seating import seating_chart
from frontend.charts.timeline import timeline_chart
from frontend.filters import describe_visits
from frontend.names import names_in_reflection
from frontend.words import findings, looking_back, trust
from frontend.words import participation as participation_words


def reflection_content(
    audience: Audience, reflection: Reflection, *, is_offline: bool = False
) -> dict[str, Any]:
    lesson, names = audience.lesson, names_in_reflection(reflection)
    participation = Participation(audience, reflection)
    replay = "" if is_offline else reverse("replay", args=[lesson.pk])
    has_visits = reflection.basis != Basis.NOTHING
    present = [each.id for each in reflection.students if each.status != Status.ABSENT]
    pairs = NearPair.objects.filter(analysis=lesson.pk, first__in=present, second__in=present)
    near = list(map(dict, pairs.values("first", "second", "by_seating", "by_choice")))

    charts = {}
    if has_visits and reflection.students:
        charts["seating"] = seating_chart(reflection, names, replay)
        charts["distribution"] = distribution_chart(reflection, names, replay)
    if participation.has_evidence and (over_time := class_chart(participation, replay))["data"]:
        charts["participation"] = over_time
    if any(student in reflection.tracks for student in present):
        charts["network"] = network_chart(near, reflection)
    if reflection.tracks or has_visits:
        charts["plan"] = plan_chart(reflection, names)
    if has_visits or reflection.observations:
        charts["timeline"] = timeline_chart(reflection, names, replay)

    def by_name(people: Iterable[Any]) -> list[str]:
        return sorted((names[person] for person in people), key=name_order)

    return {
        "lesson": lesson,
        "title": audience.words(lesson),
        "reflection": reflection,
        "replay": replay,
        "names": names,
        "charts": charts,
        "findings": findings.findings(reflection, participation_words.headline(participation)),
        "withheld": findings.withheld(reflection) + trust.withheld_by_camera(lesson),
        "caveats": trust.caveats(reflection),
        "method": trust.method(reflection.made_with) if reflection.basis == Basis.POSITIONS else "",
        "missed": [names[each.id] for each in reflection.having(Status.MISSED)],
        "participation": participation if participation.has_evidence else None,
        "participation_limits": participation_words.limits(participation)
        if participation.has_evidence
        else [],
        "pairs": sorted(
            (by_name([each["first"], each["second"]]), each["by_seating"], each["by_choice"]) for each in near
        ),
        "paths": [(person, name) for person, name in names.items() if person in reflection.tracks],
        "students": [(each, names[each.id], describe_visits(each)) for each in reflection.students],
        "stops": [
            (
                stop,
                names[stop.teacher],
                sorted(_with_chance(names[pk], stop.probabilities.get(pk)) for pk in stop.students),
            )
            for stop in reflection.stops
        ],
        "observations": [(each, by_name(each.students)) for each in reflection.observations],
    } | ({} if audience.hides_names else _own_words(audience, reflection, names))


def _own_words(audience: Audience, reflection: Reflection, names: dict[int, str]) -> dict[str, Any]:
    """They can describe anyone, so they go nowhere that names do not."""
    user, lesson = audience.user, audience.lesson
    earlier, own = intention_before(user, lesson), allowed(user, Intention).filter(lesson=lesson).first()
    guessed = set(lesson.guesses.values_list("student", flat=True))
    return {
        "notes": [
            (each.time, audience.words(each))
            for each in allowed(user, Note).filter(lesson=lesson).select_related("lesson")
        ],
        "report": earlier and looking_back.report_on(earlier, audience, reflection, names),
        "guess": looking_back.guess_compared(guessed, reflection, names),
        "intention": own and looking_back.aim_of(own, audience),
        "intended": [names[pk] for pk in own.students.values_list("pk", flat=True) if pk in names]
        if own
        else [],
    }


def _with_chance(name: str, probability: float | None) -> str:
    return name if probability is None else f"{name} ({probability:.0%})"
