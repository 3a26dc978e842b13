"""What every page with a form shares."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Page, Paginator
from django.db import transaction
from django.db.models import QuerySet
from django.forms.renderers import TemplatesSetting
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from classroom.access.audit import Action, note
from classroom.access.rules import manages_school
from classroom.models.accounts import User
from frontend.forms.stale import keep_others_changes

F = TypeVar("F", bound=forms.BaseForm)

ROWS_PER_PAGE = 50
DAY_ORDER = [
    ("unknown", gettext_lazy("As the file shows")),
    ("true", gettext_lazy("Yes: 3/4 is 3 April")),
    ("false", gettext_lazy("No: 3/4 is 4 March")),
]


class BootstrapField(forms.BoundField):
    def build_widget_attrs(self, attrs: dict[str, Any], widget: Any = None) -> dict[str, Any]:
        widget = widget or self.field.widget
        if isinstance(widget, forms.CheckboxInput):
            style = "form-check-input"
        elif isinstance(widget, forms.Select):
            style = "form-select"
        elif isinstance(widget, forms.RadioSelect):
            style = "choices"
        else:
            style = "form-control"
        return {
            # After Back, a browser would fill in what was sent already. It would also remember pupils' names.
            "autocomplete": widget.attrs.get("autocomplete", "off"),
            **super().build_widget_attrs(attrs, widget),
            "class": style + (" is-invalid" if self.errors else ""),
        }


class BootstrapRenderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"
    bound_field_class = BootstrapField


class DateInput(forms.DateInput):
    input_type = "date"

    def __init__(self) -> None:
        super().__init__(format="%Y-%m-%d")


def signed_in(request: HttpRequest) -> User:
    return cast(User, request.user)


def require_admin(request: HttpRequest) -> None:
    if not manages_school(request.user):
        raise Http404


def bind(
    request: HttpRequest,
    form_class: type[F],
    *,
    when: bool = True,
    suggested: dict[str, Any] | None = None,
    **kwargs: Any,
) -> F:
    """The form, filled in from the request if that posts it.

    Initial values stand for what is stored. `suggested` ones are shown in their place, for the user to save.
    """
    if when and request.method == "POST":
        kwargs |= {"data": request.POST, "files": request.FILES}
    form = form_class(label_suffix="", **kwargs)
    keep_others_changes(form)
    form.initial = {**form.initial, **(suggested or {})}
    return form


def submit(form: forms.BaseForm, write: Callable[[], HttpResponse]) -> HttpResponse | None:
    """Run `write` for a valid form. If it refuses, nothing is saved and the form says why."""
    if not form.is_valid():
        return None
    try:
        with transaction.atomic():
            return write()
    except ValidationError as error:
        form.add_error(None, ValidationError(error.messages))
        return None


def form_page(
    request: HttpRequest,
    form: forms.BaseForm,
    write: Callable[[], HttpResponse],
    template: str = "forms/page.html",
    **context: Any,
) -> HttpResponse:
    return submit(form, write) or render(request, template, {"form": form, **context})


def act(request: HttpRequest, write: Callable[[], object], *, back: str) -> HttpResponse:
    """For a lone button: do it, or say why not, and go back."""
    try:
        write()
    except ValidationError as error:
        note(request, None)
        messages.error(request, " ".join(error.messages))
    return redirect(back)


def download(request: HttpRequest, export: Callable[[], HttpResponseBase], *, back: str) -> HttpResponseBase:
    made: list[HttpResponseBase] = []
    note(request, Action.EXPORTED)
    refusal = act(request, lambda: made.append(export()), back=back)
    return made[0] if made else refusal


def ask_first(request: HttpRequest, template: str, **context: Any) -> HttpResponse | None:
    """A page that posts the same form again if the user agrees. None once they have."""
    if "confirmed" in request.POST:
        return None
    posted = [(name, value) for name, values in request.POST.lists() for value in values]
    posted = [pair for pair in posted if pair[0] != "csrfmiddlewaretoken"]
    return render(request, template, {**context, "posted": [*posted, ("confirmed", "yes")]})


def page_of(request: HttpRequest, rows: QuerySet[Any]) -> "Page[Any]":
    return Paginator(rows, ROWS_PER_PAGE).get_page(request.GET.get("page"))


def next_page(asked: str, otherwise: str) -> str:
    return (
        asked
        if asked.startswith("/") and url_has_allowed_host_and_scheme(asked, None)
        else reverse(otherwise)
    )


def confirm_deletion(
    request: HttpRequest, delete: Callable[[], object], *, name: str, consequence: str, back: str, then: str
) -> HttpResponse:
    def write() -> HttpResponse:
        delete()
        return redirect(then)

    title = _("Delete %s?") % name
    return form_page(
        request, bind(request, forms.Form), write, title=title, lead=consequence, back=back, deletes=True
    )
