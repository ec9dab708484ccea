import importlib.util
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
linux = pytest.mark.skipif(sys.platform != "linux", reason="system packages are a matter for Linux")


@pytest.fixture
def bootstrap(tmp_path):
    """The script, with the commands that it would run collected in `calls` instead."""
    spec = importlib.util.spec_from_file_location("bootstrap", ROOT / "packaging" / "bootstrap.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.ENVIRONMENT, module.calls, module.status = tmp_path, [], 0
    module.call = lambda *command, **options: module.calls.append(command) or module.status
    return module


every_python = pytest.mark.parametrize("python", ["3.11", "3.14", "3.15"])


def pins_for(python, *files):
    """Names and versions, on every system."""
    lines = {line for pins in files for line in pins.read_text().splitlines() if not line.startswith("#")}
    systems = [{"python_version": python, "sys_platform": name} for name in ("linux", "win32", "darwin")]
    return [
        (canonicalize_name(pin.name), str(pin.specifier).removeprefix("=="))
        for pin in map(Requirement, lines)
        if pin.marker is None or any(map(pin.marker.evaluate, systems))
    ]


@every_python
def test_the_pins_satisfy_the_declared_dependencies(bootstrap, python):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    pinned = {}
    for pins, declared in (
        (bootstrap.RUN_PINS, project["dependencies"]),
        (bootstrap.TEST_PINS, project["optional-dependencies"]["test"]),
    ):
        pinned |= dict(pins_for(python, pins))
        for requirement in map(Requirement, declared):
            assert pinned[canonicalize_name(requirement.name)] in requirement.specifier


def test_pip_runs_only_after_a_change_or_a_failure(bootstrap, tmp_path):
    (pins := tmp_path / "pins.txt").write_text("a==1")
    bootstrap.install([pins])
    bootstrap.install([pins])
    assert len(bootstrap.calls) == 1
    pins.write_text("a==2")
    bootstrap.status = 1
    with pytest.raises(SystemExit, match="could not be installed"):
        bootstrap.install([pins])
    bootstrap.status = 0
    bootstrap.install([pins])
    assert len(bootstrap.calls) == 3


@linux
@pytest.mark.parametrize(("user", "apt"), [(0, "apt-get"), (1000, "apt-get"), (0, None)])
def test_missing_libraries_are_installed_by_root_or_else_named(bootstrap, monkeypatch, capsys, user, apt):
    monkeypatch.setattr("os.geteuid", lambda: user)
    monkeypatch.setattr("shutil.which", lambda name: apt)
    monkeypatch.setenv("DEBIAN_FRONTEND", "noninteractive")
    bootstrap.FONT_FOLDERS = ()
    bootstrap.provide_qt_libraries({"libc.so.6": "libc6", "libabsent.so.1": "libabsent1"})
    command = "apt-get install -y --no-install-recommends libabsent1 fonts-dejavu-core"
    if user == 0 and apt:
        assert " ".join(bootstrap.calls[-1]) == command
    else:
        assert not bootstrap.calls and f"sudo {command}" in capsys.readouterr().err


@linux
def test_no_build_starts_without_its_system_packages(bootstrap, monkeypatch, capsys):
    monkeypatch.setattr("shutil.which", lambda name: None)
    assert bootstrap.release("build") == 1 and "binutils" in capsys.readouterr().err
    assert not any("build_release" in str(call) for call in bootstrap.calls)


@every_python
def test_a_package_has_one_version_in_all_the_pins(bootstrap, python):
    pins = pins_for(python, bootstrap.RUN_PINS, bootstrap.TEST_PINS, bootstrap.BUILD_PINS)
    assert len(dict(pins)) == len(pins)
