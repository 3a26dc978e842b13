"""The folder that holds everything a site stores."""

import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

SITE_FOLDER = user_data_path("deskround", appauthor=False) / "site"
DEMO_FOLDER = SITE_FOLDER.with_name("demo")
DATABASE_FILE = "deskround.sqlite3"


def prepare(folder: Path) -> Path:
    folder = folder.expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in ("files", "partial-uploads", "drafts", "models"):
        (folder / name).mkdir(mode=0o700, exist_ok=True)
    return folder


def secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    with FileLock(folder / "secret-key.lock"):
        if not (path.exists() and path.read_text()):
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(48))
        return path.read_text()
