from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest
from django.utils.translation import gettext as _

from classroom.core.writes import save_row
from classroom.models import ledger
from classroom.models.accounts import User
from classroom.models.school import Person

RIGHTS = ["is_active", "is_admin", "is_teacher", "is_researcher"]


@transaction.atomic
def save_user(user: User) -> User:
    """A new account has no password until its owner follows a one-time link."""
    user.username = User.normalize_username(user.username)
    if not user.password:
        user.set_unusable_password()
    was_admin = User.objects.filter(pk=user.pk, is_admin=True, is_active=True).exists()
    if User.objects.filter(pk=user.pk).exclude(email__iexact=user.email).exists():
        user.oidc_subject = ""
    before = User.objects.filter(pk=user.pk).values(*RIGHTS).first()
    save_row(user)
    if before and before != (rights := {name: getattr(user, name) for name in RIGHTS}):
        ledger.record(ledger.Account(user.pk, rights))
    if not user.is_active:
        user.tokens.all().delete()
    if was_admin and not User.objects.filter(is_admin=True, is_active=True).exists():
        raise ValidationError(_("The site needs at least one admin who can sign in."))
    if not Person.objects.filter(user=user).update(name=user.name) and user.is_teacher:
        Person.objects.create(user=user, name=user.name)
    return user


def attempted_username(request: HttpRequest, credentials: dict[str, str] | None) -> str:
    """Failed sign-ins count against one name, however its letters are cased."""
    return User.normalize_username((credentials or request.POST).get("username") or "")
