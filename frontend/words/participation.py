"""Participation in the teacher's words. It is what was seen and recorded, and never attention."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from analytics.participation.around_visits import AroundVisits
from analytics.participation.behaviours import Behaviour
from analytics.thresholds import WEIGHT_LEARNING
from classroom.models.platform import ActivityKind
from classroom.results.participation.summary import Participation
from classroom.results.participation.weights import WeightsInUse
from frontend.filters import percent
from reid.posture.kinds import Posture

FEATURE_NAMES = {
    Behaviour.FORWARD: gettext_lazy("Looking forward, or as the phase asks"),
    Behaviour.RAISING_HEAD: gettext_lazy("Raising the head"),
    Behaviour.HAND_RAISED: gettext_lazy("Hand raised"),
    Behaviour.HEAD_DOWN: gettext_lazy("Head down for a while"),
    Behaviour.BENT_OVER: gettext_lazy("Bent over the desk"),
    Behaviour.LOOKING_AROUND: gettext_lazy("Looking around"),
    **dict(ActivityKind.choices),
}
POSTURE_NAMES = {
    Posture.CANNOT_TELL: gettext_lazy("Cannot tell"),
    Posture.LOOKING_FORWARD: gettext_lazy("Looking forward"),
    Posture.GLANCING_DOWN: gettext_lazy("Glancing down"),
    **{Posture[each.name]: FEATURE_NAMES[each] for each in Behaviour if each != Behaviour.FORWARD},
}


def headline(participation: Participation) -> str:
    levels = [each.level for each in participation.students if each.level]
    if not levels:
        return ""
    return _(
        "On a scale of 1 to 5, taking part was 4 or more for %(high)d of %(all)d students, and 2 or less for "
        "%(low)d."
    ) % {
        "all": len(levels),
        "high": sum(each >= 4 for each in levels),
        "low": sum(each <= 2 for each in levels),
    }


def limits(participation: Participation) -> list[str]:
    evidence, notes = participation.evidence, []
    if evidence.has_postures:
        if any(each.get("simulated") for each in evidence.made_with):
            notes.append(_("These postures are simulated."))
        elif all(each["room_classifier"] for each in evidence.made_with):
            notes.append(
                _("Posture was read by a model that has learned this room. It still misreads some moments.")
            )
        else:
            notes.append(
                _("Posture was read by a model that has not learned this room, and often misreads a moment.")
            )
        if not participation.reflection.phases:
            notes.append(
                _("No phase is marked, so writing counts as head down. Mark seatwork and group work.")
            )
    if evidence.has_postures != evidence.has_records:
        notes.append(
            _("There are no platform records, so levels rest on posture alone.")
            if evidence.has_postures
            else _("There are no postures, so levels rest on platform records alone.")
        )
    if count := sum(not each.level for each in participation.students):
        text = ngettext(
            "%d student has no level: there is too little to go on.",
            "%d students have no level: there is too little to go on.",
            count,
        )
        notes.append(text % count)
    if count := participation.students_without_consent:
        text = ngettext(
            "%d student has consented to neither posture nor platform records, and is left out.",
            "%d students have consented to neither posture nor platform records, and are left out.",
            count,
        )
        notes.append(text % count)
    return notes


def around_visits(measure: str, around: AroundVisits) -> str:
    if measure == "forward":
        text = _(
            "Students whom you visited looked forward, or as the phase asks, %(before)s of the time in the "
            "two minutes before, and %(after)s in the two after (%(visits)d visits)."
        )
    else:
        text = _(
            "The student used the platform in the two minutes before %(before)s of %(visits)d visits, and "
            "in the two minutes after %(after)s."
        )
    text %= {"visits": around.visits, "before": percent(around.before), "after": percent(around.after)}
    if around.classmates_before is None or around.classmates_after is None:
        return text
    others = {"before": percent(around.classmates_before), "after": percent(around.classmates_after)}
    return f"{text} {_('For classmates at the same times, it was %(before)s and %(after)s.') % others}"


def weights_origin(in_use: WeightsInUse) -> str:
    trial = in_use.trial
    if trial is None or trial.learned_error is None:
        return _(
            "These are the default weights. They are learned from the teacher's own levels once there are "
            "%(needed)d in %(over)d lessons, if that does better. "
            "Levels so far: %(ratings)d; lessons: %(lessons)d."
        ) % {
            "needed": WEIGHT_LEARNING.fewest_ratings,
            "over": WEIGHT_LEARNING.fewest_lessons,
            **(vars(trial) if trial else {"ratings": 0, "lessons": 0}),
        }
    if in_use.is_learned:
        text = _(
            "These weights are learned from %(ratings)d of the teacher's own levels in %(lessons)d lessons. "
            "On lessons left out of the learning they are %(learned_error).2f of a level off, and the "
            "defaults %(default_error).2f."
        )
    else:
        text = _(
            "These are the default weights. Weights learned from %(ratings)d of the teacher's own levels "
            "did not do clearly better on lessons left out: %(learned_error).2f of a level off, against "
            "%(default_error).2f."
        )
    return text % vars(trial)
