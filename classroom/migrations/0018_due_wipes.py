from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("classroom", "0017_room_surveys"),
    ]

    operations = [
        migrations.CreateModel(
            name="DueWipe",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source_id", models.BigIntegerField(help_text="The log itself may be gone by then.")),
            ],
        ),
    ]
