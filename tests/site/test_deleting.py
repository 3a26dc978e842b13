"""People delete only what is theirs, and are shown what goes."""

import pytest

from classroom.models.lessons import Lesson, Phase
from classroom.models.reflecting import Note
from classroom.models.research import Experiment
from classroom.models.school import Person, SchoolClass, Study
from classroom.school.services import add_students
from tests.site.browsing import OpenForm
from tests.site.school import HEADER, ROUND, make_user, stays

JSON = "application/json"
LOG = "time,students\n10,1\n"


def refusals(client, page, api):
    """What the page says, once neither it nor the API has deleted."""
    assert client.delete(api).status_code == client.get(f"{api}deletion/").status_code == 400
    assert 'class="btn btn-danger"' not in client.get(page).text
    return client.post(page).text


def of_lesson(pk):
    return f"/lessons/{pk}/delete/", f"/api/lessons/{pk}/"


def test_a_researcher_deletes_a_lesson_only_while_all_of_it_is_their_own(school, as_user):
    researcher, teacher = as_user(school.researcher), as_user(school.teacher)
    new = {"school_class": school.school_class.pk, "title": "Planned", "teachers": [school.teacher.person.pk]}
    planned = teacher.post("/api/lessons/", new).json()["id"]
    assert "teacher&#x27;s to delete" in refusals(researcher, *of_lesson(planned))
    school.add("positions", HEADER + stays(*ROUND))
    note = teacher.post("/api/notes/", {"lesson": school.lesson.pk, "time": 5, "text": "Private"}).json()[
        "id"
    ]
    refusals(researcher, *of_lesson(school.lesson.pk))
    teacher.delete(f"/api/notes/{note}/")
    assert researcher.delete(f"/api/lessons/{school.lesson.pk}/").status_code == 204
    assert list(Lesson.objects.values_list("pk", flat=True)) == [planned]


def test_an_observer_deletes_their_own_log_and_the_teacher_any(school, as_user):
    other = make_user("remy", is_researcher=True)
    school.study.researchers.add(other)
    own, theirs = school.add("observations", LOG), school.add("observations", LOG, uploaded_by=other)
    researcher, page = as_user(school.researcher), f"/files/{theirs.pk}/delete/"
    assert "Remy Smith added this file" in refusals(researcher, page, f"/api/sources/{theirs.pk}/")
    refusals(researcher, *of_lesson(school.lesson.pk))
    assert researcher.delete(f"/api/sources/{own.pk}/").status_code == 204
    assert "Observation log added by Remy Smith: 1" in as_user(school.teacher).get(page).text
    assert as_user(school.teacher).post(page).status_code == 302
    assert not school.lesson.sources.exists()


def test_a_confirmation_lists_what_goes_and_asks_again_if_more_has_come(school, as_user):
    school.add("positions", HEADER + stays(*ROUND))
    teacher, (page, api) = as_user(school.teacher), of_lesson(school.lesson.pk)
    Note.objects.create(lesson=school.lesson, time=1, text="Noisy")
    assert teacher.get(f"{api}deletion/").json()["goes"][1:] == [
        "Position log added by Rhea Smith: 1",
        "Reflections: 1",
        "The teacher's notes: 1",
    ]
    form = OpenForm(teacher, page, "listed")
    school.add("observations", LOG)
    again = form.send()
    assert "has changed since" in again.text
    assert "Observation log added by Rhea Smith: 1" in again.text
    assert OpenForm(teacher, page, "listed", again).send().status_code == 302
    assert not Lesson.objects.exists()


def test_one_of_two_teachers_leaves_a_lesson_and_cannot_take_it_from_the_other(school, as_user):
    school.change_lesson(teachers=[school.teacher.person, school.colleague.person])
    school.add("observations", LOG, uploaded_by=school.colleague)
    teacher, (page, api) = as_user(school.teacher), of_lesson(school.lesson.pk)
    assert "also that of Colin Smith" in refusals(teacher, page, api)
    assert "only they can" in teacher.patch(api, {"teachers": [school.teacher.person.pk]}, JSON).text
    edit = OpenForm(teacher, f"/lessons/{school.lesson.pk}/edit/", "title")
    assert edit.send(teachers=[school.colleague.person.pk])["Location"] == "/"
    assert as_user(school.colleague).delete(api).status_code == 204


def test_a_researcher_changes_only_the_phases_that_they_added(school, as_user):
    teacher, researcher = as_user(school.teacher), as_user(school.researcher)
    for start, client in enumerate([teacher, researcher, researcher]):
        client.post(
            f"/lessons/{school.lesson.pk}/phases/", {"kind": "other", "start": start, "end": start + 1}
        )
    first, second, third = (each.pk for each in Phase.objects.all())
    assert researcher.get(f"/lessons/{school.lesson.pk}/phases/").text.count("Remove") == 2
    researcher.post(f"/phases/{first}/delete/")
    assert researcher.delete(f"/api/phases/{first}/").status_code == 400
    assert researcher.patch(f"/api/phases/{first}/", {"end": 1}, JSON).status_code == 400
    researcher.post(f"/phases/{second}/delete/")
    teacher.delete(f"/api/phases/{third}/")
    assert list(Phase.objects.values_list("pk", "end")) == [(first, 60)]


@pytest.mark.privacy
def test_deleting_a_students_only_enrolment_keeps_their_consent(school, as_user):
    admin, ada = as_user(school.admin), school.student("Ada")
    page = f"/enrolments/{ada.enrolments.get().pk}/delete/"
    assert admin.get(page).context["deletion"].stays == [
        "On the roll, with their consent and data: Ada Okafor"
    ]
    admin.post(page)
    assert (ada.enrolments.count(), ada.consents.count(), ada.placements.count()) == (0, 2, 0)
    assert "in no class" in admin.get("/people/?name=ada").text


def test_a_name_added_by_mistake_goes_with_its_enrolment_and_that_is_said(school, as_user):
    add_students(school.school_class, [("Eli Typo", "")])
    admin, api = as_user(school.admin), f"/api/enrolments/{school.student('Eli').enrolments.get().pk}/"
    assert "nothing else is kept: Eli Typo" in admin.get(f"{api}deletion/").text
    admin.delete(api)
    assert not Person.objects.filter(name="Eli Typo").exists()


def test_a_class_goes_without_its_students_consent_and_never_with_lessons(school, as_user):
    admin, pk = as_user(school.admin), school.school_class.pk
    assert "has lessons" in refusals(admin, f"/classes/{pk}/delete/", f"/api/classes/{pk}/")
    as_user(school.teacher).delete(f"/api/lessons/{school.lesson.pk}/")
    listed = admin.get(f"/api/classes/{pk}/deletion/").json()
    assert listed["goes"][-1].endswith(": Dana Withheld")
    assert listed["stays"][0].endswith(": Ada Okafor, Ben Muñoz, Cleo Park")
    admin.post(f"/classes/{pk}/delete/")
    assert (SchoolClass.objects.count(), Person.objects.students().count()) == (0, 3)


def test_deleting_a_study_says_whose_work_goes(school, as_user):
    Experiment.objects.create(study=school.study, user=school.researcher, kind="train")
    admin, api = as_user(school.admin), f"/api/studies/{school.study.pk}/"
    assert "Experiments of Rhea Smith: 1" in admin.get(f"{api}deletion/").json()["goes"]
    assert "Experiments of Rhea Smith: 1" in admin.get(f"/studies/{school.study.pk}/delete/").text
    admin.delete(api)
    assert (Study.objects.count(), Lesson.objects.count()) == (0, 1)
