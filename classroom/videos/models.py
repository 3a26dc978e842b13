from django.db import models
from reid.people import PersonBoxes

from classroom.sources.models import FoundPerson, Source


class Video(models.Model):
    """A source that has proved to be a whole video. Pixels are those of the upright picture."""

    source = models.OneToOneField(Source, primary_key=True, on_delete=models.CASCADE, related_name="video")
    duration = models.FloatField(editable=False)
    width = models.PositiveIntegerField(editable=False)
    height = models.PositiveIntegerField(editable=False)
    still = models.BinaryField(help_text="A JPEG of one frame, for marking floor points.")
    floor_points = models.JSONField(default=list, help_text="Rows of image_x, image_y, x, y.")
    floor_error = models.FloatField(null=True, editable=False, help_text="Metres.")
    made_with = models.JSONField(default=dict, editable=False, help_text="The models that found its people.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"video {self.pk}"


class Stretch(models.Model):
    """The boxes and appearance found in one independent piece of a video: a job's checkpoint."""

    video = models.ForeignKey(Video, on_delete=models.CASCADE, related_name="stretches")
    start = models.FloatField()
    end = models.FloatField()
    made_with = models.JSONField()
    file = models.FileField()

    class Meta:
        ordering = ["start"]
        constraints = [models.UniqueConstraint(fields=["video", "start"], name="one_stretch_per_start")]

    def __str__(self) -> str:
        return f"stretch {self.pk}"


class Figure(models.Model):
    """How a found person appears in their video."""

    found_person = models.OneToOneField(
        FoundPerson, primary_key=True, on_delete=models.CASCADE, related_name="figure"
    )
    packed_boxes = models.BinaryField()
    portrait = models.BinaryField(help_text="A JPEG of a few moments side by side.")
    seconds_seen = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"figure {self.pk}"

    @property
    def boxes(self) -> PersonBoxes:
        return PersonBoxes.from_bytes(bytes(self.packed_boxes))
