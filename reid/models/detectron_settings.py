"""Which Detectron2 networks the settings ask for. This is read where Detectron2 is not installed too."""

import importlib.util
import os
from dataclasses import dataclass
from pathlib import Path

from reid.errors import ModelError

ZOO_CONFIGS = {
    "mask": "COCO-InstanceSegmentation/mask_rcnn_R_50_FPN_3x.yaml",
    "keypoints": "COCO-Keypoints/keypoint_rcnn_R_50_FPN_3x.yaml",
}
MODES = {"mask": ["mask"], "keypoints": ["keypoints"], "both": ["mask", "keypoints"]}


@dataclass(frozen=True)
class Choice:
    mode: str
    config: str  # a file, or a name in the model zoo
    weights: Path | None  # None for the zoo's own


def chosen_modes() -> list[str]:
    """None at all where DESKROUND_DETECTOR names another kind of detector."""
    setting = os.environ.get("DESKROUND_DETECTOR", "")
    library, _, mode = setting.strip().lower().partition(":")
    if library != "detectron2":
        return []
    if mode not in MODES:
        known = ", ".join(f"detectron2:{each}" for each in MODES)
        raise ModelError(f"DESKROUND_DETECTOR is {setting}. For Detectron2 it must be one of {known}.")
    if not importlib.util.find_spec("detectron2"):
        raise ModelError(
            f"DESKROUND_DETECTOR is {setting}, but Detectron2 is not installed in this Python. Build its "
            "environment with `make install-detectron2`, and give that Python to `deskround serve` with "
            "--video-python. Or unset DESKROUND_DETECTOR."
        )
    return MODES[mode]


def variable(mode: str, part: str) -> str:
    return f"DESKROUND_DETECTRON2_{mode}_{part}".upper()


def choice(mode: str) -> Choice:
    config, weights = (os.environ.get(variable(mode, part)) for part in ("config", "weights"))
    return Choice(mode, config or ZOO_CONFIGS[mode], Path(weights).expanduser() if weights else None)
