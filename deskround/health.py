"""What the site answers when it is well, and when a server or the disk lets it down."""

import sys

from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views import defaults

from classroom.core.faults import is_disk_full, is_outage


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    connection.ensure_connection()
    return JsonResponse({"status": "ok"})


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    if is_disk_full(error):
        status, lead = 507, _("The server's disk is full. Ask whoever runs Deskround to free some space.")
    elif is_outage(error):
        status, lead = 503, _("Deskround cannot reach its database or its storage. Try again in a minute.")
    else:
        return defaults.server_error(request)
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": lead}, status=status)
    page = render_to_string("notice.html", {"title": _("Not possible just now"), "lead": lead})
    return HttpResponse(page, status=status)
