"""Files among a site's erasures that tell of its backups and restores, whatever state its database is in."""

import re

from django.core.files.base import ContentFile

from analytics.errors import InputError
from classroom.core.storage import SiteStorage, area

RESTORING, REPLACING = "restore-under-way", "restore-replaces"


def mark(name: str) -> None:
    if not area("erasures").exists(name):
        area("erasures").save(name, ContentFile(b""))


def mark_backup(backup_id: str, made_at: str = "") -> None:
    mark(newest := _name(backup_id, made_at))
    for name in _of_backup(area("erasures"), backup_id):
        if name < newest:
            area("erasures").delete(name)


def knows_backup(ledger: SiteStorage, backup_id: str, made_at: str = "") -> bool:
    """Whether these erasures are of the backup's site, and were still kept when it was made."""
    return any(name >= _name(backup_id, made_at) for name in _of_backup(ledger, backup_id))


def is_half_restored() -> bool:
    return area("erasures").exists(RESTORING)


def refuse_half_restored() -> None:
    if is_half_restored():
        raise InputError("A restore of this site was interrupted. Run `deskround restore` again.")


def _name(backup_id: str, made_at: str) -> str:
    return f"backup-{backup_id}-{re.sub(r'[^0-9]', '', made_at[:19])}"


def _of_backup(ledger: SiteStorage, backup_id: str) -> list[str]:
    return [name for name in ledger.names() if name.startswith(_name(backup_id, ""))]
