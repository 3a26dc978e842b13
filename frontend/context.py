from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from classroom.access.words import Reader
from classroom.models.school import School


def school(request: HttpRequest) -> dict[str, Any]:
    return {
        "is_simulated": School.objects.filter(is_simulated=True).exists,
        "reader": SimpleLazyObject(lambda: Reader(request.user)),
        "has_school_sign_in": bool(settings.OIDC_ISSUER),
    }
