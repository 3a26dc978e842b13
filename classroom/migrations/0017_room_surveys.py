import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("classroom", "0016_order_in_lists"),
    ]

    operations = [
        migrations.AddField(
            model_name="analysis",
            name="floor_in_view",
            field=models.JSONField(help_text="Polygons. Empty where visits are seen anywhere.", null=True),
        ),
        migrations.AddField(
            model_name="room",
            name="is_drawn",
            field=models.BooleanField(
                default=False, editable=False, help_text="From a video, and not measured."
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="height_cm",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="Optional. It makes the distances in your videos more exact.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(100),
                    django.core.validators.MaxValueValidator(230),
                ],
                verbose_name="your height in centimetres",
            ),
        ),
        migrations.AlterField(
            model_name="correction",
            name="action",
            field=models.CharField(
                choices=[
                    ("name", "Name"),
                    ("confirm", "Confirm names"),
                    ("name_seats", "Name the seats"),
                    ("same_person", "The same person"),
                    ("not_this_person", "Not this person"),
                    ("unknown", "Nobody we know"),
                    ("not_a_person", "Not a person"),
                    ("merge", "Merge"),
                    ("split", "Split"),
                    ("swap", "Swap"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="work",
            field=models.CharField(
                choices=[
                    ("read", "Reading the file"),
                    ("find_people", "Finding people"),
                    ("scan_stretch", "Looking through a stretch of a video"),
                    ("survey", "Finding the camera and the seats"),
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
        migrations.CreateModel(
            name="RoomSurvey",
            fields=[
                (
                    "video",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="survey",
                        serialize=False,
                        to="classroom.video",
                    ),
                ),
                (
                    "doubt",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("few_people", "Too few people are in the picture to judge distances by."),
                            (
                                "eye_level",
                                "The camera was at about head height, where near and far look alike.",
                            ),
                            ("tiered", "The seats seem to be on steps, and not on one floor."),
                            ("moving", "The camera never stayed still."),
                            (
                                "other_plan",
                                "Its seats could not be matched to the plan that this lesson's other files use.",
                            ),
                        ],
                        help_text="Why it gives no metres.",
                        max_length=20,
                    ),
                ),
                (
                    "cameras",
                    models.JSONField(default=list, help_text="Rows of a view's number and its camera."),
                ),
                ("camera_place", models.JSONField(help_text="x and y.", null=True)),
                ("error", models.FloatField(help_text="Metres, in a distance under 3 m.", null=True)),
                ("seats", models.JSONField(default=list, help_text="The fields of each `SurveyedSeat`.")),
                ("bounds", models.JSONField(help_text="Smallest x and y, then largest.", null=True)),
                (
                    "front",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("top", "At the top of the plan"),
                            ("bottom", "At the bottom of the plan"),
                            ("left", "At the left of the plan"),
                            ("right", "At the right of the plan"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "clear_time",
                    models.FloatField(
                        default=0, help_text="The frame that shows the most people in their seats."
                    ),
                ),
                (
                    "known_distance",
                    models.JSONField(help_text="x and y of two pixels, and the metres between.", null=True),
                ),
                (
                    "placed_sources",
                    models.JSONField(default=list, help_text="The lesson's other files that had positions."),
                ),
                ("is_confirmed", models.BooleanField(default=False)),
                (
                    "room",
                    models.ForeignKey(
                        help_text="Whose plan it is on, if any.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="classroom.room",
                    ),
                ),
            ],
            options={"ordering": ["pk"]},
        ),
    ]
