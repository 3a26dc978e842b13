"""What a researcher can choose about a training run."""

from dataclasses import dataclass

from reid.errors import ReidError
from reid.research.samples import Form

FULL_HEIGHT, CPU_HEIGHT = 256, 128
LIMITS = {
    "epochs": (1, 1000),
    "patience": (1, 1000),
    "seed": (0, 2**32 - 1),
    "height": (32, 512),
    "frozen_stages": (0, 3),
    "epoch_batches": (1, 100_000),
    "batch_people": (2, 64),
    "batch_pictures": (2, 16),
    "learning_rate": (1e-7, 0.1),
}


class TrainingError(ReidError):
    """The set, the settings or the folder does not allow a training run."""


@dataclass(frozen=True)
class Settings:
    """None leaves the choice to the run, which goes by the machine, the form and the starting weights."""

    form: Form = Form.PLAIN
    epochs: int = 20
    patience: int = 5  # epochs without a better validation mAP before it stops
    seed: int = 0
    height: int | None = None  # of the input, which is half as wide
    frozen_stages: int | None = None  # of ResNet's four; the first takes the stem with it
    epoch_batches: int = 200  # at most: an epoch ends sooner once it has drawn as many pictures as there are
    batch_people: int = 8
    batch_pictures: int = 4  # of each person
    learning_rate: float = 0.00035  # at its peak

    def __post_init__(self) -> None:
        # Settings that come back from JSON name the form as text.
        object.__setattr__(self, "form", Form(self.form))
        for name, (lowest, highest) in LIMITS.items():
            value = getattr(self, name)
            if value is not None and not lowest <= value <= highest:
                raise TrainingError(
                    f"The {name.replace('_', ' ')} must be from {lowest} to {highest}, and not {value}."
                )
        if self.form == Form.KEYPOINTS and self.height not in (None, FULL_HEIGHT):
            raise TrainingError(f"The keypoints form is always {FULL_HEIGHT} pixels high.")
        if self.form == Form.MASK and self.frozen_stages:
            raise TrainingError("The mask form must train the first layer, so no stage can be frozen.")
