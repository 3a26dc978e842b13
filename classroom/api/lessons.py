from typing import Any

from django.db.models import QuerySet
from rest_framework import mixins, serializers

from classroom.access.rules import To, may
from classroom.api.base import AllowedField, RowSerializer, RowViewSet
from classroom.api.deletions import DeletionMixin
from classroom.api.words import WordedSerializer, WordedViewSet
from classroom.models.accounts import User
from classroom.models.lessons import Lesson, Phase, Placement, Share
from classroom.models.rooms import Seat
from classroom.models.school import Person, SchoolClass
from classroom.privacy.deletion_previews import check_own_phase
from classroom.school.lessons.seating import set_seating
from classroom.school.lessons.services import delete_phase, save_lesson, save_phase, share, teachers_of


class LessonSerializer(WordedSerializer):
    school_class = AllowedField(SchoolClass, To.LIST_LESSONS)
    teachers = AllowedField(
        Person, many=True, required=False, help_text="By default, the class's only teacher."
    )
    set_once = ["school_class"]

    class Meta:
        model = Lesson
        fields = ["id", "school_class", "room", "teachers", "title", "date", "start_time", "minutes"]


class LessonViewSet(WordedViewSet, DeletionMixin):
    """The lessons that you taught, and those of the classes in your studies."""

    serializer_class = LessonSerializer
    filters = ["school_class"]

    def get_queryset(self) -> QuerySet[Lesson]:
        return super().get_queryset().prefetch_related("teachers")

    def save(self, row: Lesson, extras: dict[str, Any]) -> None:
        if row.pk is None and not may(self.user, row.school_class, To.ADD_LESSONS):
            raise serializers.ValidationError({"school_class": "You no longer teach this class."})
        teachers = extras.get("teachers") or (row.teachers.all() if row.pk else [])
        if not teachers and len(on_offer := teachers_of(row.school_class, row.date)) == 1:
            teachers = on_offer
        save_lesson(row, teachers=teachers, by=self.user)


class PlacementSerializer(RowSerializer):
    name = serializers.SerializerMethodField(help_text="For a researcher, a pseudonym.")
    seat = AllowedField(Seat, write_only=True, required=False, allow_null=True)

    class Meta:
        model = Placement
        fields = ["id", "lesson", "student", "name", "seat", "seat_label", "x", "y", "group", "is_absent"]
        read_only_fields = ["lesson", "student", "seat_label", "x", "y", "group"]

    def get_name(self, placement: Placement) -> str:
        return self.context["audience"](placement.lesson).name(placement.student)

    def to_representation(self, instance: Placement) -> dict[str, Any]:
        audience = self.context["audience"](instance.lesson)
        labels = {"seat_label": audience.label(instance.seat_label), "group": audience.group(instance.group)}
        return {**super().to_representation(instance), **labels}


class PlacementViewSet(RowViewSet, mixins.UpdateModelMixin):
    """Each consenting student's seat in one lesson, and whether they were absent."""

    serializer_class = PlacementSerializer
    filters = ["lesson"]

    def get_queryset(self) -> QuerySet[Placement]:
        return super().get_queryset().select_related("student", "lesson")

    def save(self, row: Placement, extras: dict[str, Any]) -> None:
        seats = {row.pk: extras["seat"]} if "seat" in extras else {}
        set_seating(row.lesson, seats=seats, absent={row.pk: row.is_absent})
        row.refresh_from_db()


class PhaseSerializer(WordedSerializer):
    lesson = AllowedField(Lesson, To.CHANGE)
    set_once = ["lesson"]

    class Meta:
        model = Phase
        fields = ["id", "lesson", "kind", "name", "start", "end"]


class PhaseViewSet(WordedViewSet, mixins.DestroyModelMixin):
    """The parts of a lesson, each with its own measures."""

    serializer_class = PhaseSerializer
    filters = ["lesson"]

    def get_queryset(self) -> QuerySet[Phase]:
        return super().get_queryset().select_related("lesson")

    def save(self, row: Phase, extras: dict[str, Any]) -> None:
        if row.pk:
            check_own_phase(row, by=self.user)
        else:
            row.made_by = self.user
        save_phase(row)

    def perform_destroy(self, instance: Phase) -> None:
        check_own_phase(instance, by=self.user)
        delete_phase(instance)


class ShareSerializer(RowSerializer):
    lesson = AllowedField(Lesson, To.TEACH)
    username = serializers.CharField(source="user.username")

    class Meta:
        model = Share
        fields = ["id", "lesson", "username"]


class ShareViewSet(RowViewSet, mixins.CreateModelMixin, mixins.DestroyModelMixin):
    """Who else may read the reflections of your lessons."""

    serializer_class = ShareSerializer
    filters = ["lesson"]

    def get_queryset(self) -> QuerySet[Share]:
        return super().get_queryset().select_related("user")

    def perform_create(self, serializer: Any) -> None:
        given = serializer.validated_data
        user = User.objects.filter(username=User.normalize_username(given["user"]["username"])).first()
        serializer.instance = share(given["lesson"], user or User())
