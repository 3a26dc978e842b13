"""What a researcher chooses about an experiment. The page and the API check it with the same forms."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from classroom.models.research import Experiment
from reid.research.agw.settings import LIMITS, Settings
from reid.research.report import DRAWS
from reid.research.samples import Form


def _whole_number(name: str, label: Any) -> forms.IntegerField:
    lowest, highest = map(int, LIMITS[name])
    return forms.IntegerField(
        label=label, min_value=lowest, max_value=highest, initial=getattr(Settings, name)
    )


class CuttingOptions(forms.Form):
    every_seconds = forms.FloatField(
        label=_("Seconds between frames"), min_value=0.5, max_value=600, initial=10
    )
    iou = forms.FloatField(
        label=_("Least IoU with a detection"),
        min_value=0,
        max_value=1,
        initial=0.8,
        help_text=_("With 0, the labelled boxes themselves are used."),
    )
    seed = _whole_number("seed", _("Seed"))


class TrainingOptions(CuttingOptions):
    form = forms.ChoiceField(
        label=_("Input form"),
        choices=[
            (Form.PLAIN.value, _("Plain")),
            (Form.MASK.value, _("With the mask as a fourth channel")),
            (Form.KEYPOINTS.value, _("Aligned by keypoints")),
        ],
        initial=Form.PLAIN.value,
        help_text=_(
            "Masks and keypoints need Detectron2 as the site's detector. Only a plain model can read videos."
        ),
    )
    epochs = _whole_number("epochs", _("Most epochs"))
    patience = _whole_number("patience", _("Stop after this many without a gain"))


class EvaluationOptions(CuttingOptions):
    part = forms.ChoiceField(
        label=_("Score"),
        choices=[
            ("all", _("Everyone whom no model has seen")),
            ("test", _("Only the test part of the split")),
        ],
        initial="all",
    )
    draws = forms.IntegerField(label=_("Gallery draws"), min_value=1, max_value=100, initial=DRAWS)
    with_imagenet = forms.BooleanField(
        label=_("Also score AGW with ImageNet's weights"), required=False, initial=False
    )


OPTIONS: dict[str, type[CuttingOptions]] = {
    Experiment.Kind.TRAIN: TrainingOptions,
    Experiment.Kind.EVALUATE: EvaluationOptions,
}


def checked_options(kind: str, given: Any) -> dict[str, Any]:
    """With the default of whatever is not given."""
    defaults = {name: field.initial for name, field in OPTIONS[kind].base_fields.items()}
    if not isinstance(given, dict) or given.keys() - defaults.keys():
        raise forms.ValidationError(_("The settings are: %s.") % ", ".join(defaults))
    if not (form := OPTIONS[kind](defaults | given)).is_valid():
        raise forms.ValidationError([f"{name}: {errors[0]}" for name, errors in form.errors.items()])
    return form.cleaned_data
