import html.parser

import pytest
from django.core.exceptions import ValidationError

from classroom.consent.models import consenting
from classroom.consent.services import change_consent
from classroom.results.models import Stop, Visit
from classroom.sources.models import Observation, Positions
from classroom.sources.naming import name_labels
from tests.site.school import HEADER, ROUND, run_jobs, stays

pytestmark = pytest.mark.privacy


def stored_about(person):
    return (
        Positions.objects.filter(found_person__person=person).count(),
        Observation.objects.filter(students__person=person).count(),
        Visit.objects.filter(student=person).count(),
    )


def posted_by(page):
    """What a browser would post from this page's inputs, left as they are."""
    fields = {}

    class Inputs(html.parser.HTMLParser):
        def handle_starttag(self, tag, attributes):
            given = dict(attributes)
            if tag == "input" and (given["type"] != "checkbox" or "checked" in given):
                fields[given["name"]] = given.get("value", "on" if "checked" in given else "")

    Inputs().feed(page.text)
    return fields


def test_results_follow_consent_given_and_withdrawn_and_classmates_stay_right(school):
    dana = school.student("Dana")
    school.add("positions", HEADER + stays(*ROUND) + stays((0, 60, 6, 5), person="4"))
    school.add("observations", "time,students\n30,4;1\n")
    assert stored_about(dana) == (0, 0, 0)
    assert "Dana" not in school.statuses()

    school.consent(dana, scopes=["identification"])
    run_jobs()
    assert stored_about(dana) == (1, 1, 1)
    assert school.visits() == {"Ada": [(0, 20)], "Dana": [(25, 40)]}

    change_consent(withdraw=[(dana.pk, "identification")])
    run_jobs()
    assert stored_about(dana) == (0, 0, 0)
    assert school.visits() == {"Ada": [(0, 20)]}


def test_a_teacher_who_withdraws_has_no_path_and_no_stops(school, as_user):
    school.add("positions", HEADER + stays(*ROUND))
    as_user(school.teacher).post("/me/consent/", {"withdraw": ""})
    reflection = school.reflection()
    assert (reflection.tracks, reflection.stops, set(school.statuses().values())) == ({}, [], {"unknown"})
    run_jobs()
    assert not Stop.objects.exists()
    as_user(school.teacher).post("/me/consent/")
    run_jobs()
    assert school.visits() == {"Ada": [(0, 20)]}


def test_nobody_can_be_named_as_a_student_without_consent(school):
    source = school.add("positions", HEADER + stays(*ROUND, person="tag"))
    with pytest.raises(ValidationError, match="has consented"):
        name_labels(source, {source.found_people.get(): (school.student("Dana"), False)})


def test_an_old_consent_page_cannot_undo_a_withdrawal(school, as_user):
    client, url = as_user(school.admin), f"/classes/{school.school_class.pk}/consent/"
    ada, ben, dana = (school.student(name) for name in ("Ada", "Ben", "Dana"))
    old_page = posted_by(client.get(url))
    change_consent(withdraw=[(ada.pk, "identification")])
    del old_page[f"identification-{ben.pk}"]
    client.post(url, {**old_page, f"identification-{dana.pk}": "on"})
    assert set(consenting().filter(user=None)) == {school.student("Cleo"), dana}
