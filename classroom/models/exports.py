from django.db import models
from django.utils.translation import gettext_lazy as _

from classroom.models.accounts import User


class Export(models.Model):
    """The record that data left the site. The file itself is not kept."""

    class Kind(models.TextChoices):
        RESEARCH = "research", _("Research export")
        FAMILY = "family", _("Export for the family")
        REFLECTION = "reflection", _("Download from a reflection")

    kind = models.CharField(max_length=10, choices=Kind)
    study_name = models.CharField(max_length=200, blank=True)
    made_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)
    people = models.JSONField(help_text="By person id, their pseudonym in it, if any.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"export {self.pk}"
