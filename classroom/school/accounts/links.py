"""One-time links, which both invite a new user and reset a password."""

import logging
from typing import Any

from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.mail import send_mail
from django.db.models import F
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.utils.encoding import force_bytes
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _

from classroom.models.accounts import User

logger = logging.getLogger(__name__)


class LinkTokens(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        return f"{super()._make_hash_value(user, timestamp)}:{user.links_issued}:{user.is_active}"


link_tokens = LinkTokens()


def issue_link(user: User) -> str:
    """The path at which the user sets a password. Their earlier links stop working."""
    User.objects.filter(pk=user.pk).update(links_issued=F("links_issued") + 1)
    user.refresh_from_db()
    return reverse(
        "set-password", args=[urlsafe_base64_encode(force_bytes(user.pk)), link_tokens.make_token(user)]
    )


def first_admin_key() -> str:
    """Once the site is open to the network, only whoever started it may make the first admin."""
    return (
        ""
        if settings.IS_LOOPBACK_ONLY
        else salted_hmac("first admin", "", algorithm="sha256").hexdigest()[:32]
    )


def first_admin_path() -> str:
    return reverse("first-admin", query={"key": key} if (key := first_admin_key()) else None)


def mail_link(user: User, link: str) -> bool:
    """Whether the link went out. It does not where the site has no mail server or the user no address."""
    if not (settings.MAIL_IS_SET_UP and user.email):
        return False
    body = _(
        "Your Deskround user name is %(username)s. Choose a password here; the link works once:\n\n%(link)s\n"
    )
    try:
        send_mail(
            _("Your Deskround account"), body % {"username": user.username, "link": link}, None, [user.email]
        )
    except OSError as error:
        logger.error("Mail to user %s failed with %s", user.pk, type(error).__name__)
        return False
    return True
