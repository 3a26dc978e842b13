from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from classroom.models.accounts import User


class AuditEntry(models.Model):
    """It holds ids and no names, so that an erasure need not touch it."""

    class Action(models.TextChoices):
        VIEWED = "viewed", _("Viewed")
        CHANGED = "changed", _("Changed")
        DELETED = "deleted", _("Deleted")
        EXPORTED = "exported", _("Exported")
        SIGNED_IN = "signed_in", _("Signed in")

    at = models.DateTimeField(default=timezone.now)
    user = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    action = models.CharField(max_length=10, choices=Action)
    subject = models.CharField(max_length=30, help_text="The kind of row, as in the API's paths.")
    row = models.BigIntegerField(null=True, help_text="Its id. Empty for a list.")
    person = models.BigIntegerField(null=True, help_text="The id of a student whom it was about alone.")
    part = models.CharField(max_length=50, blank=True, help_text="Such as a lesson's reflection.")

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["user", "at"]), models.Index(fields=["subject", "row"])]

    def __str__(self) -> str:
        return f"audit entry {self.pk}"
