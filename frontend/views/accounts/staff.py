from collections import defaultdict

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from analytics.names import name_order
from classroom.access.audit import Action, note
from classroom.access.rules import To, allowed, get_allowed
from classroom.api.once import SHOWN_ONCE
from classroom.models.accounts import ApiToken, User
from classroom.models.consent import Scope, consenting, holding
from classroom.models.lessons import Lesson
from classroom.models.school import Enrolment
from classroom.school.accounts.links import issue_link, mail_link
from classroom.school.accounts.services import save_user
from classroom.school.accounts.tokens import create_token
from frontend.forms.pages import bind, form_page, require_admin, signed_in, submit
from frontend.sessions import link_key


class AccountForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["name", "username", "email", "is_teacher", "is_researcher", "is_admin", "is_active"]


class TokenForm(forms.ModelForm):
    class Meta:
        model = ApiToken
        fields = ["name"]


def accounts(request: HttpRequest) -> HttpResponse:
    require_admin(request)
    teaching = Enrolment.objects.teachers()
    taught = Lesson.objects.filter(school_class=OuterRef("school_class"), teachers=OuterRef("person"))
    unsettled = teaching.exclude(pk__in=teaching.able_to_teach()).filter(
        Q(pk__in=teaching.not_left_by(timezone.localdate())) | Exists(taught)
    )
    left_behind = defaultdict(list)
    for each in unsettled.select_related("school_class", "person"):
        left_behind[each.person.user_id].append(each.school_class)
    rows = sorted(allowed(request.user, User), key=lambda account: name_order(account.name))
    return render(
        request, "accounts/list.html", {"accounts": [(each, left_behind[each.pk]) for each in rows]}
    )


def edit_account(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    require_admin(request)
    account = User() if pk is None else get_allowed(request.user, User, pk, To.CHANGE)
    title = account.name or _("Invite someone")
    form = bind(request, AccountForm, instance=account)
    if pk is None:
        del form.fields["is_active"]

    def write() -> HttpResponse:
        save_user(account)
        return redirect("accounts" if account.is_admin or account != request.user else "home")

    response = form_page(request, form, write, title=title, back=reverse("accounts"))
    return _show_link(request, account) if pk is None and account.pk else response


@require_POST
def new_link(request: HttpRequest, pk: int) -> HttpResponse:
    return _show_link(request, get_allowed(request.user, User, pk, To.CHANGE))


def _show_link(request: HttpRequest, account: User) -> HttpResponse:
    note(request, Action.CHANGED, ("users", account.pk))
    link = request.build_absolute_uri(issue_link(account))
    return render(
        request, "accounts/link.html", {"account": account, "link": link, "mailed": mail_link(account, link)}
    )


def own_account(request: HttpRequest) -> HttpResponse:
    user, form = signed_in(request), bind(request, TokenForm)
    context = {
        "form": form,
        "link_key": link_key(request),
        "tokens": allowed(user, ApiToken),
        "has_consented": consenting().filter(user=user).exists(),
        "allows_research": holding(Scope.RESEARCH).filter(user=user).exists(),
    }

    def write() -> HttpResponse:
        token, secret = create_token(user=user, name=form.cleaned_data["name"])
        note(request, Action.CHANGED, ("tokens", token.pk))
        page = render(request, "accounts/own.html", {**context, "secret": secret})
        page[SHOWN_ONCE] = request.path
        return page

    return submit(form, write) or render(request, "accounts/own.html", context)


def change_password(request: HttpRequest) -> HttpResponse:
    form = bind(request, PasswordChangeForm, user=request.user)

    def write() -> HttpResponse:
        update_session_auth_hash(request, form.save())
        messages.success(request, _("Your password is changed."))
        return redirect("own-account")

    return form_page(request, form, write, title=_("Change your password"), back=reverse("own-account"))


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    get_allowed(request.user, ApiToken, pk, To.CHANGE).delete()
    return redirect("own-account")
