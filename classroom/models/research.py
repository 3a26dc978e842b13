import secrets

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from classroom.models.accounts import User
from classroom.models.consent import consenting
from classroom.models.school import Person, Study
from classroom.models.sources import Source
from reid.research.samples import Form


def new_key() -> str:
    return f"model-{secrets.token_hex(6)}"


def studied_people() -> models.QuerySet[Person]:
    return consenting(on_video=True, for_research=True)


class FrameTimes(models.Model):
    """Labelling programs count frames, and some videos must be decoded whole to time theirs."""

    source = models.OneToOneField(
        Source, primary_key=True, on_delete=models.CASCADE, related_name="frame_times"
    )
    packed = models.BinaryField(help_text="Seconds, in double precision.")

    def __str__(self) -> str:
        return f"frame times {self.pk}"


class LabelFile(models.Model):
    """One study's labels of one video. The file itself is not kept."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="label_files")
    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="label_files")
    imported_at = models.DateTimeField(default=timezone.now)
    is_checked = models.BooleanField(default=False, help_text="It has been fitted to the video's frames.")
    fault = models.TextField(blank=True)
    left_out = models.PositiveIntegerField(default=0, help_text="Tracks of people without that consent.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "source"], name="one_label_file_each")]

    def __str__(self) -> str:
        return f"label file {self.pk}"


class LabelTrack(models.Model):
    """It is used only once it is known whose it is, so that their consent governs it."""

    file = models.ForeignKey(LabelFile, on_delete=models.CASCADE, related_name="tracks")
    label = models.CharField(max_length=255)
    person = models.ForeignKey(Person, null=True, on_delete=models.CASCADE, related_name="label_tracks")
    packed = models.BinaryField(help_text="Boxes, with any role and skin tone that were labelled.")
    box_count = models.PositiveIntegerField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"label track {self.pk}"


class EmbedderQuerySet(models.QuerySet["Embedder"]):
    def usable(self) -> "EmbedderQuerySet":
        """Consent that has run out sets a model aside at once, though only a withdrawal retires it."""
        lapsed = Embedder.trained_on.through.objects.exclude(person__among=studied_people())
        return self.filter(retired_at=None).exclude(pk__in=lapsed.values("embedder"))


class Embedder(models.Model):
    """A model that a study trained here, or that was brought from elsewhere."""

    name = models.CharField(_("name"), max_length=100)
    key = models.CharField(max_length=30, unique=True, default=new_key, editable=False)
    study = models.ForeignKey(
        Study, null=True, on_delete=models.CASCADE, related_name="embedders", editable=False
    )
    form = models.CharField(max_length=10, default=Form.PLAIN.value, editable=False)
    can_scan = models.BooleanField(editable=False, help_text="It has an ONNX file.")
    can_train = models.BooleanField(editable=False, help_text="It has AGW's weights.")
    trained_on = models.ManyToManyField(Person, related_name="embedders", editable=False)
    made_at = models.DateTimeField(auto_now_add=True)
    retired_at = models.DateTimeField(null=True, editable=False)

    objects = EmbedderQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.name} (no. {self.pk})"


class EmbedderInUse(models.Model):
    study = models.OneToOneField(Study, null=True, on_delete=models.CASCADE, help_text="Empty for the site.")
    embedder = models.ForeignKey(Embedder, on_delete=models.CASCADE, related_name="uses")

    def __str__(self) -> str:
        return f"embedder in use {self.pk}"


class Experiment(models.Model):
    class Kind(models.TextChoices):
        TRAIN = "train", _("Training")
        EVALUATE = "evaluate", _("Evaluation")

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="experiments")
    user = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+", editable=False)
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(_("name"), max_length=100)
    sources = models.ManyToManyField(Source, related_name="experiments", help_text="Videos.")
    embedders = models.ManyToManyField(
        Embedder,
        blank=True,
        related_name="experiments",
        help_text="Those to score, or the one to start from.",
    )
    settings = models.JSONField(default=dict, blank=True)
    key = models.CharField(
        max_length=30, default=new_key, editable=False, help_text="Of its working folders."
    )
    samples_digest = models.CharField(max_length=64, blank=True, editable=False)
    people = models.ManyToManyField(Person, related_name="experiments", editable=False)
    matching = models.JSONField(
        default=list, editable=False, help_text="By video, the boxes labelled and matched."
    )
    result = models.JSONField(null=True, editable=False, help_text="Empty again after a withdrawal.")
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def has_result(self) -> bool:
        """Consent that has run out hides it at once."""
        return self.result is not None and not self.people.exclude(pk__among=studied_people()).exists()
