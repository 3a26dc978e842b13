"""Each person's dated answers on consent, and where those leave them."""

import datetime
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from classroom.models.consent import Consent, Refusal
from classroom.models.school import Person


class State(models.TextChoices):
    UNASKED = "", _("No answer")
    YES = "yes", _("Yes")
    WAITING = "waiting", _("Yes, once the erasure has ended")
    RAN_OUT = "ran_out", _("Ran out")
    REFUSED = "refused", _("Refused")
    WITHDRAWN = "withdrawn", _("Withdrawn")


@dataclass
class Standing:
    """One person's answers to one scope, in the order in which they were recorded."""

    consents: list[Consent] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)

    @property
    def yes(self) -> Consent | None:
        """The one that lasts longest, of those that stand if any does."""
        return max(
            reversed(self.consents),
            key=lambda each: (not each.withdrawn_at, each.valid_until or datetime.date.max),
            default=None,
        )

    @property
    def no(self) -> Refusal | None:
        return max(reversed(self.refusals), key=lambda each: each.given_on, default=None)

    @property
    def has_yes(self) -> bool:
        """It may have run out, but its data is not erased."""
        return any(not each.withdrawn_at for each in self.consents)

    @property
    def is_no(self) -> bool:
        if self.has_yes or not self.refusals:
            return False
        return not self.consents or self.refusals[-1].recorded_at >= self.consents[-1].recorded_at

    @property
    def state(self) -> State:
        if self.is_no and self.no:
            return State.WITHDRAWN if self.no.is_withdrawal else State.REFUSED
        if (yes := self.yes) is None:
            return State.UNASKED
        if yes.withdrawn_at or (yes.valid_until or datetime.date.max) < timezone.localdate():
            return State.RAN_OUT
        return State.WAITING if yes.is_waiting else State.YES

    def ends_before(self, day: datetime.date) -> bool:
        """Whether a renewal until then would lengthen a yes."""
        return not self.is_no and bool(self.yes and self.yes.valid_until and self.yes.valid_until < day)


def standings(people: Iterable[Person | int] | None = None) -> dict[tuple[int, str], Standing]:
    """By person and scope. With None, of the whole school."""
    whose = {} if people is None else {"person__in": people}
    found: dict[tuple[int, str], Standing] = defaultdict(Standing)
    for consent in Consent.objects.filter(**whose):
        found[consent.person_id, consent.scope].consents.append(consent)
    for refusal in Refusal.objects.filter(**whose):
        found[refusal.person_id, refusal.scope].refusals.append(refusal)
    return found


def history_of(person: Person) -> list[Consent | Refusal]:
    """The earliest first."""
    answers: list[Consent | Refusal] = [
        *person.consents.select_related("recorded_by"),
        *person.refusals.select_related("recorded_by"),
    ]
    return sorted(answers, key=lambda each: (each.given_on, each.recorded_at, each.pk))
