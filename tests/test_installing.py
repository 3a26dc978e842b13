import platform
import runpy
import sysconfig
from pathlib import Path

import pytest
import setuptools

SETUP = Path(__file__).parents[1] / "setup.py"


@pytest.fixture
def install_on(monkeypatch):
    """Runs setup.py on a stand-in for that system, and tells whether it went on to build."""

    def install(system, processor, version):
        builds = []
        monkeypatch.setattr(setuptools, "setup", lambda: builds.append(True))
        monkeypatch.setattr(platform, "system", lambda: system)
        monkeypatch.setattr(platform, "machine", lambda: processor)
        monkeypatch.setattr(platform, "mac_ver", lambda: (version, (), processor))
        monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc" if version else "", version))
        monkeypatch.setattr(sysconfig, "get_platform", lambda: f"win-{processor}")
        runpy.run_path(SETUP, run_name="__main__")
        return bool(builds)

    return install


@pytest.mark.parametrize(
    "system",
    [
        ("Linux", "x86_64", "2.28"),
        ("Linux", "aarch64", "2.36"),
        ("Darwin", "arm64", "26.1"),
        ("Windows", "amd64", ""),
    ],
)
def test_an_install_goes_on_where_the_libraries_have_builds(install_on, system):
    assert install_on(*system)


@pytest.mark.parametrize(
    "system",
    [
        ("Darwin", "x86_64", "15.5"),
        ("Darwin", "arm64", "13.7"),
        ("Windows", "arm64", ""),
        ("Linux", "x86_64", "2.17"),
        ("Linux", "x86_64", ""),
        ("Linux", "aarch64", "2.31"),
        ("FreeBSD", "amd64", ""),
    ],
)
def test_elsewhere_it_stops_and_names_the_supported_systems(install_on, system):
    with pytest.raises(SystemExit, match=f"{system[0]} {system[1]}.*Apple silicon"):
        install_on(*system)
