"""Stops an install at once, with the reason, on a system that PyTorch or OpenVINO has no build for."""

import platform
import sys
import sysconfig

from setuptools import setup

# The oldest glibc or macOS, by system and processor.
OLDEST = {
    ("Linux", "x86_64"): (2, 28),
    ("Linux", "aarch64"): (2, 35),
    ("Darwin", "arm64"): (14,),
    ("Windows", "amd64"): (),
}
SUPPORTED = (
    "Linux on x86-64 with glibc 2.28 or later, Linux on Arm with glibc 2.35 or later, "
    "macOS 14 or later on Apple silicon, and Windows on x86-64"
)


def this_system() -> tuple[str, str, str]:
    """Its name, the processor that this Python is built for, and its version of glibc or macOS."""
    system = platform.system()
    if system == "Windows":
        return system, sysconfig.get_platform().removeprefix("win-"), ""
    if system == "Darwin":
        return system, platform.machine(), platform.mac_ver()[0]
    library, version = platform.libc_ver()
    return system, platform.machine(), version if library == "glibc" else ""


def is_supported(system: str, processor: str, version: str) -> bool:
    oldest = OLDEST.get((system, processor))
    return oldest is not None and tuple(int(part) for part in version.split(".") if part.isdigit()) >= oldest


if __name__ == "__main__":
    if not is_supported(*this_system()):
        sys.exit(
            f"Deskround cannot be installed on this system ({' '.join(this_system()).strip()}), since "
            f"PyTorch or OpenVINO has no build for it. It needs one of these: {SUPPORTED}."
        )
    setup()
