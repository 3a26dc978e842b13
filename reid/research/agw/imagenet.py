"""ImageNet's ResNet-50 as AGW names it, and the two changes that let it learn quickly."""

import re
from typing import Any

import torch
from torch import Tensor
from torchvision.models.resnet import Bottleneck

from reid.research.agw.network import Backbone

# Root mean squares.
FILTER_SIZE, OUTPUT_GAIN = 0.01, 0.15
# From the transformers layout, in this order.
_RENAMES: list[tuple[str, Any]] = [
    (r"^resnet\.embedder\.embedder\.", "base.layer.0."),
    (r"^resnet\.encoder\.stages\.(\d)\.layers", lambda match: f"base.layer{int(match[1]) + 1}"),
    (r"layer\.(\d)\.convolution", lambda match: f"conv{int(match[1]) + 1}"),
    (r"layer\.(\d)\.normalization", lambda match: f"bn{int(match[1]) + 1}"),
    (r"shortcut\.convolution", "downsample.0"),
    (r"shortcut\.normalization", "downsample.1"),
]


def agw_key(key: str) -> str:
    for pattern, replacement in _RENAMES:
        key = re.sub(pattern, replacement, key)
    return key


@torch.no_grad()
def shrink_filters(base: Backbone) -> None:
    """Adam's steps have one size, so large filters hardly move. Batch norm undoes the change of scale."""
    pairs = [(base.conv1, base.bn1)]
    for block in base.modules():
        if isinstance(block, Bottleneck):
            pairs += [(block.conv1, block.bn1), (block.conv2, block.bn2), (block.conv3, block.bn3)]
            pairs += [tuple(block.downsample)] if block.downsample else []
    for convolution, norm in pairs:
        scale = FILTER_SIZE / _size(convolution.weight)
        convolution.weight *= scale
        norm.running_mean *= scale
        norm.running_var *= scale**2


@torch.no_grad()
def wake_outputs(base: Backbone) -> None:
    """The last stage comes with outputs that are large and nearly all zero, and so pass little gradient."""
    for norm in [base.layer4[0].downsample[1], *(block.bn3 for block in base.layer4)]:
        norm.weight *= OUTPUT_GAIN / _size(norm.weight)
        norm.bias.zero_()


def _size(weights: Tensor) -> Tensor:
    return weights.square().mean().sqrt()
