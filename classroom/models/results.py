import enum

from django.db import models

from classroom.models.lessons import Lesson
from classroom.models.school import Person


class Analysis(models.Model):
    """A lesson's stops and visits, with what made them. It is replaced whole."""

    lesson = models.OneToOneField(Lesson, primary_key=True, on_delete=models.CASCADE, related_name="analysis")
    made_with = models.JSONField()
    floor_in_view = models.JSONField(null=True, help_text="Polygons. Empty where visits are seen anywhere.")
    made_at = models.DateTimeField(auto_now_add=True)
    basis = models.CharField(max_length=20, blank=True, help_text="What the visits are counted from.")
    seconds = models.FloatField(default=0, help_text="How long was recorded.")
    share_watched = models.FloatField(default=0, help_text="Of the lesson, in which a visit could be seen.")

    def __str__(self) -> str:
        return f"analysis {self.pk}"


class Stop(models.Model):
    """Seconds from the lesson's start, metres on the floor."""

    analysis = models.ForeignKey(Analysis, on_delete=models.CASCADE, related_name="stops")
    teacher = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="+")
    start = models.FloatField()
    end = models.FloatField()
    x = models.FloatField()
    y = models.FloatField()

    class Meta:
        ordering = ["start", "pk"]

    def __str__(self) -> str:
        return f"stop {self.pk}"


class Visit(models.Model):
    stop = models.ForeignKey(Stop, on_delete=models.CASCADE, related_name="visits")
    student = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="+")
    probability = models.FloatField(null=True, help_text="Where a classifier found it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stop", "student"], name="one_visit_per_stop")]

    def __str__(self) -> str:
        return f"visit {self.pk}"


class StudentResult(models.Model):
    """One student's lesson in brief, so that a whole term can be read without any path."""

    analysis = models.ForeignKey(Analysis, on_delete=models.CASCADE, related_name="student_results")
    student = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="results")
    status = models.CharField(max_length=10, help_text="visited, missed, absent or unknown.")
    visits = models.PositiveIntegerField()
    seconds = models.FloatField()
    features = models.BinaryField(help_text="Those of participation, in single precision.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["analysis", "student"], name="one_result_each")]

    def __str__(self) -> str:
        return f"student result {self.pk}"


class NearPair(models.Model):
    """Seconds that two students were near each other. It takes too long to work out for every page."""

    analysis = models.ForeignKey(Analysis, on_delete=models.CASCADE, related_name="near_pairs")
    first = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="+")
    second = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="+")
    by_seating = models.FloatField()
    by_choice = models.FloatField()

    def __str__(self) -> str:
        return f"near pair {self.pk}"


class Basis(enum.StrEnum):
    """What the visits are counted from."""

    POSITIONS = "positions"
    OBSERVATIONS = "observations"
    NOTHING = "nothing"
