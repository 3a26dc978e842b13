from typing import Any

from django.db.models import QuerySet
from rest_framework import mixins

from classroom.access.rules import To
from classroom.api.base import AllowedField, RowSerializer, RowViewSet
from classroom.api.words import WordedSerializer, WordedViewSet
from classroom.models.lessons import Lesson
from classroom.models.reflecting import Intention, Note, WrongVisit
from classroom.models.school import Person
from classroom.results.reflecting import services


class OwnWordsSerializer(WordedSerializer):
    lesson = AllowedField(Lesson, To.TEACH)
    set_once = ["lesson"]


class NoteSerializer(OwnWordsSerializer):
    class Meta:
        model = Note
        fields = ["id", "lesson", "time", "text"]


class NoteViewSet(WordedViewSet, mixins.DestroyModelMixin):
    """A teacher's notes at moments of a lesson. A colleague it is shared with may read them."""

    serializer_class = NoteSerializer
    filters = ["lesson"]

    def get_queryset(self) -> QuerySet[Note]:
        return super().get_queryset().select_related("lesson")

    def save(self, row: Note, extras: dict[str, Any]) -> None:
        services.save_note(row)


class WrongVisitSerializer(RowSerializer):
    lesson = AllowedField(Lesson, To.TEACH)
    student = AllowedField(Person)

    class Meta:
        model = WrongVisit
        fields = ["id", "lesson", "student", "time"]


class WrongVisitViewSet(RowViewSet, mixins.CreateModelMixin, mixins.DestroyModelMixin):
    """Visits that the teacher says did not happen. They count nowhere until this row is deleted."""

    serializer_class = WrongVisitSerializer
    filters = ["lesson"]

    def save(self, row: WrongVisit, extras: dict[str, Any]) -> None:
        services.mark_wrong(row)

    def perform_destroy(self, instance: WrongVisit) -> None:
        services.unmark_wrong(instance)


class IntentionSerializer(OwnWordsSerializer):
    students = AllowedField(Person, many=True, required=False)

    class Meta:
        model = Intention
        fields = ["id", "lesson", "aim", "students", "text", "was_kept"]

    def to_representation(self, instance: Intention) -> dict[str, Any]:
        shown = instance.students.filter(pk__among=self.context["audience"](instance.lesson).students)
        return {**super().to_representation(instance), "students": [each.pk for each in shown]}


class IntentionViewSet(WordedViewSet, mixins.DestroyModelMixin):
    """What a teacher means to do next time. A lesson has one at most."""

    serializer_class = IntentionSerializer
    filters = ["lesson"]

    def save(self, row: Intention, extras: dict[str, Any]) -> None:
        services.save_intention(row, students=extras.get("students", row.students.all() if row.pk else []))
