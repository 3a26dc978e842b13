from typing import Any

from django.db import migrations, models

import classroom.core.sorting


def order_names(apps: Any, _schema_editor: Any) -> None:
    for model in ("Person", "SchoolClass", "Study"):
        for row in apps.get_model("classroom", model).objects.all():
            row.save(update_fields=["name_order"])


class Migration(migrations.Migration):
    dependencies = [
        ("classroom", "0006_pin_lessons"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="enrolment",
            options={"ordering": ["person__name_order", "pk"]},
        ),
        migrations.AlterModelOptions(
            name="person",
            options={"ordering": ["name_order", "pk"]},
        ),
        migrations.AlterModelOptions(
            name="placement",
            options={"ordering": ["student__name_order", "student_id"]},
        ),
        migrations.AlterModelOptions(
            name="schoolclass",
            options={"ordering": ["name_order", "pk"], "verbose_name": "class"},
        ),
        migrations.AlterModelOptions(
            name="study",
            options={"ordering": ["name_order", "pk"]},
        ),
        migrations.AddField(
            model_name="enrolment",
            name="seats_elsewhere",
            field=models.ManyToManyField(
                editable=False,
                help_text="Their usual seats in the class's earlier rooms.",
                related_name="+",
                to="classroom.seat",
            ),
        ),
        migrations.AddField(
            model_name="person",
            name="name_order",
            field=classroom.core.sorting.NameOrderField(blank=True, default=b""),
        ),
        migrations.AddField(
            model_name="schoolclass",
            name="ends_on",
            field=models.DateField(
                blank=True,
                help_text="Nobody is in the class after this day.",
                null=True,
                verbose_name="last day",
            ),
        ),
        migrations.AddField(
            model_name="schoolclass",
            name="name_order",
            field=classroom.core.sorting.NameOrderField(blank=True, default=b""),
        ),
        migrations.AddField(
            model_name="study",
            name="name_order",
            field=classroom.core.sorting.NameOrderField(blank=True, default=b""),
        ),
        migrations.RunPython(order_names, migrations.RunPython.noop),
    ]
