"""A no is stored and shown, and neither a bulk action nor an older file overrides it."""

import datetime

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from classroom.models.consent import Consent, Refusal, consenting, holding
from classroom.models.erasure import Erasure, reference_of
from classroom.school.consent.history import standings
from classroom.school.services import add_students
from tests.site.browsing import OpenForm
from tests.site.days import Days
from tests.site.school import HEADER, ROUND, stays
from tests.site.storage import every_byte, settle, table, unzipped
from tests.site.test_imports import Importer

pytestmark = pytest.mark.privacy

MARKER = "6.123456789"


def day(offset):
    return timezone.localdate() + datetime.timedelta(offset)


def state(person, scope="identification"):
    return standings([person])[person.pk, scope].state


@pytest.fixture
def admin(school, as_user):
    return as_user(school.admin)


@pytest.fixture
def grid(school, admin):
    return lambda: OpenForm(admin, f"/classes/{school.school_class.pk}/consent/", "given_by")


def tick_all(form, scope):
    return {
        name: "yes" for name, value in form.fields.items() if name.startswith(f"{scope}-") and value == [""]
    }


@pytest.mark.parametrize("older", ["", day(-20), day(-10)])
def test_an_imported_no_is_stored_and_only_a_later_yes_overrides_it(school, admin, older):
    load, dana, header = Importer(admin), school.student("Dana"), "name,identification,given on\n"
    assert list(load(f"{header}Dana Withheld,no,{day(-10)}\n", "consent")["changes"]) == ["Refused"]
    assert (state(dana), Erasure.objects.count()) == ("refused", 0)
    assert "have said no" in str(load(f"{header}Dana Withheld,yes,{older}\n", "consent")["notes"])
    assert dana not in consenting()
    load(f"{header}Dana Withheld,no,{day(-5)}\n", "consent")
    load(f"{header}Dana Withheld,yes,{day(-7)}\n", "consent")
    assert dana not in consenting()
    load(f"{header}Dana Withheld,yes,{day(-4)}\n", "consent")
    assert dana in consenting()


def test_an_older_file_neither_shortens_a_renewal_nor_ends_a_yes_that_was_repeated(school, admin):
    load, header = Importer(admin), "name,identification,given on,valid until\n"
    for given_on, until in [("", day(10)), ("", day(300)), ("", day(10))]:
        load(f"{header}Dana Withheld,yes,{given_on},{until}\n", "consent")
    dana = school.student("Dana")
    assert standings([dana])[dana.pk, "identification"].yes.valid_until == day(300)
    for answer, given_on in [("yes", day(-30)), ("yes", day(-10)), ("no", day(-20))]:
        load(f"name,research,given on\nDana Withheld,{answer},{given_on}\n", "consent")
    assert dana in holding("research")


def test_a_table_of_first_refusals_costs_no_query_for_each_row(school, admin, django_assert_max_num_queries):
    load, names = Importer(admin), [f"Child {number}" for number in range(100)]
    add_students(school.school_class, [(name, "") for name in names])
    with django_assert_max_num_queries(200):
        load("name,recording,research\n" + "".join(f"{name},no,no\n" for name in names), "consent")
    assert Refusal.objects.count() == 200


def test_the_grid_records_a_refusal_and_shows_it(school, admin, grid):
    dana = school.student("Dana")
    grid().send({f"research-{dana.pk}": "no"}, given_by="Dad", given_on=day(-2))
    assert list(dana.refusals.values_list("scope", "given_by", "given_on")) == [("research", "Dad", day(-2))]
    assert f"research-{dana.pk}" not in grid().fields
    assert "Refused" in admin.get(grid().address).text
    assert "Research: refused" in admin.get(f"/people/{dana.pk}/").text
    assert "no answer on consent" not in admin.get("/").text


@pytest.mark.django_db(transaction=True)
def test_a_first_refusal_erases_what_uploads_hold_of_them(school, admin, grid):
    school.add("positions", HEADER + stays(*ROUND) + stays((0, 9, MARKER, 5), person="4"))
    form = grid()
    preview = form.send({f"identification-{school.student('Dana').pk}": "no"})
    assert "Stored logs" in preview.text
    OpenForm(admin, form.address, "confirmed", page=preview).send()
    settle()
    assert (MARKER.encode() in every_byte(), school.visits()) == (False, {"Ada": [(0, 20)]})


def test_tick_all_passes_over_a_students_and_a_teachers_withdrawal_also_from_an_old_page(
    school, grid, as_user
):
    ada, ben, dana = (school.student(name) for name in ("Ada", "Ben", "Dana"))
    school.withdraw(ada, "identification", "research")
    as_user(school.teacher).post("/me/consent/", {"withdraw": "", "confirmed": "yes"})
    form = grid()
    school.withdraw(ben, "identification", "research")
    page = form.client.get(form.send(tick_all(form, "identification") | tick_all(form, "research")).url)
    assert "that stands: Ben Muñoz" in page.text
    agreed = {school.student("Cleo"), dana, school.colleague.person}
    assert {each.person for each in Consent.objects.filter(scope="research")} == agreed
    assert set(consenting()) - {school.outsider.person} == agreed
    assert [state(each) for each in (ada, ben, school.teacher.person)] == ["withdrawn"] * 3


def test_on_their_own_page_a_yes_overrides_a_no_unless_it_is_older(school, admin):
    dana = school.student("Dana")
    admin.post(f"/people/{dana.pk}/", {"form": "withdraw", "withdraw-scopes": ["identification"]})
    yes = {"form": "give", "scopes": ["identification"]}
    assert "does not count" in admin.post(f"/people/{dana.pk}/", {**yes, "given_on": day(-1)}).text
    admin.post(f"/people/{dana.pk}/", {**yes, "given_on": day(0)})
    assert state(dana) == "yes"


@pytest.mark.django_db(transaction=True)
def test_a_later_last_day_on_the_grid_renews_the_class_but_not_a_no(school, admin, grid, monkeypatch):
    ada, ben, cleo = (school.student(name) for name in ("Ada", "Ben", "Cleo"))
    school.consent(ada, ben, cleo, school.teacher.person, valid_until=day(5))
    school.withdraw(ben, "recording")
    renewal = OpenForm(admin, grid().send(valid_until=day(300)).url, "people")
    assert (renewal.fields["valid_until"], len(renewal.fields["people"])) == ([str(day(300))], 4)
    renewal.send(people=[pk for pk in renewal.fields["people"] if pk != str(cleo.pk)])
    Days(monkeypatch).go_by(40)
    assert [state(each) for each in (ada, ben, cleo, school.teacher.person)] == [
        "yes",
        "yes",
        "ran_out",
        "yes",
    ]
    assert state(ben, "recording") == "withdrawn"
    assert [each.person for each in Erasure.objects.filter(has_run_out=True)] == [cleo]


def test_the_familys_export_has_the_whole_history_and_their_reference(school, admin):
    dana = school.student("Dana")
    no = {"form": "withdraw", "withdraw-scopes": ["research"], "confirmed": "yes"}
    admin.post(f"/people/{dana.pk}/", {**no, "withdraw-given_on": day(-9)})
    school.consent(dana, scopes=["research"], given_on=day(-5))
    admin.post(f"/people/{dana.pk}/", no)
    files = unzipped(admin.post(f"/people/{dana.pk}/export/"))
    assert [(row["answer"], row["given_on"], row["withdrawn_on"]) for row in table(files, "consent")] == [
        ("refused", str(day(-9)), ""),
        ("yes", str(day(-5)), str(day(0))),
        ("withdrawn", str(day(0)), ""),
    ]
    assert [row["scopes"] for row in table(files, "erasures")] == ["research"]
    assert table(files, "student")[-1]["value"] == Erasure.objects.get().reference


def test_the_audit_by_student_lists_their_own_pages(school, admin, as_user):
    school.add("positions", HEADER + stays(*ROUND))
    ada, ben, teacher = school.student("Ada"), school.student("Ben"), as_user(school.teacher)
    for student in (ada, ben):
        assert (
            teacher.get(f"/classes/{school.school_class.pk}/term/students/{student.pk}/").status_code == 200
        )
    teacher.get(f"/lessons/{school.lesson.pk}/reflection/")
    admin.get(f"/people/{ada.pk}/")
    assert f'<option value="{ada.pk}">Ada Okafor (7A)' in admin.get("/audit/").text

    def listed(**asked):
        entries = admin.get("/audit/", {"person": ada.pk, **asked}).context["entries"]
        return [
            f"{entry.subject} {entry.part}".strip() for entry, *_rest in entries if entry.subject != "audit"
        ]

    assert listed() == ["people", "classes term students"]
    assert listed(with_lessons="on") == ["people", "lessons reflection", "classes term students"]
    assert [each["person"] for each in admin.get(f"/api/audit/?person={ben.pk}").json()["results"]] == [
        ben.pk
    ]


@pytest.mark.django_db(transaction=True)
def test_the_withdrawals_of_an_earlier_release_become_its_refusals(school):
    ada, ben = school.student("Ada"), school.student("Ben")
    school.withdraw(ada, "recording", "research")
    Erasure.objects.filter(pk=school.withdraw(ben, "recording").pk).update(requested_by=None)
    MigrationExecutor(connection).migrate([("classroom", "0010_missed_only_if_watched")])
    call_command("migrate", verbosity=0)
    states = [state(ada, "recording"), state(ada, "research"), state(ben, "recording")]
    assert states == ["withdrawn", "refused", "ran_out"]
    assert ada.erasures.get().reference == reference_of(ada)
