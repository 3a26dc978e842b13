import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public test data, which is not part of the project."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("DESKROUND_TEST_DATA", default))
    if not folder.is_dir():
        pytest.skip("the public test data is absent; point DESKROUND_TEST_DATA at it")
    return folder
