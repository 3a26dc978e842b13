from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from classroom.models.lessons import Lesson
from classroom.models.school import Person


class Rating(models.Model):
    """The teacher's own level for a student. It overrules the computed one, and teaches the weights."""

    lesson = models.ForeignKey(Lesson, on_delete=models.CASCADE, related_name="ratings")
    student = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="ratings")
    teacher = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="+", editable=False)
    level = models.PositiveSmallIntegerField(validators=[MinValueValidator(1), MaxValueValidator(5)])

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["lesson", "student"], name="one_rating_each")]

    def __str__(self) -> str:
        return f"rating {self.pk}"


class LearnedWeights(models.Model):
    teacher = models.OneToOneField(Person, primary_key=True, on_delete=models.CASCADE, related_name="+")
    weights = models.JSONField(null=True, help_text="Empty while they do not beat the defaults.")
    trial = models.JSONField(help_text="How many ratings there were, and the held-out errors.")

    def __str__(self) -> str:
        return f"weights {self.pk}"
