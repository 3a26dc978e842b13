from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action

from classroom.access.rules import To
from classroom.api.base import AllowedField, RowSerializer, RowViewSet, picture
from classroom.inputs.photos import services
from classroom.models.photos import Photo
from classroom.models.school import Person


class PhotoSerializer(RowSerializer):
    person = AllowedField(Person, To.PHOTOGRAPH)
    file = serializers.FileField(write_only=True, help_text="A photo, or a clip of up to a minute.")
    is_read = serializers.SerializerMethodField()

    class Meta:
        model = Photo
        fields = ["id", "person", "file", "is_read", "fault", "added_at"]

    def get_is_read(self, photo: Photo) -> bool:
        return not photo.upload


class PhotoViewSet(RowViewSet, mixins.CreateModelMixin, mixins.DestroyModelMixin):
    """Photos from which names are suggested in videos. One that is read and has no fault is in use."""

    serializer_class = PhotoSerializer
    filters = ["person"]

    def get_queryset(self) -> QuerySet[Photo]:
        return super().get_queryset().defer("portrait", "embeddings")

    def perform_create(self, serializer: Any) -> None:
        given = serializer.validated_data
        serializer.instance = services.add_photo(given["person"], given["file"])

    def perform_destroy(self, instance: Photo) -> None:
        services.delete_photos(Photo.objects.filter(pk=instance.pk))

    @extend_schema(responses={(200, "image/jpeg"): bytes})
    @action(detail=True)
    def portrait(self, request: Any, pk: str) -> HttpResponse:
        if not (portrait := self.get_object().portrait):
            raise Http404
        return picture(portrait, "image/jpeg")
