"""Django says who may have a large file, and the ASGI layer sends it. Django's own response ignores Range."""

from urllib.parse import quote

from django.db.models.fields.files import FieldFile
from django.http import Http404, HttpResponse

SEND_FILE_HEADER = "X-Send-File"


def send_file(file: FieldFile, content_type: str) -> HttpResponse:
    if not file:
        raise Http404
    return HttpResponse(content_type=content_type, headers={SEND_FILE_HEADER: quote(file.path)})
