from typing import Any

from django.db import migrations
from django.db.models import Count, Q
from django.utils import timezone


def make_briefs_again(apps: Any, _schema_editor: Any) -> None:
    """Where an observer, a co-teacher or a student without a seat changes what counts as watched."""
    results = apps.get_model("classroom", "StudentResult").objects
    results.filter(status="missed", analysis__share_watched__lt=0.9).update(status="unknown")
    lessons = apps.get_model("classroom", "Lesson").objects
    shared = lessons.annotate(count=Count("teachers")).filter(count__gt=1).values("pk")
    unseated = apps.get_model("classroom", "Placement").objects.filter(x=None).values("lesson")
    observed = apps.get_model("classroom", "Source").objects.filter(kind="observations").values("lesson")
    affected = Q(lesson__in=shared) | Q(lesson__in=unseated)
    affected |= Q(lesson__in=observed) & ~Q(lesson__analysis__basis="positions")
    done = apps.get_model("classroom", "Job").objects.filter(affected, work="find_visits", state="done")
    # For nobody's consent, so that every stored visit and level stays.
    done.update(state="queued", sent_at=timezone.now(), progress=0, for_consent_of=[])
    # The same for those that 0003 has queued. Any other job that is queued again keeps its progress.
    again = apps.get_model("classroom", "Job").objects.filter(work="find_visits", state="queued", progress=0)
    again.filter(lesson__analysis__isnull=False).update(for_consent_of=[])


class Migration(migrations.Migration):
    dependencies = [("classroom", "0009_wordings")]
    operations = [migrations.RunPython(make_briefs_again, migrations.RunPython.noop)]
