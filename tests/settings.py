"""The product's own settings, on a data folder and perhaps servers that are thrown away."""

import atexit
import os
import shutil
import tempfile

from deskround.services import ignore_servers

_folder = tempfile.mkdtemp(prefix="deskround-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
ignore_servers()
os.environ.update(DESKROUND_DATA=_folder, DESKROUND_TIME_ZONE="Europe/Copenhagen")
# Its idle threads spin, and would take the cores from the other test process.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
_PREFIX = "THROWAWAY_"
os.environ.update(
    {name.removeprefix(_PREFIX): os.environ[name] for name in os.environ if name.startswith(_PREFIX)}
)

from deskround.settings import *  # noqa: E402, F403

# A server that a test starts gets a database of its own, if any.
ignore_servers()

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# It lists every static file anew for each test client. The live tests cover it.
MIDDLEWARE = [name for name in MIDDLEWARE if not name.startswith("servestatic.")]  # noqa: F405
if "postgresql" in (_database := DATABASES["default"])["ENGINE"]:  # noqa: F405
    # A test is one long transaction.
    _database["OPTIONS"]["options"] += " -c idle_in_transaction_session_timeout=0"
