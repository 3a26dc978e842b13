"""The paper's D-CNN: three convolutions with max pooling, then a layer whose kernels are not shared."""

import torch
from torch import nn

from reid.posture.paper.preprocessing import SIDE, standardise

CHANNELS = (16, 32, 64)
UNSHARED_CHANNELS = 48


class Stage(nn.Conv2d):
    """Equations 4 and 5."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int) -> None:
        super().__init__(inputs, outputs, kernel, stride, padding=kernel // 2)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        # |tanh| rises with |x|, so pooling first gives the same with a quarter of the tanh.
        return nn.functional.max_pool2d(super().forward(maps).abs(), 2).tanh()


class Unshared(nn.Module):
    """A 2 by 2 convolution with its own kernel at each place."""

    def __init__(self, inputs: int, outputs: int, side: int) -> None:
        super().__init__()
        places, patch = (side - 1) ** 2, 4 * inputs
        self.size = places * outputs
        self.kernels = nn.Parameter(torch.randn(places, patch, outputs) / patch**0.5)
        self.normalisation = nn.BatchNorm1d(self.size)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        patches = nn.functional.unfold(maps, 2).permute(2, 0, 1).contiguous()
        return self.normalisation((patches @ self.kernels).transpose(0, 1).flatten(1)).tanh()


class Network(nn.Module):
    """From `preprocess`'s pictures to `size` features each."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.Sequential()
        for stage in map(Stage, (1, *CHANNELS), CHANNELS, (5, 3, 3), (2, 1, 1)):
            # |tanh| is never negative, and learning is slow unless it is centred for the next layer.
            self.stages.extend([stage, nn.BatchNorm2d(stage.out_channels, affine=False)])
        self.unshared = Unshared(CHANNELS[-1], UNSHARED_CHANNELS, SIDE // 16)
        self.size = self.unshared.size

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        # Channels last, in which a CPU pools several times faster.
        return self.unshared(self.stages(standardise(pictures)[..., None].permute(0, 3, 1, 2)))
