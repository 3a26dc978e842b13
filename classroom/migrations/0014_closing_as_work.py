from typing import Any

from django.db import migrations, models
from django.db.models import Q
from django.utils import timezone


def close_reviews_that_are_due(apps: Any, _schema_editor: Any) -> None:
    """An erasure that was under way counted on `find_visits` for this."""
    jobs = apps.get_model("classroom", "Job").objects
    scanned = Q(video__is_closed=True) | Q(video__trails__gt="")
    for source in apps.get_model("classroom", "Source").objects.filter(scanned, is_purge_due=True):
        jobs.filter(source=source, work="mask").delete()
        jobs.create(
            lesson_id=source.lesson_id,
            source=source,
            work="close_review",
            queue="quick",
            sent_at=timezone.now(),
        )


class Migration(migrations.Migration):
    dependencies = [
        ("classroom", "0013_makers"),
    ]

    operations = [
        migrations.AlterField(
            model_name="job",
            name="work",
            field=models.CharField(
                choices=[
                    ("read", "Reading the file"),
                    ("find_people", "Finding people"),
                    ("scan_stretch", "Looking through a stretch of a video"),
                    ("find_visits", "Finding stops and visits"),
                    ("make_playback", "Making a copy to play in the browser"),
                    ("close_review", "Closing the name review"),
                    ("mask", "Making the masked copy"),
                    ("read_photo", "Checking the photo"),
                    ("tune", "Tuning"),
                    ("read_postures", "Reading posture"),
                    ("read_labels", "Counting the frames, for a study's labels"),
                    ("experiment", "Running the experiment"),
                ],
                max_length=20,
            ),
        ),
        migrations.RunPython(close_reviews_that_are_due, migrations.RunPython.noop),
    ]
