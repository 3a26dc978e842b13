import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from classroom.models.jobs import Job
from classroom.models.results import StudentResult
from classroom.models.sources import FoundPerson
from classroom.models.videos import Video
from classroom.pipeline import Work
from tests.site.school import HEADER, ROUND, run_jobs, stays


def test_the_models_and_the_migrations_agree(db):
    call_command("makemigrations", "classroom", check=True, dry_run=True, verbosity=0)


@pytest.mark.django_db(transaction=True)
def test_a_site_of_the_first_release_keeps_its_results_and_gains_its_term(school, as_user):
    school.add("positions", HEADER + stays(*ROUND))
    before = school.visits()
    MigrationExecutor(connection).migrate([("classroom", "0001_initial")])
    call_command("migrate", verbosity=0)

    assert (school.visits(), StudentResult.objects.count()) == (before, 0)
    term = f"/classes/{school.school_class.pk}/term/"
    assert as_user(school.teacher).get(term).status_code == 200
    run_jobs()
    assert school.visits() == before
    assert as_user(school.teacher).get(term).context["term"].visits.tolist() == [[1], [0], [0]]


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_an_erasure_that_was_under_way_at_the_upgrade_still_closes_its_video(school, review):
    user, ben = review(), school.student("Ben")
    user.tie()
    user.confirm_all()
    school.withdraw(ben, "identification")
    Job.objects.filter(work=Work.CLOSE_REVIEW).delete()
    MigrationExecutor(connection).migrate([("classroom", "0013_makers")])
    call_command("migrate", verbosity=0)

    run_jobs(work=Work.CLOSE_REVIEW)
    assert (Video.objects.get().is_closed, FoundPerson.objects.filter(person=ben).exists()) == (True, False)
