"""What becomes of the answers on consent when two entries for one child are merged."""

import datetime
from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Q

from classroom.models import ledger
from classroom.models.accounts import User
from classroom.models.audit import AuditEntry
from classroom.models.consent import Scope
from classroom.models.school import Person
from classroom.privacy.erasure.services import No, withdraw_as
from classroom.school.consent.history import standings


def overruled(kept: Person, dropped: Person) -> list[tuple[str, datetime.date]]:
    """Each scope where one entry's no is at least as new as the other's yes, with the day of that no."""
    both, found = standings([kept, dropped]), []
    for scope in Scope.values:
        pair = [both[person.pk, scope] for person in (kept, dropped)]
        said_no = max((each.no.given_on for each in pair if each.no and each.is_no), default=None)
        said_yes = [yes.given_on for each in pair for yes in each.consents if not yes.withdrawn_at]
        if said_no and said_yes and said_no >= max(said_yes):
            found.append((scope, said_no))
    return found


@contextmanager
def merging_answers(kept: Person, dropped: Person, *, by: User | None) -> Iterator[None]:
    """Around the moving of rows from one entry to the other."""
    ledger.record(ledger.Merge(str(kept.key), str(dropped.key)))
    AuditEntry.objects.filter(Q(person=dropped.pk) | Q(subject="people", row=dropped.pk)).update(
        person=kept.pk
    )
    ended = overruled(kept, dropped)
    yield
    if ended:
        scopes, days = zip(*ended, strict=True)
        withdraw_as(No(kept, scopes, by, given_on=max(days)))
