import importlib
import json
import shlex
import shutil
import subprocess
import sys
import tarfile
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest

from lionworkbench import Baseline, FitError, Learner, WorkbenchError
from lionworkbench.cli import main
from lionworkbench.core.resources import resource_path
from lionworkbench.core.spec import catalog
from lionworkbench.gui.self_test.methods import train_every_learner

ROOT = Path(__file__).parents[2]


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    return importlib.import_module


def test_the_manual_is_among_the_resources():
    assert resource_path("docs", "deploying.md").is_file() and resource_path("icons", "app.svg").is_file()


def test_the_build_is_told_of_kernels_and_lazy_parts_of_scipy(script):
    names = set(script("contents").lazy_imports())
    assert {"lionworkbench.numerics.kernels.smo", "scipy.special", "scipy.optimize"} <= names


def test_nothing_that_the_build_leaves_out_is_needed_to_import_the_rest(script):
    contents = script("contents")
    needed = [name for name in contents.lazy_imports() if ".kernels." not in name]
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({contents.unused_modules()})); "
        f"import numba, pandas, xlsxwriter, {', '.join(needed)}"
    )
    result = subprocess.run([sys.executable, "-"], input=code, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_the_first_window_waits_for_no_slow_library_page_or_command(tmp_path):
    code = f"""
import sys, pathlib, lionworkbench.cli
from lionworkbench.gui.launch.runtime import application, running_window
application()
with running_window(pathlib.Path({str(tmp_path)!r})) as window:
    window.grab()
    print(*sys.modules)
"""
    loaded = set(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split())
    slow = {"chardet", "duckdb", "numba", "pandas", "pyqtgraph", "scipy.special", "sqlalchemy", "sqlglot"}
    later = {"lionworkbench.cli.commands", "lionworkbench.gui.pages.data.page"}
    assert "lionworkbench.gui.window.start_screen" in loaded and not loaded & (slow | later)


def test_a_notice_holds_the_text_of_the_licence(script):
    notice = script("notices").package_notice(distribution("numpy"))
    assert "NumPy Developers" in notice and "Redistribution and use" in notice


def test_a_library_that_conda_brought_has_its_licence_if_it_is_shipped(script, tmp_path):
    (tmp_path / "conda-meta").mkdir()
    for name in ("libzlib", "tk"):
        (licences := tmp_path / name / "info" / "licenses").mkdir(parents=True)
        (licences / "LICENSE").write_text(f"The terms of {name}", "utf-8")
        (licences / "LICENSE.DOCX").write_bytes(b"PK")
        record = {"name": name, "version": "1.3", "license": "Zlib", "files": [f"bin/{name}.dll"]}
        record["extracted_package_dir"] = str(tmp_path / name)
        (tmp_path / "conda-meta" / f"{name}.json").write_text(json.dumps(record), "utf-8")
    notices, shipped = script("notices").conda_notices, [str(tmp_path / "bin" / "libzlib.dll")]
    assert list(notices(tmp_path, shipped)) == [("libzlib 1.3", "Licence: Zlib\n\nThe terms of libzlib")]
    shutil.rmtree(tmp_path / "libzlib")
    with pytest.raises(LookupError, match="libzlib"):
        list(notices(tmp_path, shipped))


def test_archives_hold_one_folder_that_belongs_to_no_user(script, tmp_path):
    (folder := tmp_path / "lionworkbench").mkdir()
    (folder / "notes.txt").touch(0o600)
    script("build_release").pack(folder, tmp_path / "a-0.1.tar.gz")
    script("build_release").pack(folder, tmp_path / "a-0.1.zip")
    with tarfile.open(tmp_path / "a-0.1.tar.gz") as tar, zipfile.ZipFile(tmp_path / "a-0.1.zip") as zipped:
        member = tar.getmember("lionworkbench/notes.txt")
        assert (member.uid, member.mode) == (0, 0o644) and member.name in zipped.namelist()


@pytest.mark.skipif(sys.platform != "linux", reason="Desktop entries are a matter for Linux.")
def test_the_menu_entry_names_the_program_where_it_lies(tmp_path):
    folder = shutil.copytree(ROOT / "packaging" / "linux", tmp_path / "l'université 100%")
    (folder / "lionworkbench.svg").touch()
    subprocess.run([folder / "add-to-menu.sh", tmp_path], check=True, capture_output=True)
    lines = (tmp_path / "applications" / "lionworkbench.desktop").read_text("utf-8").splitlines()
    (command,) = (line.removeprefix("Exec=") for line in lines if line.startswith("Exec="))
    assert shlex.split(command) == [f"{folder}%/lionworkbench-gui", "%f"]


def test_commands_run_in_a_program_without_a_console(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    table, model = str(resource_path("samples", "iris.csv")), tmp_path / "model.lion"
    assert main(["train", table, "--model", "baseline", "--out", str(model)]) == 0
    assert model.exists() and not sys.stderr.isatty()


def test_the_self_test_trains_every_learner():
    ours = [kind.id for kind in catalog(Learner) if kind.__module__.startswith("lionworkbench.")]
    assert train_every_learner() == ours


def test_the_self_test_names_a_learner_that_fails(monkeypatch):
    def fail(*arguments):
        raise FitError("It broke.")

    monkeypatch.setattr("lionworkbench.gui.self_test.methods.catalog", lambda base: [Baseline])
    monkeypatch.setattr(Baseline, "_fit", fail)
    with pytest.raises(WorkbenchError, match="baseline: It broke"):
        train_every_learner()
