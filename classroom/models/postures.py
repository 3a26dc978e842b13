from django.db import models
from django.utils.translation import gettext_lazy as _

from classroom.models.rooms import Room
from classroom.models.school import Person
from classroom.models.sources import Source
from classroom.models.videos import Video
from reid.posture.kinds import Pose


class PoseLabel(models.IntegerChoices):
    FORWARD = Pose.FORWARD.value, _("Forward")
    DOWN = Pose.DOWN.value, _("Head down")
    TURNED = Pose.TURNED.value, _("Turned")
    HAND_RAISED = Pose.HAND_RAISED.value, _("Hand up")
    CANNOT_TELL = Pose.CANNOT_TELL.value, _("Cannot tell")


class PoseBatch(models.Model):
    """One student's crops in some minutes of a video, as the model read them: the costly stage."""

    video = models.ForeignKey(Video, on_delete=models.CASCADE, related_name="pose_batches")
    student = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="pose_batches")
    packed = models.BinaryField(help_text="Times, boxes and each pose's probability.")
    features = models.FileField(blank=True, help_text="Empty once embeddings may no longer be kept.")
    model = models.CharField(max_length=200)
    classifier = models.CharField(max_length=64, blank=True, help_text="The room's own, by its digest.")
    packed_before = models.BinaryField(default=b"", help_text="From before the lesson's redo, for its undo.")
    classifier_before = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return f"pose batch {self.pk}"


class Postures(models.Model):
    """One student's posture every few seconds, on the clock of a source."""

    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="postures")
    student = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="postures")
    packed = models.BinaryField()
    made_with = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "student"], name="one_row_of_postures_each")]

    def __str__(self) -> str:
        return f"postures {self.pk}"


class PoseCrop(models.Model):
    """A picture that is kept for someone to label."""

    video = models.ForeignKey(Video, on_delete=models.CASCADE, related_name="pose_crops")
    student = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="pose_crops")
    time = models.FloatField()
    fingerprint = models.BigIntegerField(help_text="Of its moment and box.")
    picture = models.BinaryField(help_text="A JPEG. It can show a neighbour, so it goes with the original.")
    features = models.BinaryField()
    model = models.CharField(max_length=200)
    pose = models.PositiveSmallIntegerField(null=True, choices=PoseLabel)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"pose crop {self.pk}"


class RoomPoses(models.Model):
    """The classifier that a room starts from, and what its labels made of that."""

    room = models.OneToOneField(Room, primary_key=True, on_delete=models.CASCADE, related_name="poses")
    model = models.CharField(max_length=200)
    base = models.BinaryField(help_text="Kept here, so that the web process need load no model.")
    adapted = models.BinaryField(help_text="Empty unless it did better on held-out labels.")
    scores = models.JSONField(null=True)
    trained_on = models.ManyToManyField(Person, related_name="+")

    def __str__(self) -> str:
        return f"poses of room {self.pk}"
