import datetime

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile

from classroom.inputs.logs.naming import name_labels
from classroom.models.consent import consenting
from classroom.models.results import Stop, Visit
from classroom.models.sources import Observation, Positions
from tests.site.school import HEADER, ROUND, run_jobs, stays

pytestmark = pytest.mark.privacy


def stored_about(person):
    return (
        Positions.objects.filter(found_person__person=person).count(),
        Observation.objects.filter(students__person=person).count(),
        Visit.objects.filter(student=person).count(),
    )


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

    school.withdraw(dana, "identification")
    run_jobs()
    assert stored_about(dana) == (0, 0, 0)
    assert school.visits() == {"Ada": [(0, 20)]}


def test_a_teacher_who_withdraws_has_no_path_and_no_stops(school, as_user):
    school.add("positions", HEADER + stays(*ROUND))
    as_user(school.teacher).post("/me/consent/", {"withdraw": "", "confirmed": "yes"})
    reflection = school.reflection()
    assert (reflection.tracks, reflection.stops, set(school.statuses().values())) == ({}, [], {"unknown"})
    run_jobs()
    assert not Stop.objects.exists()


def test_nobody_can_be_named_as_a_student_without_consent(school):
    source = school.add("positions", HEADER + stays(*ROUND, person="tag"))
    with pytest.raises(ValidationError, match="has consented"):
        name_labels(source, {source.found_people.get(): (school.student("Dana"), False)})


def test_a_teacher_consents_in_one_step_and_to_research_only_in_another(school, as_user):
    person, teacher = school.teacher.person, as_user(school.teacher)
    person.consents.all().delete()
    teacher.post("/me/consent/")
    assert set(person.consents.values_list("scope", flat=True)) == {"recording", "identification"}
    teacher.post("/me/consent/", {"research": ""})
    assert person in consenting(for_research=True)


def test_a_consent_records_who_when_until_when_and_the_signed_form(school, as_user):
    dana, admin = school.student("Dana"), as_user(school.admin)
    given = {"form": "give", "scopes": ["recording", "posture"], "given_by": "Mum", "given_on": "2026-01-05"}

    def record(scan):
        fields = {**given, "valid_until": "2099-07-01", "signed_form": SimpleUploadedFile("a.pdf", scan)}
        return admin.post(f"/people/{dana.pk}/", fields)

    assert "must be a PDF" in record(b"<script>").text
    assert not dana.consents.exists()
    record(b"%PDF-1.7 signed")
    consent = admin.get(f"/api/consents/?person={dana.pk}").json()["results"][1]
    assert (
        consent.items()
        >= {"given_by": "Mum", "valid_until": "2099-07-01", "recorded_by": school.admin.pk}.items()
    )
    form = admin.get(f"/api/consents/{consent['id']}/form/")
    assert (form.content, form["Content-Disposition"][:10]) == (b"%PDF-1.7 signed", "attachment")


def test_a_later_consent_for_a_shorter_time_ends_the_earlier_one_too(school):
    ada = school.student("Ada")
    school.consent(ada, valid_until=datetime.date(2099, 1, 1))
    assert set(ada.consents.values_list("valid_until", flat=True)) == {datetime.date(2099, 1, 1)}
