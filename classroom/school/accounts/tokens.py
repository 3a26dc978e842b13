import hashlib
import secrets

from django.utils.translation import gettext as _
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from classroom.core.writes import save_row
from classroom.models.accounts import ApiToken, User


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def create_token(*, user: User, name: str) -> tuple[ApiToken, str]:
    """The row, and the secret, which cannot be shown again."""
    secret = secrets.token_urlsafe(32)
    return save_row(ApiToken(user=user, name=name, digest=_digest(secret))), secret


class HashedTokenAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        token = ApiToken.objects.filter(digest=_digest(key), user__is_active=True).first()
        if token is None:
            raise AuthenticationFailed(_("This token is unknown or has been revoked."))
        return token.user, token
