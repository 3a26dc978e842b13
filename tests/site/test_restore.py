"""A restore repeats what has happened since its backup. `tests/stack` has the commands and old backups."""

import datetime
import json

import pytest
from django.core.files.base import ContentFile
from django.test import Client
from django.utils import timezone

from classroom.core.storage import area
from classroom.models.accounts import User
from classroom.models.consent import consenting
from classroom.models.erasure import Erasure, RemovedStudent
from classroom.models.lessons import Lesson
from classroom.models.school import Person
from classroom.privacy.backups.restoring import restore_site
from classroom.privacy.backups.writing import back_up
from classroom.privacy.merging import merge_students
from classroom.school.consent.history import standings
from tests.site.school import HEADER, ROUND, make_user, stays
from tests.site.storage import every_byte, settle
from tests.site.test_imports import Importer

pytestmark = [pytest.mark.privacy, pytest.mark.django_db(transaction=True)]

MARKER = "6.123456789"


def restore(folder):
    return restore_site(folder, replace=True, ledgers=[], needs_ledger=True).repeated


def send(client, method, path, body=None):
    response = getattr(client, method)(f"/api/{path}", body, "application/json")
    assert response.status_code < 300, response.text
    return response.content and response.json()


def add_lesson(school, teacher, title):
    body = {"school_class": school.school_class.pk, "title": title, "teachers": [school.teacher.person.pk]}
    return send(teacher, "post", "lessons/", body)["id"]


def answers():
    return {key: (each.state, each.yes and each.yes.valid_until) for key, each in standings().items()}


def test_answers_accounts_tokens_deletions_and_removals_are_repeated(school, as_user, tmp_path):
    admin, teacher = as_user(school.admin), as_user(school.teacher)
    ada, ben, cleo, dana = (school.student(name) for name in ("Ada", "Ben", "Cleo", "Dana"))
    school.add("positions", HEADER + stays(*ROUND) + stays((0, 9, MARKER, 2), person="2"))
    token = send(teacher, "post", "tokens/", {"name": "script"})
    lesson = add_lesson(school, teacher, "Gone")
    note = send(teacher, "post", "notes/", {"lesson": school.lesson.pk, "time": 1, "text": "Gone"})
    back_up(tmp_path / "backup")

    for path in (f"tokens/{token['id']}/", f"lessons/{lesson}/", f"notes/{note['id']}/"):
        send(teacher, "delete", path)
    for user, is_active in [(school.colleague, False), (school.outsider, False), (school.outsider, True)]:
        send(admin, "patch", f"users/{user.pk}/", {"is_active": is_active})
    later_admin = as_user(make_user("nia", is_admin=True))
    send(later_admin, "post", "refusals/", {"person": dana.pk, "scope": "research"})
    send(later_admin, "post", "erasures/", {"person": ben.pk, "scopes": ["identification"]})
    send(admin, "post", "erasures/", {"person": cleo.pk, "removes_person": True})
    Importer(admin)("name,class\nEve New,7A\n")
    send(admin, "post", "erasures/", {"person": school.student("Eve").pk, "removes_person": True})
    settle()
    send(later_admin, "post", "consents/", {"person": ben.pk, "scope": "identification", "given_by": "Zyx"})
    send(admin, "post", "consents/", {"person": ada.pk, "scope": "recording", "valid_until": "2099-01-01"})
    before = answers()
    assert b"Zyx" not in b"".join(area("erasures").open(name).read() for name in area("erasures").names())

    done = restore(tmp_path / "backup")
    assert (ben in consenting(), done.left_to_do) == (False, [])
    settle()
    assert (answers(), ben in consenting(), MARKER.encode() in every_byte()) == (before, True, False)
    assert (list(Lesson.objects.all()), school.lesson.notes.count()) == ([school.lesson], 0)
    assert list(User.objects.filter(is_active=False)) == [school.colleague]
    assert (
        Client().get("/api/users/me/", headers={"Authorization": f"Bearer {token['token']}"}).status_code
        == 401
    )
    assert (RemovedStudent.objects.count(), Erasure.objects.filter(has_run_out=True).count()) == (2, 0)

    back_up(tmp_path / "backup")
    assert (+restore(tmp_path / "backup").counts, answers()) == ({}, before)


@pytest.mark.parametrize("is_in_backup", [True, False])
def test_a_withdrawal_after_a_merge_reaches_the_entry_that_went(school, tmp_path, is_in_backup):
    school.add("positions", HEADER + stays(*ROUND) + stays((0, 9, MARKER, 2), person="2"))
    ben = school.student("Ben")
    if not is_in_backup:
        back_up(tmp_path / "backup")
    kept = Person.objects.create(name="Benjamin")
    if is_in_backup:
        back_up(tmp_path / "backup")
    merge_students(kept, ben, by=school.admin)
    school.withdraw(kept, removes_person=True)
    restore(tmp_path / "backup")
    settle()
    assert (Person.objects.filter(name__startswith="Ben").count(), MARKER.encode() in every_byte()) == (
        0,
        False,
    )


def test_a_deletion_spares_another_row_that_was_given_the_same_id_after_a_restore(school, as_user, tmp_path):
    back_up(tmp_path / "first")
    kept = add_lesson(school, as_user(school.teacher), "Kept")
    back_up(tmp_path / "second")
    restore(tmp_path / "first")
    assert add_lesson(school, as_user(school.teacher), "Deleted") == kept
    send(as_user(school.teacher), "delete", f"lessons/{kept}/")
    restore(tmp_path / "second")
    assert Lesson.objects.get(pk=kept).title == "Kept"


def test_a_note_of_an_earlier_release_is_repeated_and_the_last_admin_is_not_lost(school, as_user, tmp_path):
    back_up(tmp_path / "backup")
    at = timezone.now().astimezone(datetime.UTC).isoformat()
    note = {
        "scopes": ["identification"],
        "removes_person": False,
        "requested_at": at,
        "requested_by": "admin",
    }
    content = json.dumps({"person": str(school.student("Ada").key), **note})
    area("erasures").save("earlier.json", ContentFile(content.encode()))
    send(as_user(make_user("nia", is_admin=True)), "patch", f"users/{school.admin.pk}/", {"is_active": False})

    [advice] = restore(tmp_path / "backup").left_to_do
    assert "reset-link admin" in advice
    assert not User.objects.get(is_admin=True, is_active=True).has_usable_password()
    assert Person.objects.get(refusals__is_withdrawal=True).name == "Ada Okafor"
