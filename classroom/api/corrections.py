from typing import Any

from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from classroom.access.rules import To
from classroom.api.base import AllowedField
from classroom.inputs.videos import corrections
from classroom.inputs.videos.corrections import Action, Card
from classroom.inputs.videos.keys import Key
from classroom.models.school import Person
from classroom.models.videos import Figure
from reid.identity.marks import Mark

# Seats are named through the video's survey.
ACTIONS = [each for each in Action.choices if each[0] != Action.NAME_SEATS]
NEEDS: dict[str, list[str]] = {
    Action.CONFIRM: ["names"],
    Action.NAME: ["found_person", "person"],
    Action.SPLIT: ["found_person", "times"],
    Action.MERGE: ["found_person", "other"],
    Action.SWAP: ["found_person", "other", "time"],
}


def figure_field(**options: Any) -> AllowedField:
    gone = {"does_not_exist": _("That card does not exist any more. Look at the list again.")}
    return AllowedField(Figure, To.CHANGE, error_messages=gone, **options)


class NameSerializer(serializers.Serializer):
    found_person = figure_field()
    person = AllowedField(Person)


class CorrectionSerializer(serializers.Serializer):
    action = serializers.ChoiceField(ACTIONS)
    found_person = figure_field(required=False)
    times = serializers.ListField(
        child=serializers.FloatField(),
        required=False,
        max_length=100,
        help_text="Limits the correction to their pictures at these moments, and what is linked to those.",
    )
    time = serializers.FloatField(
        required=False, help_text="For a swap, from when. Otherwise, a frame in which the user picked them."
    )
    person = AllowedField(Person, required=False, help_text="For `name`.")
    other = figure_field(required=False, help_text="The second found person of a `merge` or `swap`.")
    names = NameSerializer(many=True, required=False, allow_empty=False, help_text="For `confirm`.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if missing := [name for name in NEEDS.get(attrs["action"], ["found_person"]) if name not in attrs]:
            raise serializers.ValidationError(dict.fromkeys(missing, f"{attrs['action']} needs this."))
        figures = [attrs[name] for name in ("found_person", "other") if name in attrs]
        figures += [each["found_person"] for each in attrs.get("names", [])]
        is_here = all(figure.found_person.source_id == self.context["video"].pk for figure in figures)
        if not is_here or len(set(figures)) < len(figures):
            raise serializers.ValidationError(_("Choose different people from this video."))
        return attrs

    def marks(self) -> list[Mark]:
        said = self.validated_data
        if said["action"] == Action.CONFIRM:
            return corrections.name({Card(each["found_person"]): each["person"] for each in said["names"]})
        if said["action"] == Action.SWAP:
            return corrections.swap(Card(said["found_person"]), Card(said["other"]), said["time"])
        card = Card(said["found_person"], said.get("times", ()), said.get("time"))
        return {
            Action.NAME: lambda: corrections.name({card: said["person"]}),
            Action.SAME_PERSON: lambda: corrections.same_person(card),
            Action.NOT_THIS_PERSON: lambda: corrections.not_this_person(card),
            Action.UNKNOWN: lambda: corrections.set_apart(card, Key.UNKNOWN),
            Action.NOT_A_PERSON: lambda: corrections.set_apart(card, Key.THING),
            Action.SPLIT: lambda: corrections.split(card),
            Action.MERGE: lambda: corrections.merge(card, Card(said["other"])),
        }[said["action"]]()
