"""ResNet-50 with non-local blocks, generalised-mean pooling and a batch-norm neck.

The attributes are named as the keys of the authors' checkpoints are.
"""

import torch
from torch import Tensor, nn
from torchvision.models.resnet import Bottleneck

BLOCKS = (3, 4, 6, 3)
STRIDES = (1, 2, 2, 1)
NON_LOCAL_BLOCKS = (0, 2, 3, 0)  # one after each of a stage's last blocks


class NonLocal(nn.Module):
    """Dot-product attention between all places. The authors' has one inner channel."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.g, self.theta, self.phi = (nn.Conv2d(channels, 1, 1) for _ in range(3))
        self.W = nn.Sequential(nn.Conv2d(1, channels, 1), nn.BatchNorm2d(channels))
        # A new block changes nothing, so ImageNet's weights still work.
        nn.init.zeros_(self.W[1].weight)

    def forward(self, maps: Tensor) -> Tensor:
        # With no softmax, (theta phi) g is theta (phi g), which needs no matrix of all pairs.
        context = (self.phi(maps).float() * self.g(maps)).mean((2, 3), keepdim=True)
        return maps + self.W(self.theta(maps) * context)


class Backbone(nn.Module):
    def __init__(self, channels: int, width: int, has_stem_relu: bool) -> None:
        super().__init__()
        self.has_stem_relu = has_stem_relu
        self.conv1 = nn.Conv2d(channels, width, 7, stride=2, padding=3, bias=False)
        self.bn1 = nn.BatchNorm2d(width)
        self.stages: list[list[nn.Module]] = []
        incoming = width
        for index, (count, stride, attending) in enumerate(
            zip(BLOCKS, STRIDES, NON_LOCAL_BLOCKS, strict=True)
        ):
            inner = width * 2**index
            outgoing = inner * Bottleneck.expansion
            shortcut = nn.Sequential(
                nn.Conv2d(incoming, outgoing, 1, stride, bias=False), nn.BatchNorm2d(outgoing)
            )
            blocks = [Bottleneck(incoming, inner, stride, shortcut)]
            blocks += [Bottleneck(outgoing, inner) for _ in range(count - 1)]
            attention = [NonLocal(outgoing) for _ in range(attending)]
            self.add_module(f"layer{index + 1}", nn.ModuleList(blocks))
            self.add_module(f"NL_{index + 1}", nn.ModuleList(attention))
            pairs = zip(blocks[count - attending :], attention, strict=True)
            self.stages.append(blocks[: count - attending] + [block for pair in pairs for block in pair])
            incoming = outgoing

    def forward(self, pictures: Tensor) -> Tensor:
        maps = nn.functional.max_pool2d(self.bn1(self.conv1(pictures)), 3, stride=2, padding=1)
        if self.has_stem_relu:
            maps = maps.relu()
        for stage in self.stages:
            for block in stage:
                maps = block(maps)
        return maps

    def freeze(self, stages: int) -> None:
        if stages:
            blocks = [block for stage in self.stages[:stages] for block in stage]
            nn.ModuleList([self.conv1, self.bn1, *blocks]).requires_grad_(False)


class GeneralisedMean(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.p = nn.Parameter(torch.tensor([3.0]))

    def forward(self, maps: Tensor) -> Tensor:
        return maps.float().clamp(min=1e-6).pow(self.p).mean((2, 3)).pow(1 / self.p)


class Agw(nn.Module):
    """ImageNet's weights were trained with a ReLU after the stem, and the authors' without one."""

    def __init__(self, channels: int = 3, width: int = 64, has_stem_relu: bool = False) -> None:
        super().__init__()
        self.length = width * 2 ** (len(BLOCKS) - 1) * Bottleneck.expansion
        self.base = Backbone(channels, width, has_stem_relu)
        self.global_pool = GeneralisedMean()
        self.bottleneck = nn.BatchNorm1d(self.length)
        self.bottleneck.bias.requires_grad_(False)

    def pooled(self, pictures: Tensor) -> Tensor:
        """The features before the neck, which the triplet and centre losses judge."""
        return self.global_pool(self.base(pictures))

    def forward(self, pictures: Tensor) -> Tensor:
        return self.bottleneck(self.pooled(pictures))

    def add_mask_channel(self) -> None:
        colour = self.base.conv1
        self.base.conv1 = nn.Conv2d(4, colour.out_channels, 7, stride=2, padding=3, bias=False)
        # Small beside the colours' weights, so that it does not drown what they have learnt.
        nn.init.normal_(self.base.conv1.weight, std=0.1 * colour.weight.std().item())
        self.base.conv1.weight.data[:, :3] = colour.weight.data
