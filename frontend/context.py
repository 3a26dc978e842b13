from typing import Any

from django.conf import settings
from django.http import HttpRequest

from classroom.school.models import School


def school(request: HttpRequest) -> dict[str, Any]:
    return {
        "is_simulated": School.objects.filter(is_simulated=True).exists,
        "has_school_sign_in": bool(settings.OIDC_ISSUER),
    }
