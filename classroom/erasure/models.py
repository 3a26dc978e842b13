from django.db import models

from classroom.accounts.models import User
from classroom.exports.models import Export
from classroom.lessons.models import Lesson
from classroom.school.models import Person


class ErasureQuerySet(models.QuerySet["Erasure"]):
    def running(self) -> "ErasureQuerySet":
        return self.filter(finished_at=None)


class Erasure(models.Model):
    """One withdrawal, and afterwards its receipt. It holds no name, so it can outlast its person."""

    person = models.ForeignKey(Person, null=True, on_delete=models.SET_NULL, related_name="erasures")
    scopes = models.JSONField()
    removes_person = models.BooleanField(default=False)
    requested_by = models.ForeignKey(
        User, null=True, on_delete=models.PROTECT, related_name="+", help_text="Empty where consent ran out."
    )
    requested_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)
    counts = models.JSONField(help_text="What it reached, by kind.")
    lessons = models.ManyToManyField(Lesson, related_name="erasures")
    exports = models.ManyToManyField(Export, through="EarlierExport", related_name="+")

    objects = ErasureQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"erasure {self.pk}"


class EarlierExport(models.Model):
    """A copy that an erasure cannot reach, and what the person is called in it."""

    erasure = models.ForeignKey(Erasure, on_delete=models.CASCADE, related_name="earlier_exports")
    export = models.ForeignKey(Export, on_delete=models.CASCADE, related_name="+")
    pseudonym = models.CharField(max_length=20, blank=True)

    class Meta:
        ordering = ["export"]

    def __str__(self) -> str:
        return f"earlier export {self.pk}"


def lessons_being_erased() -> models.QuerySet[Lesson]:
    is_due = models.Q(sources__is_purge_due=True)
    return Lesson.objects.filter(is_due | models.Q(erasures__in=Erasure.objects.running()))
