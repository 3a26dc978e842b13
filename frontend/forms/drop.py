"""What is asked when a teacher drops a video: as little as can be."""

from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from classroom.access.rules import To, allowed, manages_school
from classroom.models.accounts import User
from classroom.models.consent import consenting
from classroom.models.school import SchoolClass
from frontend.forms.pages import DateInput


class DropForm(forms.Form):
    school_class = forms.ModelChoiceField(SchoolClass.objects.none(), label=_("Class"))
    agrees = forms.BooleanField(
        label=_("I agree to be recorded and named"), help_text=_("You can withdraw on your account page.")
    )
    date = forms.DateField(
        label=_("Day of the lesson"),
        required=False,
        widget=DateInput,
        help_text=_("If empty, the day on which the file was saved."),
    )

    def __init__(self, *, user: User, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        classes = allowed(user, SchoolClass, To.TEACH).exclude(ends_on__lt=timezone.localdate())
        self.has_classes = classes.exists()
        self.is_offered = user.is_teacher and (self.has_classes or manages_school(user))
        field: Any = self.fields["school_class"]
        field.queryset, field.required = classes, not manages_school(user)
        field.empty_label = _("A new class") if manages_school(user) else None
        self.initial = {"school_class": classes.order_by("-lessons__pk").first(), "height_cm": user.height_cm}
        self.fields |= forms.fields_for_model(User, ["height_cm"])
        if consenting(on_video=True).filter(user=user).exists():
            del self.fields["agrees"]
