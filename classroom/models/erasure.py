from django.db import models
from django.utils import timezone

from classroom.models.accounts import User
from classroom.models.exports import Export
from classroom.models.lessons import Lesson
from classroom.models.school import Person


class ErasureQuerySet(models.QuerySet["Erasure"]):
    def running(self) -> "ErasureQuerySet":
        return self.filter(finished_at=None)


class Erasure(models.Model):
    """One withdrawal, and afterwards its receipt. It holds no name, so it can outlast its person."""

    person = models.ForeignKey(Person, null=True, on_delete=models.SET_NULL, related_name="erasures")
    scopes = models.JSONField()
    removes_person = models.BooleanField(default=False)
    requested_by = models.ForeignKey(
        User,
        null=True,
        on_delete=models.PROTECT,
        related_name="+",
        help_text="Empty where consent ran out, or a restore has lost that account.",
    )
    has_run_out = models.BooleanField(default=False, editable=False)
    reference = models.CharField(
        max_length=14, blank=True, editable=False, help_text="The person's, as in the family's export."
    )
    requested_at = models.DateTimeField(default=timezone.now, editable=False)
    finished_at = models.DateTimeField(null=True)
    counts = models.JSONField(help_text="What it reached, by kind.")
    files = models.JSONField(default=dict, help_text="By each source's id, the kind that it is counted as.")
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
    pseudonym = models.TextField(blank=True)

    class Meta:
        ordering = ["export"]

    def __str__(self) -> str:
        return f"earlier export {self.pk}"


class RemovedStudent(models.Model):
    """Keyed hashes of a name, ids and codes. They can confirm a guess, and cannot be read back."""

    reference = models.CharField(max_length=14, unique=True)
    removed_on = models.DateField()
    key = models.CharField(max_length=64)
    digests = models.JSONField()
    systems = models.JSONField(help_text="The kinds of id that they had.")
    is_readmitted = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.reference


class DueWipe(models.Model):
    """A later log named someone who is off the roll. Once it is cut down, the database's files are wiped."""

    source_id = models.BigIntegerField(help_text="The log itself may be gone by then.")

    def __str__(self) -> str:
        return f"due wipe {self.pk}"


class SiteClock(models.Model):
    """The one row about when the site was last known to run."""

    seen_at = models.DateTimeField()
    doubted_seconds = models.FloatField(default=0, help_text="Jumps that no admin has vouched for.")

    def __str__(self) -> str:
        return "site clock"


def reference_of(person: Person) -> str:
    """By this a family knows a receipt as theirs, once it holds no name."""
    digits = str(person.key).replace("-", "").upper()
    return f"{digits[:4]}-{digits[4:8]}-{digits[8:12]}"


def note_on_receipts(source_id: int, outcome: str) -> None:
    """For a file that does not end as its erasures foresaw. The outcome is one of the kinds in `counts`."""
    for erasure in Erasure.objects.running():
        if str(source_id) in erasure.files:
            erasure.files[str(source_id)] = outcome
            erasure.save(update_fields=["files"])


def lessons_being_erased() -> models.QuerySet[Lesson]:
    is_due = models.Q(sources__is_purge_due=True)
    return Lesson.objects.filter(is_due | models.Q(erasures__in=Erasure.objects.running()))
