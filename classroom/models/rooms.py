from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from analytics.classifier import Classifier
from analytics.detectors import Detector, Method
from analytics.stops import StopParameters

# Metres. Seats are at least about this far apart, so two places that are nearer are one seat.
SAME_SEAT = 0.4

ROOM_SIDE = [MinValueValidator(1), MaxValueValidator(200)]
COORDINATE = [MinValueValidator(-10_000), MaxValueValidator(10_000)]
METRES = [MinValueValidator(0.05), MaxValueValidator(20)]
SECONDS = [MinValueValidator(1), MaxValueValidator(3600)]

DETECTOR_FIELDS = ["stop_duration", "stop_radius", "visit_range", "max_gap", "visit_method"]
TUNED_FIELDS = [*DETECTOR_FIELDS, "classifier", "reliability"]
SHAPE_FIELDS = ["width", "depth", "min_x", "min_y", "y_points_up", "front", "plan_pixels_across"]


class VisitMethod(models.TextChoices):
    RANGE = Method.RANGE.value, _("Everyone in range")
    NEAREST = Method.NEAREST.value, _("The nearest student only")
    GROUP = Method.GROUP.value, _("The nearest student's group")
    FACING = Method.FACING.value, _("Those in range who are faced")
    CLASSIFIER = Method.CLASSIFIER.value, _("The classifier from tuning")


class Side(models.TextChoices):
    TOP = "top", _("At the top of the plan")
    BOTTOM = "bottom", _("At the bottom of the plan")
    LEFT = "left", _("At the left of the plan")
    RIGHT = "right", _("At the right of the plan")


class Room(models.Model):
    """A rectangle of floor, in metres, which the plan picture covers exactly."""

    name = models.CharField(_("name"), max_length=100)
    width = models.FloatField(
        _("width in metres"),
        validators=ROOM_SIDE,
        help_text=_(
            "Left to right. With a plan, the distance that the whole picture spans. "
            "A guess will do, if you set the scale next."
        ),
    )
    depth = models.FloatField(
        _("depth in metres"),
        validators=ROOM_SIDE,
        blank=True,
        help_text=_("Top to bottom. With a plan, this follows from the picture."),
    )
    plan = models.FileField(blank=True, editable=False)
    # The stored plan may be scaled down; logs traced on it count the pixels of the upload.
    plan_pixels_across = models.PositiveIntegerField(null=True, editable=False)
    plan_pixels_down = models.PositiveIntegerField(null=True, editable=False)
    min_x = models.FloatField(_("smallest x in metres"), default=0, validators=COORDINATE)
    min_y = models.FloatField(_("smallest y in metres"), default=0, validators=COORDINATE)
    y_points_up = models.BooleanField(_("y grows up the plan, not down"), default=False)
    is_drawn = models.BooleanField(default=False, editable=False, help_text="From a video, and not measured.")
    front = models.CharField(
        _("the front of the room is"),
        max_length=10,
        choices=Side,
        blank=True,
        help_text=_("With this, a reflection can say “at the back left”, as seen from the front."),
    )

    stop_duration = models.FloatField(_("shortest stop, in seconds"), default=10, validators=SECONDS)
    stop_radius = models.FloatField(_("radius of a stop, in metres"), default=1, validators=METRES)
    visit_range = models.FloatField(_("range of a visit, in metres"), default=1, validators=METRES)
    max_gap = models.FloatField(_("longest gap in a stop, in seconds"), default=10, validators=SECONDS)
    visit_method = models.CharField(
        _("a stop is a visit to"), max_length=20, choices=VisitMethod, default=VisitMethod.RANGE
    )
    classifier = models.JSONField(null=True, editable=False)
    reliability = models.JSONField(
        null=True,
        editable=False,
        help_text="The held-out scores of the tuning that these settings came from.",
    )

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def detector(self) -> Detector:
        parameters = StopParameters(self.stop_duration, self.stop_radius, self.visit_range, self.max_gap)
        return Detector(
            parameters, Method(self.visit_method), self.classifier and Classifier(**self.classifier)
        )

    @property
    def edges(self) -> dict[str, float]:
        """The floor coordinate at each edge of the plan."""
        near, far = self.min_y, self.min_y + self.depth
        top, bottom = (far, near) if self.y_points_up else (near, far)
        return {"left": self.min_x, "right": self.min_x + self.width, "top": top, "bottom": bottom}


class Seat(models.Model):
    room = models.ForeignKey(Room, on_delete=models.CASCADE, related_name="seats")
    label = models.CharField(_("label"), max_length=50)
    x = models.FloatField(validators=COORDINATE)
    y = models.FloatField(validators=COORDINATE)
    group = models.CharField(_("group"), max_length=50, blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["room", "label"], name="one_seat_per_label")]

    def __str__(self) -> str:
        return self.label


class Zone(models.Model):
    """A rectangle between two opposite corners. Several with one name make one zone."""

    room = models.ForeignKey(Room, on_delete=models.CASCADE, related_name="zones")
    name = models.CharField(_("name"), max_length=50)
    x1 = models.FloatField(validators=COORDINATE)
    y1 = models.FloatField(validators=COORDINATE)
    x2 = models.FloatField(validators=COORDINATE)
    y2 = models.FloatField(validators=COORDINATE)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def rectangle(self) -> tuple[float, float, float, float]:
        return min(self.x1, self.x2), min(self.y1, self.y2), max(self.x1, self.x2), max(self.y1, self.y2)
