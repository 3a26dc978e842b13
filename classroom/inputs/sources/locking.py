"""A file that cannot be cut down without its owner's help is locked away for a time, and they are asked."""

import datetime

from django.db.models import QuerySet
from django.utils import timezone

from classroom.models.sources import Source

LOCKED_DAYS = 14


def locked_files() -> QuerySet[Source]:
    return Source.objects.exclude(locked_until=None).filter(has_waited=False)


def lock_away(source: Source) -> None:
    """A second withdrawal does not lengthen the wait."""
    Source.objects.filter(pk=source.pk, locked_until=None).update(locked_until=end_of_wait())


def end_of_wait() -> datetime.datetime:
    return timezone.now() + datetime.timedelta(LOCKED_DAYS)


def purged() -> dict[str, object]:
    """The fields of a source whose purge ends now."""
    return {"is_purge_due": False, "purged_at": timezone.now(), "locked_until": None, "has_waited": False}
