from typing import Any

from django.db import migrations
from django.db.models import Q

ROOM_FIELDS = [
    *["width", "depth", "min_x", "min_y", "y_points_up", "front", "plan_pixels_across"],
    *["stop_duration", "stop_radius", "visit_range", "max_gap", "visit_method", "classifier", "reliability"],
]


def pin_lessons(apps: Any, _schema_editor: Any) -> None:
    """Each lesson keeps what its results are worked out from now. Its time zone is the site's, by default."""
    learned = apps.get_model("classroom", "LearnedWeights").objects
    for lesson in apps.get_model("classroom", "Lesson").objects.select_related("room").iterator():
        enrolled = lesson.school_class.enrolments.filter(
            Q(starts_on=None) | Q(starts_on__lte=lesson.date), Q(ends_on=None) | Q(ends_on__gte=lesson.date)
        ).exclude(code="")
        for code, student in enrolled.filter(role="student").values_list("code", "person"):
            lesson.placements.filter(student=student).update(code=code)
        lesson.teacher_codes = sorted(
            map(list, enrolled.filter(role="teacher").values_list("code", "person"))
        )
        lesson.room_facts = {name: getattr(lesson.room, name) for name in ROOM_FIELDS}
        lesson.zone_facts = list(lesson.room.zones.values("name", "x1", "y1", "x2", "y2"))
        rows = learned.filter(teacher__in=lesson.teachers.all())
        row = min(rows, key=lambda each: (each.weights is None, each.pk), default=None)
        lesson.learned_weights = {"weights": row.weights, "trial": row.trial} if row else None
        lesson.is_finished = (
            lesson.sources.exclude(first_time=None, is_tapped=False).exists()
            or lesson.platform_records.exists()
        )
        lesson.save()


class Migration(migrations.Migration):
    dependencies = [("classroom", "0005_lesson_facts")]
    operations = [migrations.RunPython(pin_lessons, migrations.RunPython.noop)]
