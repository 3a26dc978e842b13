import pytest
from django.test import Client

from tests.site.reviewing import Reviewer
from tests.site.school import make_school


@pytest.fixture(autouse=True)
def own_files(settings, tmp_path):
    for name in ("MEDIA_ROOT", "PARTIAL_UPLOADS", "DRAFTS", "MODELS"):
        (folder := tmp_path / "data" / name).mkdir(parents=True)
        setattr(settings, name, folder)


@pytest.fixture
def school(db):
    return make_school()


@pytest.fixture
def as_user():
    def signed_in(user):
        client = Client()
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        return client

    return signed_in


@pytest.fixture
def review(school, as_user):
    return lambda *arguments, **options: Reviewer(school, as_user(school.teacher), *arguments, **options)
