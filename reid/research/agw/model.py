"""An AGW network with the input that it expects, on the best device that there is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from reid.arrays import unit
from reid.research.agw.forms import check_form, normalised, shaped
from reid.research.agw.network import Agw
from reid.research.samples import Form, Sample

BATCH = 32


def precision(device: str) -> torch.dtype:
    if device == "cuda":
        return torch.float16
    # oneDNN accepts bfloat16 on any AVX-512 processor, but emulates it slowly without these instructions.
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


@dataclass
class AgwModel:
    network: Agw
    name: str
    form: Form
    height: int
    device: str = "cpu"

    def place(self, device: str) -> None:
        self.device = device
        self.network.to(device, memory_format=torch.channels_last)

    def pooled(self, pictures: np.ndarray) -> torch.Tensor:
        """From normalised pictures (n, height, width, channel), in mixed precision."""
        dtype = precision(self.device)
        with torch.autocast(self.device, dtype, enabled=dtype != torch.float32):
            return self.network.pooled(torch.from_numpy(pictures).to(self.device).permute(0, 3, 1, 2))

    def inputs(self, samples: Sequence[Sample]) -> np.ndarray:
        return normalised(np.stack([shaped(sample, self.form, self.height) for sample in samples]))

    def embed(self, samples: Sequence[Sample]) -> np.ndarray:
        check_form(samples, self.form)
        return self.embeddings(samples, lambda: None)

    def embeddings(self, samples: Sequence[Sample], on_batch: Callable[[], None]) -> np.ndarray:
        self.network.eval()
        embeddings = np.empty((len(samples), self.network.length), np.float32)
        for first in range(0, len(samples), BATCH):
            with torch.no_grad():
                necked = self.network.bottleneck(self.pooled(self.inputs(samples[first : first + BATCH])))
            embeddings[first : first + BATCH] = unit(necked.cpu().numpy())
            on_batch()
        return embeddings
