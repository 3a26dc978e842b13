"""Makes a form save only what its user changed, so that an old page undoes nobody's work.

Each form carries the version of every field as it was shown. A field that comes back as it was shown takes
the value that is stored now. One that both the user and someone else have changed is refused once.
"""

import json
from collections.abc import Callable, Iterable
from typing import Any

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from classroom.core.versions import version_of

View = Callable[[HttpRequest], HttpResponse]

PREFIX = "shown-"


def keep_others_changes(form: Any) -> None:
    """Call it on a new form, whose initial values are what is stored. Its page prints `form.versions`."""
    stored, name = _stored_values(form), PREFIX + type(form).__name__
    versions = {field: version_of(values) for field, values in stored.items()}
    form.versions = (
        format_html('<input type="hidden" name="{}" value="{}">', name, json.dumps(versions))
        if stored
        else ""
    )
    if name not in form.data:
        return
    shown, data, clashes = _parse(form.data[name]), form.data.copy(), []
    for field, values in stored.items():
        key = form.add_prefix(field)
        posted = _posted_values(form.fields[field], data, key)
        if shown.get(field, version_of(posted)) == version_of(posted):
            data.setlist(key, values)
        elif shown[field] != versions[field] and posted != values:
            clashes.append(field)
    form.data = data
    for field in clashes:
        _refuse(form, field)


def read_and_save_together(get_response: View) -> View:
    """Nobody else may save between a form's reading of what is stored and its own save."""

    def middleware(request: HttpRequest) -> HttpResponse:
        is_of_page = request.method == "POST" and not request.path_info.startswith("/api/")
        is_form = is_of_page and request.user.is_authenticated and not request.FILES
        if not (is_form and any(name.startswith(PREFIX) for name in request.POST)):
            return get_response(request)
        with transaction.atomic():
            response = get_response(request)
            if response.status_code >= 500:
                transaction.set_rollback(True)
            return response

    return middleware


def _stored_values(form: Any) -> dict[str, list[str]]:
    """As a browser would send them. A new row, or a default such as today, is nothing stored."""
    if isinstance(form, forms.BaseModelForm) and form.instance._state.adding:
        return {}
    stored = {}
    for name, field in form.fields.items():
        if callable(field.initial) and name not in form.initial:
            continue
        if isinstance(field.widget, forms.FileInput | forms.PasswordInput):
            continue
        value = field.prepare_value(form.get_initial_for_field(field, name))
        if isinstance(field.widget, forms.CheckboxInput):
            stored[name] = ["on"] * bool(value)
        else:
            shown = field.widget.format_value(value)
            stored[name] = _plain(shown if isinstance(shown, list) else [shown or ""])
    return stored


def _posted_values(field: forms.Field, data: QueryDict, key: str) -> list[str]:
    if isinstance(field.widget, forms.CheckboxInput):
        return ["on"] * field.widget.value_from_datadict(data, {}, key)  # type: ignore[arg-type]
    return _plain(data.getlist(key))


def _plain(values: Iterable[Any]) -> list[str]:
    return sorted(text for value in values if (text := str(value).replace("\r\n", "\n").strip()))


def _parse(posted: str) -> dict[str, str]:
    try:
        return dict(json.loads(posted))
    except (ValueError, TypeError, RecursionError):
        return {}


def _refuse(form: Any, name: str) -> None:
    """The page that comes back carries the present versions, so saving it again goes through."""
    field, clean = form.fields[name], form.clean
    label = capfirst(field.widget.attrs.get("aria-label") or field.label or name)

    def clean_and_refuse() -> Any:
        text = _("“%s” was also changed elsewhere since you opened this page. Save again to keep yours.")
        form.add_error(None, text % label)
        return clean()

    form.clean = clean_and_refuse
