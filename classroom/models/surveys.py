from django.db import models
from django.utils.translation import gettext_lazy as _

from classroom.models.rooms import Room, Side
from classroom.models.videos import Video


class RoomSurvey(models.Model):
    """The camera and the seats, as the people in a video gave them. It names nobody.

    Nothing of it counts until a user has put names on the seats.
    """

    class Doubt(models.TextChoices):
        FEW_PEOPLE = "few_people", _("Too few people are in the picture to judge distances by.")
        EYE_LEVEL = "eye_level", _("The camera was at about head height, where near and far look alike.")
        TIERED = "tiered", _("The seats seem to be on steps, and not on one floor.")
        MOVING = "moving", _("The camera never stayed still.")
        OTHER_PLAN = (
            "other_plan",
            _("Its seats could not be matched to the plan that this lesson's other files use."),
        )

    video = models.OneToOneField(Video, primary_key=True, on_delete=models.CASCADE, related_name="survey")
    doubt = models.CharField(max_length=20, choices=Doubt, blank=True, help_text="Why it gives no metres.")
    cameras = models.JSONField(default=list, help_text="Rows of a view's number and its camera.")
    camera_place = models.JSONField(null=True, help_text="x and y.")
    error = models.FloatField(null=True, help_text="Metres, in a distance under 3 m.")
    seats = models.JSONField(default=list, help_text="The fields of each `SurveyedSeat`.")
    bounds = models.JSONField(null=True, help_text="Smallest x and y, then largest.")
    front = models.CharField(max_length=10, choices=Side, blank=True)
    clear_time = models.FloatField(
        default=0, help_text="The frame that shows the most people in their seats."
    )
    room = models.ForeignKey(
        Room, null=True, on_delete=models.SET_NULL, related_name="+", help_text="Whose plan it is on, if any."
    )
    known_distance = models.JSONField(null=True, help_text="x and y of two pixels, and the metres between.")
    placed_sources = models.JSONField(default=list, help_text="The lesson's other files that had positions.")
    is_confirmed = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"room survey {self.pk}"

    @property
    def has_sitters(self) -> bool:
        """Closing the name review erases their boxes, and opening it again does not bring those back."""
        return all(seat["box"] for seat in self.seats)
