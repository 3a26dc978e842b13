"""The server side of the tus 1.0 upload protocol, with its creation and termination extensions."""

import base64
import io
import uuid
from pathlib import PureWindowsPath
from typing import Any

from django.urls import reverse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import exceptions, serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from classroom.access.rules import To, get_allowed
from classroom.api.sources import ANSWER_FIELDS, findings_at_upload
from classroom.inputs.sources import uploads
from classroom.models.lessons import Lesson
from classroom.models.sources import Source, Upload
from classroom.pipeline import SOURCE_TYPES

VERSION = "1.0.0"
CHUNK_TYPE = "application/offset+octet-stream"


class MetadataSerializer(serializers.ModelSerializer):
    filename = serializers.CharField(source="name", max_length=255)

    class Meta:
        model = Source
        fields = ["filename", *ANSWER_FIELDS]

    def validate_filename(self, name: str) -> str:
        return PureWindowsPath(name).name


class OtherVersion(exceptions.APIException):
    status_code = 412
    default_detail = f"This server speaks version {VERSION} of tus."


class TusView(APIView):
    http_method_names = ["options", "post", "head", "patch", "delete"]

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        # For clients and proxies that have no PATCH or DELETE.
        request.method = request.headers.get("X-HTTP-Method-Override", request.method).upper()
        return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Any, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.method != "OPTIONS" and request.headers.get("Tus-Resumable", VERSION) != VERSION:
            raise OtherVersion

    def options(self, request: Any, *args: Any, **kwargs: Any) -> Response:
        most = max(each.most_gigabytes for each in SOURCE_TYPES.values()) * 10**9
        headers = {"Tus-Extension": "creation,termination", "Tus-Max-Size": str(most)}
        return Response(status=204, headers=headers)

    def finalize_response(self, request: Any, response: Any, *args: Any, **kwargs: Any) -> Response:
        response["Tus-Resumable"] = response["Tus-Version"] = VERSION
        return super().finalize_response(request, response, *args, **kwargs)


class NewUploadView(TusView):
    @extend_schema(
        request=None,
        responses={201: None},
        parameters=[
            OpenApiParameter("Upload-Length", int, OpenApiParameter.HEADER, required=True),
            OpenApiParameter(
                "Upload-Metadata",
                str,
                OpenApiParameter.HEADER,
                required=True,
                description="`filename` and `kind`, and optionally a source's other settings.",
            ),
        ],
    )
    def post(self, request: Any, pk: int) -> Response:
        """Begin a resumable upload, with any tus client. `Location` says where the chunks go."""
        lesson = get_allowed(request.user, Lesson, pk, To.CHANGE)
        metadata = MetadataSerializer(data=_metadata(request))
        metadata.is_valid(raise_exception=True)
        size = _count(request, "Upload-Length")
        fields = metadata.validated_data
        fields["findings"] = findings_at_upload(fields["kind"], fields)
        upload = Upload(lesson=lesson, user=request.user, size=size, source_fields=fields)
        uploads.begin(upload)
        return Response(status=201, headers={"Location": reverse("api:upload-detail", args=[upload.pk])})


class UploadView(TusView):
    def head(self, request: Any, pk: uuid.UUID) -> Response:
        upload = get_allowed(request.user, Upload, pk)
        headers = {"Upload-Offset": str(uploads.bytes_received(upload)), "Upload-Length": str(upload.size)}
        return Response(headers=headers)

    @extend_schema(
        request={CHUNK_TYPE: bytes},
        responses={204: None, 409: None},
        parameters=[OpenApiParameter("Upload-Offset", int, OpenApiParameter.HEADER, required=True)],
    )
    def patch(self, request: Any, pk: uuid.UUID) -> Response:
        """Add a chunk of up to 64 MB. The last one makes the source. HEAD tells how much has arrived."""
        upload = get_allowed(request.user, Upload, pk, To.CHANGE)
        if request.content_type != CHUNK_TYPE:
            raise exceptions.UnsupportedMediaType(request.content_type)
        offset = _count(request, "Upload-Offset")
        if request.headers.get("Content-Length"):
            chunk, length = request.stream, _count(request, "Content-Length")
        else:
            content = request.read()  # Some clients stream a chunk without telling its length.
            chunk, length = io.BytesIO(content), len(content)
        try:
            received = uploads.append(upload, offset=offset, chunk=chunk, length=length)
        except uploads.WrongOffset:
            return Response({"detail": "Ask with HEAD how much has arrived."}, status=409)
        return Response(status=204, headers={"Upload-Offset": str(received)})

    @extend_schema(responses={204: None})
    def delete(self, request: Any, pk: uuid.UUID) -> Response:
        """Give up an unfinished upload."""
        uploads.discard(get_allowed(request.user, Upload, pk, To.CHANGE))
        return Response(status=204)


def _count(request: Any, header: str) -> int:
    try:
        return serializers.IntegerField(min_value=0).run_validation(request.headers.get(header))
    except exceptions.ValidationError:
        raise exceptions.ParseError(f"The header {header} must give a number of bytes.") from None


def _metadata(request: Any) -> dict[str, str]:
    pairs = (pair.strip().partition(" ") for pair in request.headers.get("Upload-Metadata", "").split(","))
    try:
        return {key: base64.b64decode(value).decode() for key, _space, value in pairs}
    except ValueError:
        raise exceptions.ParseError("The values in Upload-Metadata must be UTF-8 in base64.") from None
