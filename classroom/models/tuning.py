from django.db import models
from django.utils.translation import gettext_lazy as _

from classroom.models.accounts import User
from classroom.models.lessons import Lesson
from classroom.models.rooms import Room


class Tuning(models.Model):
    """One user's latest run in one room. Its result holds counts and settings, and nothing of any person."""

    class FoldBy(models.TextChoices):
        PERIOD = "period", _("Whole classes, if there are several")
        LESSON = "lesson", _("Single lessons")

    room = models.ForeignKey(Room, on_delete=models.CASCADE, related_name="+")
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    lessons = models.ManyToManyField(Lesson, related_name="+")
    fold_by = models.CharField(_("hold out"), max_length=10, choices=FoldBy, default=FoldBy.PERIOD)
    result = models.JSONField(null=True)
    reliability_before = models.JSONField(null=True, help_text="The room's, when the run was made.")
    notes = models.JSONField(default=list)
    made_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["room", "user"], name="one_tuning_each")]

    def __str__(self) -> str:
        return f"tuning {self.pk}"
