from django.db import models

from classroom.models.school import Person


class Photo(models.Model):
    """The upload is deleted once it has been read. Only a small crop and its features stay."""

    person = models.ForeignKey(Person, on_delete=models.CASCADE, related_name="photos")
    upload = models.FileField(blank=True, editable=False)
    portrait = models.BinaryField(help_text="A JPEG.")
    embeddings = models.BinaryField(help_text="Rows of half-precision features.")
    embedder = models.CharField(max_length=300, blank=True, editable=False)
    fault = models.TextField(blank=True, editable=False, help_text="Why it cannot be used.")
    added_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"photo {self.pk}"
