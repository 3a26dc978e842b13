"""A child who was taken off the roll does not come back through an old file."""

import pytest
from django.utils import timezone

from classroom.inputs.sources.locking import LOCKED_DAYS
from classroom.models.consent import consenting
from classroom.models.erasure import Erasure
from classroom.models.sources import FoundPerson, Source
from classroom.school.services import add_students
from tests.site.days import Days
from tests.site.school import HEADER, ROUND, stays
from tests.site.storage import every_byte, settle
from tests.site.test_imports import Importer

pytestmark = [pytest.mark.privacy, pytest.mark.django_db(transaction=True)]

MARKER = "6.123456789"
ROSTER = "name,class,student number\nAda Okafor,7A,70001\nBen Muñoz,7A,70002\n"


@pytest.fixture
def load(school, as_user):
    """Ben has been taken off the roll."""
    load = Importer(as_user(school.admin))
    load(ROSTER)
    school.withdraw(school.student("Ben"), removes_person=True)
    settle()
    return load


def holds_name():
    return any(each.encode() in every_byte().lower() for each in ("muñoz", "munoz", "70002"))


def test_the_old_roster_and_consent_file_do_not_bring_them_back_until_an_admin_readmits_them(school, load):
    consent = "name,student number,identification\nBen Muñoz,70002,yes\n"
    for roster in (ROSTER, "name,class\nMUNOZ Ben,7A\n", "name,class,student number\nBenny Muñoz,7A,70002\n"):
        preview = load(roster)
        assert (preview["changes"], Erasure.objects.get().reference in str(preview["notes"])) == ({}, True)
    assert (load(consent, "consent")["changes"], holds_name()) == ({}, False)

    load.client.post(f"/erasures/{Erasure.objects.get().pk}/readmit/")
    load(ROSTER)
    load(consent, "consent")
    assert school.student("Ben") not in consenting()
    assert list(load(consent.replace("yes", "no"), "consent")["changes"]) == ["Refused"]


def test_a_namesake_with_another_number_joins_and_consents(school, load):
    load("name,class,student number\nBen Muñoz,7A,70009\n")
    load("name,student number,identification\nBen Muñoz,70002,no\nBen Muñoz,70009,yes\n", "consent")
    assert school.student("Ben") in consenting()


def test_an_old_yes_reaches_neither_a_namesake_nor_the_next_to_have_the_code(
    school, load, monkeypatch, as_user
):
    add_students(school.school_class, [("Ben Muñoz", "9"), ("Eve New", "2")])
    into = {"school_class": school.school_class.pk}
    for old in ("name,identification\nBen Muñoz,yes\n", "code,identification\n2,yes\n"):
        preview = load(old, "consent", **into)
        assert (preview["changes"], "taken off the roll" in str(preview["notes"])) == ({}, True)
    Days(monkeypatch).go_by(1)
    load = Importer(as_user(school.admin))
    load(f"name,identification,given on\nBen Muñoz,yes,{timezone.localdate()}\n", "consent", **into)
    assert school.student("Ben") in consenting()


@pytest.mark.parametrize("label", ["Ben Muñoz", "MUNOZ_Ben", "Ben", "2"])
def test_a_later_log_keeps_neither_their_name_nor_their_path(school, load, label):
    school.add("positions", HEADER + stays(*ROUND) + stays((0, 9, MARKER, 2), person=label))
    school.add("observations", f"time,students,event\n10,1;{label},Asks Ben Muñoz\n")
    settle()
    assert (holds_name(), MARKER.encode() in every_byte()) == (False, False)
    assert (school.visits(), FoundPerson.objects.unnamed().count()) == ({"Ada": [(0, 20)]}, 0)


def test_a_later_log_named_after_them_is_not_taken_for_the_teachers(school, load):
    school.add("positions", f"time,x,y\n0,{MARKER},2\n", name="Ben Muñoz.csv", run=False)
    settle()
    assert (holds_name(), MARKER.encode() in every_byte(), Source.objects.count()) == (False, False, 0)


def test_a_later_log_of_several_lessons_can_first_be_shared_out(school, load, monkeypatch):
    rows = [f"A,{row}" for row in stays(*ROUND).splitlines()] + [f"B,Ben Muñoz,0,{MARKER},2"]
    assert school.add("positions", "lesson," + HEADER + "\n".join(rows), lesson_key="A").locked_until
    Days(monkeypatch).go_by(LOCKED_DAYS)
    assert (holds_name(), school.visits()) == (False, {"Ada": [(0, 20)]})


def test_a_namesake_keeps_their_rows_in_a_log(school, load):
    add_students(school.school_class, [("Ben Muñoz", "9")])
    school.consent(namesake := school.student("Ben"))
    school.add("positions", HEADER + stays(*ROUND) + stays((0, 9, 6, 2), person="Ben Muñoz"))
    assert namesake.pk in school.reflection().tracks


def test_the_receipt_has_the_familys_reference_and_is_found_by_name_or_number(school, as_user):
    admin, ben = as_user(school.admin), school.student("Ben")
    Importer(admin)(ROSTER)
    reference = admin.get(f"/people/{ben.pk}/").context["reference"]
    removal = {"form": "withdraw", "withdraw-removes_person": "on"}
    assert reference in admin.post(f"/people/{ben.pk}/", removal).text
    receipt = admin.post(f"/people/{ben.pk}/", {**removal, "confirmed": "yes"}).url
    school.withdraw(school.student("Cleo"), removes_person=True)
    settle()
    assert (reference in admin.get(receipt).text, holds_name()) == (True, False)
    for sought, found in [("munoz, ben", 1), ("70002", 1), (reference.lower(), 1), ("Ada Okafor", 0)]:
        page = admin.post("/erasures/", {"sought": sought}).context["page"]
        assert [each.reference for each in page] == [reference] * found
