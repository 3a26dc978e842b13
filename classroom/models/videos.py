from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext_lazy as _

from classroom.models.accounts import User
from classroom.models.rooms import Room
from classroom.models.school import Person
from classroom.models.sources import FoundPerson, Source
from reid.identity.identity_boxes import IdentityBoxes

CROP_SIDE = 160


class Video(models.Model):
    """A source that has proved to be a whole video. Pixels are those of the upright picture."""

    source = models.OneToOneField(Source, primary_key=True, on_delete=models.CASCADE, related_name="video")
    duration = models.FloatField(editable=False)
    width = models.PositiveIntegerField(editable=False)
    height = models.PositiveIntegerField(editable=False)
    made_with = models.JSONField(default=dict, editable=False, help_text="The models that found its people.")
    tracks = models.FileField(blank=True, editable=False, help_text="Its boxes, linked but not named.")
    playback = models.FileField(blank=True, editable=False)
    backdrop = models.BinaryField(help_text="A JPEG of the longest view, with the people blurred.")
    first_look = models.JSONField(
        default=dict, editable=False, help_text="A time, and the boxes in that frame."
    )
    seconds_placed = models.FloatField(default=0, editable=False, help_text="Those tied to the floor.")
    is_closed = models.BooleanField(default=False, editable=False, help_text="Its name review has ended.")
    carried_marks = models.JSONField(default=list, editable=False, help_text="From a closed file before it.")
    placed_with = models.JSONField(default=list, editable=False, help_text="The floor points and seats.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"video {self.pk}"

    @property
    def seconds_unplaced(self) -> float:
        return self.duration - self.seconds_placed

    @property
    def is_scanned(self) -> bool:
        return bool(self.tracks) or self.is_closed

    def check_review_is_open(self) -> None:
        if self.is_closed or self.source.is_purge_due:
            raise ValidationError(_("This video's name review is closed."))


class MaskedCopy(models.Model):
    """Silent, and blurred except for the people in `shown`."""

    video = models.ForeignKey(Video, on_delete=models.CASCADE, related_name="masked_copies")
    file = models.FileField()
    shown = models.ManyToManyField(Person, related_name="+")

    class Meta:
        # The copy that shows the most is made first.
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"masked copy {self.pk}"


class Segment(models.Model):
    """The boxes and appearance found in one independent piece of a video: a job's checkpoint."""

    video = models.ForeignKey(Video, on_delete=models.CASCADE, related_name="segments")
    start = models.FloatField()
    end = models.FloatField()
    made_with = models.JSONField()
    file = models.FileField()
    crops = models.FileField(help_text="A zip with a small JPEG for each embedding.")
    crop_count = models.PositiveIntegerField()

    class Meta:
        ordering = ["start"]
        constraints = [models.UniqueConstraint(fields=["video", "start"], name="one_segment_per_start")]

    def __str__(self) -> str:
        return f"segment {self.pk}"


class CameraView(models.Model):
    """The parts of a video that were filmed from one place."""

    video = models.ForeignKey(Video, on_delete=models.CASCADE, related_name="views")
    spans = models.JSONField(help_text="Rows of start, end.")
    landmarks = models.BinaryField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"view {self.pk}"


class Calibration(models.Model):
    floor_points = models.JSONField(default=list, help_text="Rows of image_x, image_y, x, y.")
    floor_error = models.FloatField(null=True, help_text="Metres.")
    ignored_areas = models.JSONField(default=list, help_text="Rows of left, top, width, height.")

    class Meta:
        abstract = True


class CameraSetup(Calibration):
    """It holds for the view that its frame is in, so it can be made before the views are known."""

    video = models.ForeignKey(Video, on_delete=models.CASCADE, related_name="setups")
    time = models.FloatField()
    is_from_room = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"camera set-up {self.pk}"


class RoomCamera(Calibration):
    """A set-up that the room keeps, for any later video with the same view."""

    room = models.ForeignKey(Room, on_delete=models.CASCADE, related_name="cameras")
    landmarks = models.BinaryField()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"room camera {self.pk}"


class Figure(models.Model):
    """How a found person appears in their video. It is worked out again after every correction."""

    class Basis(models.TextChoices):
        NOTHING = "", _("No name yet")
        CONFIRMED = "confirmed", _("Confirmed")
        SEAT = "seat", _("From the seat")
        PREVIOUS_FILE = "previous_file", _("From the previous file")
        WALKER = "walker", _("On their feet the most")
        UNKNOWN = "unknown", _("Nobody we know")
        NO_CONSENT = "no_consent", _("In the seat of a student without consent")
        THING = "thing", _("Not a person")
        LIKELY_THING = "likely_thing", _("Probably not a person")

    class Hint(models.TextChoices):
        WALKS = "walks", _("Suggested: on their feet the most")
        EARLIER = "earlier", _("Suggested from earlier videos")
        PHOTO = "photo", _("Suggested from a photo")

    found_person = models.OneToOneField(
        FoundPerson, primary_key=True, on_delete=models.CASCADE, related_name="figure"
    )
    packed_boxes = models.BinaryField()
    key = models.CharField(max_length=50, blank=True, help_text="That of the marks on it.")
    basis = models.CharField(max_length=20, choices=Basis, blank=True)
    confidence = models.FloatField()
    seconds_seen = models.PositiveIntegerField()
    spells = models.JSONField(help_text="Rows of start, end.")
    pictures = models.JSONField(help_text="Each has a time, and the number of its crop.")
    doubts = models.JSONField(help_text="Each has a start, an end, a cost, and a picture's time and crop.")
    embedding = models.BinaryField(help_text="Half-precision features, kept only under a confirmed name.")
    suggested = models.ForeignKey(Person, null=True, on_delete=models.SET_NULL, related_name="+")
    hint = models.CharField(max_length=10, choices=Hint, blank=True)

    def __str__(self) -> str:
        return f"figure {self.pk}"

    @property
    def boxes(self) -> IdentityBoxes:
        return IdentityBoxes.from_bytes(bytes(self.packed_boxes))


THINGS = [Figure.Basis.THING, Figure.Basis.LIKELY_THING]


class Correction(models.Model):
    """One thing that a user said. Its marks are moments and boxes, so it outlasts any new scan."""

    class Action(models.TextChoices):
        NAME = "name", _("Name")
        CONFIRM = "confirm", _("Confirm names")
        NAME_SEATS = "name_seats", _("Name the seats")
        SAME_PERSON = "same_person", _("The same person")
        NOT_THIS_PERSON = "not_this_person", _("Not this person")
        UNKNOWN = "unknown", _("Nobody we know")
        NOT_A_PERSON = "not_a_person", _("Not a person")
        MERGE = "merge", _("Merge")
        SPLIT = "split", _("Split")
        SWAP = "swap", _("Swap")

    video = models.ForeignKey(Video, on_delete=models.CASCADE, related_name="corrections")
    action = models.CharField(max_length=20, choices=Action)
    marks = models.JSONField(help_text="Rows of time, box, key, and whether the key is denied.")
    made_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"correction {self.pk}"
