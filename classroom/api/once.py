"""Carries out a write once, however often it is sent. A repeat gets the first one's answer.

A script gives an `Idempotency-Key`. A form needs none: Django masks its CSRF token anew on each page, so
the same token with the same content is a double click, or the same page sent again after Back.
"""

import datetime
import time
from collections.abc import Callable

from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from classroom.models.repeats import Submission

View = Callable[[HttpRequest], HttpResponse]

# A write that has been under way for this long died with its process.
ABANDONED_AFTER = datetime.timedelta(seconds=60)
POLL_SECONDS = 0.05
# On a page that has saved, but shows a secret and so cannot redirect. It says where a repeat is sent.
SHOWN_ONCE = "Content-Location"


def write_once(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if not (key := _key_of(request)):
            return get_response(request)
        if first := _claim(key):
            return _repeat(first)
        response = get_response(request)
        if response.has_header(SHOWN_ONCE):
            Submission.objects.filter(key=key).update(status=303, location=response[SHOWN_ONCE])
        elif _has_written(request, response):
            answer = getattr(response, "data", None)
            row = answer.get("id") if isinstance(answer, dict) else None
            Submission.objects.filter(key=key).update(
                status=response.status_code, location=response.get("Location", ""), row=row
            )
        else:
            Submission.objects.filter(key=key).delete()
        return response

    return middleware


def _key_of(request: HttpRequest) -> str:
    if request.method in ("GET", "HEAD", "OPTIONS"):
        return ""
    sent: object
    if _is_api(request):
        sent = request.headers.get("Idempotency-Key")
    elif request.user.is_authenticated and "csrfmiddlewaretoken" in request.POST:
        sent = [
            *request.POST.lists(),
            *((name, file.name, file.size) for name, files in request.FILES.lists() for file in files),
        ]
    else:
        return ""
    whose = request.headers.get("Authorization"), request.session.session_key
    signed = ascii([whose, request.method, request.get_full_path(), sent])
    return salted_hmac("submission", signed, algorithm="sha256").hexdigest() if sent and any(whose) else ""


def _claim(key: str) -> Submission | None:
    """None once this request holds the key. Otherwise the first one's record, when that has ended."""
    while True:
        if not (first := Submission.objects.filter(key=key).first()):
            try:
                with transaction.atomic():
                    Submission.objects.create(key=key)
                return None
            except IntegrityError:
                continue
        if first.status:
            return first
        if timezone.now() - first.made_at > ABANDONED_AFTER:
            Submission.objects.filter(key=key, made_at=first.made_at, status=None).delete()
        time.sleep(POLL_SECONDS)


def _has_written(request: HttpRequest, response: HttpResponse) -> bool:
    """A page redirects once it has saved. It tells the audit when it redirects with a refusal."""
    is_refusal = getattr(request, "audited_as", [True])[0] is None
    return not is_refusal and response.status_code // 100 == (2 if _is_api(request) else 3)


def _repeat(first: Submission) -> HttpResponse:
    headers = {"Idempotent-Replayed": "true"} | ({"Location": first.location} if first.location else {})
    if first.status == 204 or (first.status or 0) >= 300:
        return HttpResponse(status=first.status, headers=headers)
    return JsonResponse({"id": first.row} if first.row else {}, status=first.status, headers=headers)


def _is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")
