from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("classroom", "0014_closing_as_work")]

    operations = [
        migrations.RenameField("video", "trails", "tracks"),
        migrations.RenameField("figure", "look", "embedding"),
        migrations.RenameField("photo", "looks", "embeddings"),
        migrations.RemoveConstraint("stretch", "one_stretch_per_start"),
        migrations.RenameModel("Stretch", "Segment"),
        migrations.AddConstraint(
            "segment", models.UniqueConstraint(fields=["video", "start"], name="one_segment_per_start")
        ),
        migrations.AlterField(
            "segment", "video", models.ForeignKey("classroom.video", models.CASCADE, related_name="segments")
        ),
        migrations.AlterField(
            "segment",
            "crops",
            models.FileField(help_text="A zip with a small JPEG for each embedding.", upload_to=""),
        ),
    ]
