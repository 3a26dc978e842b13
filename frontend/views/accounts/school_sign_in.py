"""Sign-in with the school's own accounts, through OpenID Connect."""

import logging

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client.errors import MismatchingIssuerError
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _
from joserfc.errors import JoseError
from requests import RequestException

from classroom.access.audit import Action, note
from classroom.school.accounts.oidc import account_for, provider
from frontend.forms.pages import next_page, signed_in
from frontend.sessions import BACKEND, link_key

logger = logging.getLogger(__name__)


@login_not_required
def begin(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        raise Http404
    if request.user.is_authenticated and not constant_time_compare(
        request.GET.get("key", ""), link_key(request)
    ):
        return redirect("home")
    request.session["after_school_sign_in"] = next_page(request.GET.get("next", ""), "home")
    try:
        return provider().authorize_redirect(request, request.build_absolute_uri(reverse("school-signed-in")))
    except (AuthlibBaseError, RequestException) as error:
        return _failed(request, error)


@login_not_required
def end(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        raise Http404
    linking = signed_in(request) if request.user.is_authenticated else None
    try:
        user = account_for(provider().authorize_access_token(request)["userinfo"], linking=linking)
    except (AuthlibBaseError, JoseError, RequestException, KeyError) as error:
        return _failed(request, error)
    except ValidationError as error:
        messages.error(request, error.message)
        return redirect("own-account" if linking else "sign-in")
    if linking:
        note(request, Action.CHANGED, ("users", user.pk))
        return redirect("own-account")
    auth.login(request, user, BACKEND)
    return redirect(request.session.pop("after_school_sign_in", "home"))


def _failed(request: HttpRequest, error: Exception) -> HttpResponse:
    # The protocol's own code, such as invalid_client, tells an admin the cause and names nobody.
    logger.warning(
        "The school's sign-in failed with %s %.40r", type(error).__name__, getattr(error, "error", "")
    )
    if isinstance(error, MismatchingIssuerError):
        message = _(
            "School sign-in is set up with an address that is not the provider's own, so use your password. "
            "An admin must correct DESKROUND_OIDC_ISSUER: Microsoft's needs the tenant ID, and not common."
        )
    else:
        message = _("The school's sign-in did not work. Try again, or use your password.")
    messages.error(request, message)
    return redirect("own-account" if request.user.is_authenticated else "sign-in")
