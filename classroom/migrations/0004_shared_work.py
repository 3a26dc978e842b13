import uuid
from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def give_keys(apps: Any, _schema_editor: Any) -> None:
    """The same each time, so that a later withdrawal finds its person in a backup from before the upgrade."""
    people = apps.get_model("classroom", "Person").objects
    first = apps.get_model("classroom", "AuditEntry").objects.order_by("pk").first()
    site = first.at.timestamp() if first else ""
    for pk in people.values_list("pk", flat=True):
        people.filter(pk=pk).update(key=uuid.uuid5(uuid.NAMESPACE_OID, f"{site} {pk}"))


class Migration(migrations.Migration):
    dependencies = [
        ("classroom", "0003_results_in_brief"),
    ]

    operations = [
        migrations.CreateModel(
            name="Worker",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=300, unique=True)),
                ("queue", models.CharField(max_length=20)),
                ("version", models.CharField(max_length=50)),
                ("lease_until", models.DateTimeField()),
            ],
            options={
                "ordering": ["queue", "name"],
            },
        ),
        migrations.AddField(
            model_name="job",
            name="changed_at",
            field=models.DateTimeField(
                default=django.utils.timezone.now, help_text="When it entered its state."
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="is_hosting",
            field=models.BooleanField(default=False, help_text="Its worker is busy with another job."),
        ),
        migrations.AddField(
            model_name="job",
            name="is_server_fault",
            field=models.BooleanField(default=False, help_text="The error quotes no file."),
        ),
        migrations.AddField(
            model_name="job",
            name="parent",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="pieces",
                to="classroom.job",
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="piece",
            field=models.JSONField(help_text="What this part of the parent's work is.", null=True),
        ),
        # With its default, SQLite would rebuild the table and forget the ids of people since deleted.
        migrations.SeparateDatabaseAndState(
            database_operations=[migrations.AddField("person", "key", models.UUIDField(null=True))],
            state_operations=[
                migrations.AddField(
                    model_name="person",
                    name="key",
                    field=models.UUIDField(
                        default=uuid.uuid4,
                        editable=False,
                        help_text="Unlike the id, no restore can reuse it.",
                        null=True,
                    ),
                ),
            ],
        ),
        migrations.AlterField(
            model_name="job",
            name="crashes",
            field=models.PositiveIntegerField(default=0, help_text="Workers lost since it last got further."),
        ),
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
        migrations.AddIndex(
            model_name="source",
            index=models.Index(
                condition=models.Q(("is_purge_due", True)), fields=["kind"], name="sources_being_purged"
            ),
        ),
        migrations.RunPython(give_keys, migrations.RunPython.noop),
    ]
