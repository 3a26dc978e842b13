"""What signing in by password and through the school's provider share."""

from django.http import HttpRequest
from django.utils.crypto import salted_hmac

BACKEND = "django.contrib.auth.backends.ModelBackend"


def link_key(request: HttpRequest) -> str:
    """Only the user's own page knows it, so no other site can have an account linked."""
    return salted_hmac(
        "link school account", request.session.session_key or "", algorithm="sha256"
    ).hexdigest()
