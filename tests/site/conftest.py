import pytest
from django.test import Client

from tests.site.school import make_school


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
