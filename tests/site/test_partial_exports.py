import datetime
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from classroom.models.consent import Scope
from classroom.models.lessons import Lesson
from classroom.models.platform import PlatformRecord


@pytest.mark.parametrize(("more", "took_part"), [("", [0, 1]), ("/statements?page=2", [1])])
def test_only_a_whole_log_says_who_did_not_take_part(school, as_user, more, took_part):
    ada, ben = map(school.student, ("Ada", "Ben"))
    school.consent(ada, ben, scopes=[Scope.PLATFORM])
    Lesson.objects.update(start_time=datetime.time(9), minutes=45)
    statements = [
        {
            "actor": {"name": student.name},
            "verb": {"id": verb},
            "timestamp": f"{school.lesson.date}T09:10:00+01:00",
        }
        for student, verb in ((ada, "answered"), (ben, "viewed"))
    ]
    client = as_user(school.teacher)

    def post(**answers):
        file = SimpleUploadedFile("page.json", json.dumps({"statements": statements, "more": more}).encode())
        return client.post(
            f"/api/classes/{school.school_class.pk}/platform/", {"file": file, **answers}
        ).json()

    assert ("This is only part of the export" in post()["notes"]) == bool(more)
    assert post(confirm=post()["digest"])["is_applied"]
    assert sorted(PlatformRecord.objects.values_list("took_part", flat=True)) == took_part
