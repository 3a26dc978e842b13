"""The product's own settings, on a data folder that is thrown away."""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="deskround-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
os.environ.update(DESKROUND_DATA=_folder, DESKROUND_TIME_ZONE="Europe/Copenhagen")
# Its idle threads spin, and would take the cores from the other test process.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from deskround.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# It lists every static file anew for each test client. The live tests cover it.
MIDDLEWARE = [name for name in MIDDLEWARE if not name.startswith("servestatic.")]  # noqa: F405
