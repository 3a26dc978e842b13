"""Django says who may have a large file, and the ASGI layer sends it. Django's own response ignores Range."""

from pathlib import Path
from urllib.parse import quote

from django.db.models.fields.files import FieldFile
from django.http import Http404, HttpResponse

from classroom.core.storage import seekable

SEND_FILE_HEADER, SEND_URL_HEADER = "X-Send-File", "X-Send-Url"


def send_file(file: FieldFile, content_type: str) -> HttpResponse:
    if not file:
        raise Http404
    stored = seekable(file)
    where = (
        {SEND_FILE_HEADER: quote(str(stored))} if isinstance(stored, Path) else {SEND_URL_HEADER: stored.url}
    )
    return HttpResponse(content_type=content_type, headers=where)
