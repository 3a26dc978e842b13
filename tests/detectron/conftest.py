"""These tests need Detectron2's environment: `make test-detectron2`."""

import importlib.util
import os
from pathlib import Path

import pytest

from reid.models.loading import load_detector

collect_ignore_glob = [] if importlib.util.find_spec("detectron2") else ["*.py"]


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The settings for the small network. DESKROUND_TEST_NETWORK is a folder that keeps it between runs."""
    from tests.detectron.training import train

    folder = Path(os.environ.get("DESKROUND_TEST_NETWORK") or tmp_path_factory.mktemp("network"))
    if not (folder / "keypoints.pth").exists():
        folder.mkdir(exist_ok=True)
        train(folder)
    return {
        "DESKROUND_DETECTRON2_MASK_CONFIG": str(folder / "mask.yaml"),
        "DESKROUND_DETECTRON2_MASK_WEIGHTS": str(folder / "mask.pkl"),
        "DESKROUND_DETECTRON2_KEYPOINTS_CONFIG": str(folder / "keypoints.yaml"),
        "DESKROUND_DETECTRON2_KEYPOINTS_WEIGHTS": str(folder / "keypoints.pth"),
    }


@pytest.fixture
def load(trained, monkeypatch):
    def load(mode, **changes):
        settings = {f"DESKROUND_DETECTRON2_{key.upper()}": str(value) for key, value in changes.items()}
        for name, value in (trained | settings | {"DESKROUND_DETECTOR": f"detectron2:{mode}"}).items():
            monkeypatch.setenv(name, value)
        return load_detector.__wrapped__()[0]

    return load
