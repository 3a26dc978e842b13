from typing import Any

from django.db import migrations
from django.utils import timezone


def make_results_again(apps: Any, _schema_editor: Any) -> None:
    """The workers add each lesson's brief, and read postures where there is consent and a video."""
    done = apps.get_model("classroom", "Job").objects.filter(work="find_visits", state="done")
    done.update(state="queued", sent_at=timezone.now(), progress=0)


class Migration(migrations.Migration):
    dependencies = [("classroom", "0002_participation_and_research")]
    operations = [migrations.RunPython(make_results_again, migrations.RunPython.noop)]
