"""No GPU is used here: a stand-in takes PyTorch's calls for one."""

import os
import subprocess
import sys

import pytest
import torch

from reid import models
from reid.models import loading

NO_KERNELS = "CUDA error: no kernel image is available for execution on the device"


class Card(torch.overrides.TorchFunctionMode):
    """It takes tensors as any card does, and computes on the CPU or fails to."""

    def __init__(self, fault=None):
        super().__init__()
        self.fault, self.tensors = fault, []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if (kwargs := kwargs or {}).get("device") == "cuda":
            self.tensors.append(function(*args, **kwargs | {"device": "cpu"}))
            return self.tensors[-1]
        if self.fault and any(each is tensor for each in args for tensor in self.tensors):
            raise RuntimeError(f"{self.fault}\nFor debugging consider passing CUDA_LAUNCH_BLOCKING=1")
        return function(*args, **kwargs)


@pytest.fixture
def driver(monkeypatch):
    monkeypatch.setattr(models, "has_gpu_driver", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    models.cuda_fault.cache_clear()
    yield
    models.cuda_fault.cache_clear()


def test_a_card_that_computes_is_used(driver):
    with Card() as card:
        assert models.has_cuda()
    assert card.tensors


@pytest.mark.models
def test_a_card_without_kernels_is_left_for_the_cpu(driver, caplog):
    with Card(NO_KERNELS):
        assert not models.has_cuda()
    assert models.cuda_fault() == NO_KERNELS
    assert NO_KERNELS in caplog.text
    assert loading.load_detector.__wrapped__()[0].runtime.startswith("OpenVINO")


@pytest.mark.privacy
@pytest.mark.slow
def test_transformers_takes_no_kernels_from_its_hub_whatever_the_environment_says():
    asking = (
        "import reid.models.pytorch; from transformers.integrations.hub_kernels import _kernels_enabled; "
        "print(_kernels_enabled())"
    )
    environment = {**os.environ, "USE_HUB_KERNELS": "YES"}
    assert subprocess.check_output([sys.executable, "-c", asking], env=environment).split() == [b"False"]
