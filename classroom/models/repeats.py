import datetime

from django.db import models
from django.utils import timezone

KEPT_FOR = datetime.timedelta(days=1)


class Submission(models.Model):
    """A write that was carried out, or is under way. It holds nothing of what was sent."""

    key = models.CharField(max_length=64, primary_key=True)
    made_at = models.DateTimeField(default=timezone.now)
    status = models.PositiveSmallIntegerField(null=True, help_text="Of its answer. Empty while under way.")
    location = models.TextField(blank=True)
    row = models.BigIntegerField(null=True, help_text="The id in its answer.")

    def __str__(self) -> str:
        return f"submission {self.key[:8]}"


def forget_old_submissions() -> None:
    Submission.objects.filter(made_at__lt=timezone.now() - KEPT_FOR).delete()
