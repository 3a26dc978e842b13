"""The only pages that need no sign-in: the ways to get one."""

from typing import Any

from axes.utils import reset as forget_failed_sign_ins
from django import forms
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import BaseUserCreationForm
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse, reverse_lazy
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from classroom.core.writes import save_row
from classroom.models.accounts import User
from classroom.models.school import RETENTION_TIMES, School
from classroom.school.accounts.links import first_admin_key, issue_link, link_tokens, mail_link
from classroom.school.accounts.services import save_user
from frontend.forms.pages import bind, form_page
from frontend.sessions import BACKEND

SECONDS_BETWEEN_MAILS = 300


class FirstAdminForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["name", "username", "is_teacher"]
        labels = {"is_teacher": gettext_lazy("I also teach")}
        help_texts = {"is_teacher": gettext_lazy("One account can then do everything.")}

    field_order = ["name", "username", "password1", "password2", "is_teacher"]

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.fields |= forms.fields_for_model(School, RETENTION_TIMES)


class ForgottenPasswordForm(forms.Form):
    username = forms.CharField(label=gettext_lazy("User name"), max_length=150)


@login_not_required
def first_admin(request: HttpRequest) -> HttpResponse:
    if User.objects.exists():
        return redirect("home")
    title = _("Welcome to Deskround")
    if not constant_time_compare(request.GET.get("key", ""), first_admin_key()):
        lead = _("To make the first admin, open the link that the server printed when it started.")
        return render(request, "notice.html", {"title": title, "lead": lead}, status=403)
    form = bind(request, FirstAdminForm, instance=User(is_admin=True, is_teacher=True))

    def write() -> HttpResponse:
        if User.objects.exists():
            raise ValidationError(_("Somebody has just made the first admin."))
        save_row(School(**{name: form.cleaned_data[name] for name in RETENTION_TIMES}))
        auth.login(request, save_user(form.save(commit=False)), BACKEND)
        return redirect("home")

    lead = _("Make the first account. It manages classes, rooms and consent, and invites everyone else.")
    return form_page(
        request, form, write, "accounts/first_admin.html", title=title, lead=lead, button=_("Make my account")
    )


class SignIn(auth_views.LoginView):
    template_name = "accounts/sign_in.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return super().get(request, *args, **kwargs) if User.objects.exists() else redirect("first-admin")


class SetPassword(auth_views.PasswordResetConfirmView):
    template_name = "accounts/set_password.html"
    token_generator = link_tokens
    post_reset_login = True
    post_reset_login_backend = BACKEND
    success_url = reverse_lazy("home")

    def form_valid(self, form: Any) -> HttpResponse:
        forget_failed_sign_ins(username=form.user.username)
        return super().form_valid(form)


@login_not_required
def forgotten_password(request: HttpRequest) -> HttpResponse:
    title = _("Forgotten password")
    if not settings.MAIL_IS_SET_UP:
        lead = _(
            "Ask an admin for a one-time link. If you are the only admin, run "
            "“deskround reset-link YOUR-USER-NAME” on the computer that serves this site."
        )
        return render(request, "notice.html", {"title": title, "lead": lead})
    form = bind(request, ForgottenPasswordForm)
    if form.is_valid():
        username = User.normalize_username(form.cleaned_data["username"])
        user = User.objects.filter(username=username, is_active=True).exclude(email="").first()
        if user and cache.add(f"link-mailed-{user.pk}", True, SECONDS_BETWEEN_MAILS):
            mail_link(user, request.build_absolute_uri(issue_link(user)))
        messages.success(request, _("If that account has an email address, a link is on its way."))
        return redirect("sign-in")
    context = {"form": form, "title": title, "button": _("Mail me a link"), "back": reverse("sign-in")}
    return render(request, "forms/page.html", context)
