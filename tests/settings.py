"""The product's own settings, on a data folder that is thrown away."""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="deskround-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
os.environ.update(DESKROUND_DATA=_folder, DESKROUND_TIME_ZONE="Europe/Copenhagen")

from deskround.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise each test client lists every static file before its first request.
SERVESTATIC_AUTOREFRESH = True
