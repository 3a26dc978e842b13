from django.db import models
from django.utils.translation import gettext_lazy as _

from classroom.models.accounts import User
from classroom.models.lessons import LESSON_SECOND, Lesson
from classroom.models.school import Person


class Note(models.Model):
    lesson = models.ForeignKey(Lesson, on_delete=models.CASCADE, related_name="notes")
    time = models.FloatField(validators=LESSON_SECOND, help_text="Seconds from the lesson's start.")
    text = models.CharField(_("note"), max_length=500)

    class Meta:
        ordering = ["time", "pk"]

    def __str__(self) -> str:
        return f"note {self.pk}"


class WrongVisit(models.Model):
    """The teacher was not with this student then. It is a moment, so it outlasts finding the stops again."""

    lesson = models.ForeignKey(Lesson, on_delete=models.CASCADE, related_name="wrong_visits")
    student = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="wrong_visits")
    time = models.FloatField(validators=LESSON_SECOND, help_text="Any second of the visit, best its middle.")

    class Meta:
        ordering = ["time", "pk"]

    def __str__(self) -> str:
        return f"wrong visit {self.pk}"


class Guess(models.Model):
    """Someone whom the teacher thought they had visited most, before they looked."""

    lesson = models.ForeignKey(Lesson, on_delete=models.CASCADE, related_name="guesses")
    student = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="guesses")

    def __str__(self) -> str:
        return f"guess {self.pk}"


class Intention(models.Model):
    """What the teacher means to do in the class's next lesson."""

    class Aim(models.TextChoices):
        STUDENTS = "students", _("Stop near these students")
        MORE = "more", _("Stop near more of the class")
        EVENLY = "evenly", _("Share my time more evenly")
        OWN = "own", _("Something else")

    lesson = models.OneToOneField(Lesson, on_delete=models.CASCADE, related_name="intention")
    aim = models.CharField(_("next time I will"), max_length=10, choices=Aim)
    students = models.ManyToManyField(Person, blank=True, related_name="intentions")
    text = models.CharField(_("in my own words"), max_length=300, blank=True)
    was_kept = models.BooleanField(null=True, blank=True, help_text="The teacher's own answer, afterwards.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"intention {self.pk}"


class Wording(models.Model):
    """Who else may read some words in a lesson, where that differs from the usual. See `classroom.words`."""

    lesson = models.ForeignKey(Lesson, on_delete=models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, help_text="Of a title, a phase's name, a note or an intention.")
    author = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+")
    is_private = models.BooleanField(default=False, help_text="It may name someone without consent.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["lesson", "digest"], name="one_wording_per_digest")]

    def __str__(self) -> str:
        return f"wording {self.pk}"
