import copy
import uuid

import pytest
from django.test import Client

from classroom.core.storage import AREA_FOLDERS, is_remote
from tests.site.reviewing import Reviewer
from tests.site.school import make_school


@pytest.fixture(autouse=True)
def own_files(settings, tmp_path):
    for name in ("PARTIAL_UPLOADS", "DRAFTS", "MODELS", "MODEL_COPIES"):
        (folder := tmp_path / "data" / name.lower()).mkdir(parents=True)
        setattr(settings, name, folder)
    settings.DATA_FOLDER = tmp_path / "data"
    place = uuid.uuid4().hex if is_remote() else settings.DATA_FOLDER
    storages = copy.deepcopy(settings.STORAGES)
    for alias, name in AREA_FOLDERS.items():
        storages[alias]["OPTIONS"]["location"] = f"{place}/{name}"
    settings.STORAGES = storages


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
