"""The sites that releases left behind. `make.py` stores them."""

import json
import tarfile
from pathlib import Path

from tests.live.server import Api
from tests.stored.make import answer

VERSIONS = sorted(path.name.removesuffix(".tar.xz") for path in Path(__file__).parent.glob("*.tar.xz"))
_OF_THE_RUN = ("made_at", "deskround")


def unpack(version, folder):
    """Into data/, answers.json and, from 0.2.0 on, backup/."""
    with tarfile.open(Path(__file__).with_name(f"{version}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    answers = (folder / "answers.json").read_text()
    if version in ("0.1.0", "0.2.0"):  # Evenness has since been the term's, 1 less the Gini coefficient.
        answers = answers.replace('"evenness"', '"normalised_entropy"')
    return json.loads(answers)


def check_whole(server, answers):
    api = Api(server, "lee")
    assert {job["state"] for job in api.settled_jobs()} == {"done"}
    for path, then in answers.items():
        assert _as_far_as(answer(api, path), then) == then, path
    return api


def _as_far_as(now, then):
    """A later release may answer with more fields, and work a result out again."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: then[key] if key in _OF_THE_RUN else _as_far_as(now.get(key), then[key]) for key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(_as_far_as, now, then))
    return now
