from typing import Any

from django.db import migrations
from django.utils import timezone


def read_erasures(apps: Any, _schema_editor: Any) -> None:
    """Until now, a no left only its erasure behind."""
    refusals, sources = (apps.get_model("classroom", name).objects for name in ("Refusal", "Source"))
    for erasure in apps.get_model("classroom", "Erasure").objects.order_by("pk"):
        person, at = erasure.person, erasure.requested_at
        erasure.has_run_out = erasure.requested_by_id is None
        if erasure.finished_at is None:
            due = sources.filter(lesson__in=erasure.lessons.all(), is_purge_due=True)
            erasure.files = {str(each.pk): "videos" if each.kind == "video" else "logs" for each in due}
            erasure.counts.pop("unreadable", None)
        if person:
            digits = person.key.hex.upper()
            erasure.reference = f"{digits[:4]}-{digits[4:8]}-{digits[8:12]}"
        erasure.save()
        for scope in erasure.scopes if person and not erasure.has_run_out else ():
            ended = person.consents.filter(scope=scope, recorded_at__lte=at, withdrawn_at__gte=at)
            refusals.create(
                person=person,
                scope=scope,
                is_withdrawal=ended.exists(),
                given_on=timezone.localdate(at),
                recorded_by_id=erasure.requested_by_id,
                recorded_at=at,
            )


class Migration(migrations.Migration):
    dependencies = [("classroom", "0011_consent_history")]
    operations = [migrations.RunPython(read_erasures, migrations.RunPython.noop)]
