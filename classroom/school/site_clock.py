"""The time by which things are erased. It lags behind a clock that has jumped, until an admin vouches for it.

A site cannot tell a wrong clock from having been switched off, so it doubts both.
"""

import datetime

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from classroom.models.audit import AuditEntry
from classroom.models.consent import Consent
from classroom.models.erasure import SiteClock

LONGEST_TRUSTED_GAP = datetime.timedelta(days=7)


def trusted_now() -> datetime.datetime:
    now = timezone.now()
    return now - _doubted(now)


def doubted_time() -> datetime.timedelta:
    return _doubted(timezone.now())


@transaction.atomic
def watch_clock() -> None:
    _note(doubted_time())


@transaction.atomic
def vouch_for_clock() -> None:
    _note(datetime.timedelta())


def _note(doubted: datetime.timedelta) -> None:
    clock = SiteClock.objects.first() or SiteClock()
    clock.seen_at, clock.doubted_seconds = timezone.now(), doubted.total_seconds()
    clock.save()


def _doubted(now: datetime.datetime) -> datetime.timedelta:
    clock = SiteClock.objects.first() or SiteClock(seen_at=_last_sign_of_life() or now)
    doubted, gap = datetime.timedelta(seconds=clock.doubted_seconds), now - clock.seen_at
    # A clock that is put back takes its jump back.
    if gap > LONGEST_TRUSTED_GAP or gap < datetime.timedelta():
        doubted += gap
    return doubted if doubted > LONGEST_TRUSTED_GAP else datetime.timedelta()


def _last_sign_of_life() -> datetime.datetime | None:
    """For a site whose clock has not been watched yet."""
    moments = [
        AuditEntry.objects.values_list("at", flat=True).first(),
        Consent.objects.aggregate(latest=Max("recorded_at"))["latest"],
    ]
    return max(filter(None, moments), default=None)
