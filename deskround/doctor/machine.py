"""This host's settings, disk, GPU and models."""

import os
import shutil
import zoneinfo
from collections.abc import Iterator

from django.conf import settings
from django.core import checks

from deskround.doctor.findings import Finding, fault, ok, warning
from reid.models import cuda_fault, detectron_settings, has_cuda, has_gpu_driver, loading, store
from reid.scanning import scan

LOW_BYTES, FULL_BYTES = 25 * 10**9, 10**9


def check_settings() -> Iterator[Finding]:
    zoneinfo.ZoneInfo(settings.TIME_ZONE)
    if settings.DATA_FOLDER.stat().st_mode & 0o077 and os.name == "posix":
        yield warning("Other accounts can list the data folder.", f"chmod 700 {settings.DATA_FOLDER}")
    if settings.SECURE_SSL_REDIRECT:
        issues = [
            each for each in checks.run_checks(include_deployment_checks=True) if not each.is_silenced()
        ]
        yield from (fault(str(each.msg), each.hint or "See docs/running.md.") for each in issues)
        if not issues:
            yield ok("Django's deployment check is clean.")
    elif settings.IS_LOOPBACK_ONLY:
        yield ok("No name but this machine's is set. On a network, serve with --certificate.")
    else:
        yield warning(
            "The site is open to the network, and DESKROUND_HTTPS is not set.",
            "Serve with --certificate, or put a proxy for HTTPS in front and set DESKROUND_HTTPS=true.",
        )


def check_disk() -> Iterator[Finding]:
    free = shutil.disk_usage(settings.DATA_FOLDER).free
    text = f"{free / 1e9:.1f} GB is free in {settings.DATA_FOLDER}."
    mend = "Free some space, or shorten the retention time under Privacy. One video may take 20 GB."
    yield ok(text) if free >= LOW_BYTES else (warning if free >= FULL_BYTES else fault)(text, mend)


def check_gpu() -> Iterator[Finding]:
    if has_cuda():
        yield ok("Videos are read with CUDA.")
    elif has_gpu_driver():
        yield warning(
            f"PyTorch cannot use the NVIDIA card, so videos are read on the CPU: {cuda_fault()}",
            "Update the driver, or install a PyTorch that fits the card. In a container, pass the GPU in.",
        )
    else:
        yield ok("There is none, so videos are read on the CPU.")


def check_models(load: bool) -> Iterator[Finding]:
    if load:
        description = scan.load_models().description
        yield ok(f"{description['detector']} and {description['embedder']} load in {description['runtime']}.")
        return
    is_elsewhere = bool(os.environ.get("DESKROUND_VIDEO_PYTHON"))
    if is_elsewhere or detectron_settings.chosen_modes():
        yield ok("The detector is left to the video worker's Python. Run its own `doctor --load-models`.")
    else:
        yield _check_source("DESKROUND_DETECTOR", loading.DEFAULT_DETECTOR)
    if loading.onnx_setting():
        yield ok(f"{loading.load_embedder()[1]} loads.")
    else:
        yield _check_source("DESKROUND_EMBEDDER", loading.DEFAULT_EMBEDDER)


def _check_source(setting: str, default: str) -> Finding:
    name = os.environ.get(setting) or default
    if store.is_on_this_machine(name):
        return ok(f"{store.named(name, setting)} is here.")
    return warning(
        f"{name} is not on this machine, so the first video would download it.",
        f"Run `deskround doctor --load-models` where videos are read, or set {setting} to a model's folder.",
    )
