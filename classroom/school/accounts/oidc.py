"""Sign-in through the school's OpenID Connect provider. It opens accounts that exist, and makes none."""

from collections.abc import Mapping
from typing import Any

from authlib.integrations.django_client import OAuth
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from classroom.models.accounts import User

TIMEOUT_SECONDS = 10


def provider() -> Any:
    return OAuth().register(
        "school",
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET,
        server_metadata_url=f"{settings.OIDC_ISSUER.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid email",
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
        },
    )


@transaction.atomic
def account_for(claims: Mapping[str, Any], *, linking: User | None = None) -> User:
    """A verified email finds the account once. Then the subject does, since addresses get reused."""
    subject = f"{claims['iss']} {claims['sub']}"
    users = User.objects.filter(oidc_subject=subject)
    if linking and users.exclude(pk=linking.pk).exists():
        raise ValidationError(_("That school account already opens another account here."))
    if linking:
        users = User.objects.filter(pk=linking.pk)
    elif not users.exists() and not _has_verified_email(claims):
        raise ValidationError(
            _(
                "The school's sign-in did not vouch for your email address, so it cannot find your account. "
                "Ask an admin for a one-time link, and then link the two on your account page."
            )
        )
    elif not users.exists():
        unlinked = User.objects.exclude(oidc_subject__startswith=f"{claims['iss']} ")
        users = unlinked.filter(email__iexact=claims["email"])
    if len(users) != 1 or not users[0].is_active:
        raise ValidationError(
            _(
                "That school account opens no account here. Ask an admin for a one-time link, "
                "and then link the two on your account page."
            )
        )
    users[0].oidc_subject = subject
    users[0].save(update_fields=["oidc_subject"])
    return users[0]


def _has_verified_email(claims: Mapping[str, Any]) -> bool:
    """Microsoft Entra ID has `xms_edov` in place of the standard claim. Some providers send text."""
    said = claims.get("email_verified", claims.get("xms_edov"))
    return bool(claims.get("email")) and str(said).lower() in ("true", "1")
