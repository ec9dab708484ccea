"""Tries the archive and the wheel in dist/ as a user gets them. Run it through `bootstrap.py try`."""

import json
import os
import runpy
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from build_release import ARCHIVE, WHEEL
from contents import KERNELS, NAME, ROOT, VERSION
from with_postgres import VARIABLE

_NOBODY = 65534
_PATIENCE_SECONDS = 900
_IS_ROOT = sys.platform == "linux" and os.geteuid() == 0


@dataclass(frozen=True)
class User:
    program: Path
    folder: Path
    variables: dict[str, str]
    unprivileged: bool = False

    def run(self, *arguments: str, **variables: str) -> str:
        started = time.monotonic()
        nobody: dict[str, Any] = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
        result = subprocess.run(
            [self.program, *arguments],
            cwd=self.folder,
            env={**self.variables, **variables},
            capture_output=True,
            timeout=_PATIENCE_SECONDS,
            **(nobody if self.unprivileged else {}),
        )
        said = result.stderr.decode(errors="replace")
        require(not result.returncode and "Traceback" not in said, f"{arguments[0]} failed:\n{said}")
        seconds = time.monotonic() - started
        print(f"  {self.program.parent.name}/{self.program.name} {arguments[0]}: {seconds:.1f} s", flush=True)
        return result.stdout.decode(errors="replace")

    def document(self, *arguments: str) -> Any:
        return json.loads(self.run(*arguments, "--json"))


def main() -> None:
    require(ARCHIVE.exists() and WHEEL.exists(), "Run `python3 packaging/bootstrap.py build` first.")
    # A self-test keeps about one core busy. Elsewhere the two would share a screen, and its focus.
    with ThreadPoolExecutor(2 if sys.platform == "linux" else 1) as pool:
        list(pool.map(_on_its_own_screen, (try_executable, try_wheel)))
    print("The executable and the wheel work.")


def _on_its_own_screen(trial: Callable[[Path, dict[str, str]], None]) -> None:
    with scratch_folder() as scratch, display() as screen:
        trial(scratch, screen)


def unpack(place: Path) -> Path:
    """Installs the archive, read-only, and returns its console program."""
    shutil.unpack_archive(ARCHIVE, place)
    for folder, _, _ in os.walk(place):
        Path(folder).chmod(0o555)
    programs = place / "lionworkbench" / (f"{NAME}.app/Contents/MacOS" if sys.platform == "darwin" else "")
    return programs / ("lionworkbench.exe" if sys.platform == "win32" else "lionworkbench")


def new_user(program: Path, home: Path, screen: dict[str, str]) -> User:
    """One with an empty home, and no Python."""
    variables = {**screen, "PATH": "", "HOME": str(home), "LANG": "C.UTF-8"}
    if sys.platform == "win32":
        # Windows finds its libraries and the user's folders through many variables, and HOME is not one.
        variables = {**os.environ, **variables, "NUMBA_CACHE_DIR": str(home / "kernels")}
    return User(program, _own_folder(home), variables, _IS_ROOT)


def try_executable(scratch: Path, screen: dict[str, str]) -> None:
    print(f"{ARCHIVE.name}, from a read-only folder and with no Python on the path", flush=True)
    place, home = scratch / "Logiciels de l'université", scratch / "home of José"
    user = replace(new_user(unpack(place), home, screen), folder=_own_folder(scratch / "work é"))
    first = user.document("self-test", "--launch")
    require(not first["compiled"] and not _kernels_in(home), "The first launch compiled kernels.")
    # The full self-test must find all the others, and compile these again.
    damaged = [path for path in place.rglob("tree_binning.*.kernel") if not path.is_symlink()]
    for path in damaged:
        path.write_bytes(path.read_bytes()[:-1])
    replace(user, program=user.program.with_stem("lionworkbench-gui"), folder=home).run("self-test")
    do_the_main_job(user)
    titles = [{path.name.partition("-")[0] for path in paths} for paths in (damaged, _kernels_in(home))]
    require(bool(damaged) and titles[0] == titles[1], f"It compiled {titles[1]}, and not just {titles[0]}.")
    if sys.platform != "win32":
        print("With no writable home", flush=True)
        user.run("evaluate", "churn.csv", "--target", "churn", "--model", "knn", HOME=str(place))


def try_wheel(scratch: Path, screen: dict[str, str]) -> None:
    print(f"{WHEEL.name}, outside the checkout", flush=True)
    site = scratch / "site"
    options = ["--quiet", "--disable-pip-version-check", "--no-deps", "--no-index", f"--target={site}"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, WHEEL], check=True)
    package = site / "lionworkbench"
    require((package / "py.typed").exists(), "The wheel lacks its type information.")
    for ours, theirs in (("resources", "resources"), ("docs", "resources/docs")):
        absent = _files(ROOT / ours) - _files(package / theirs)
        require(not absent, f"The wheel lacks these of {ours}: {', '.join(map(str, absent))}.")
    program = next(site.glob("*/lionworkbench.exe" if sys.platform == "win32" else "bin/lionworkbench"))
    require(not _kernels_in(site), "The wheel holds machine code.")
    # Compiling all again would take minutes. A kernel is lent only to the very sources that it was made of.
    lent = package / KERNELS.relative_to(ROOT / "lionworkbench")
    shutil.copytree(KERNELS, lent, ignore=shutil.ignore_patterns("tree_binning.*"))
    cache = scratch / "kernels"
    variables = {**os.environ, **screen, "PYTHONPATH": str(site), "NUMBA_CACHE_DIR": str(cache)}
    user = User(program, _own_folder(scratch / "work"), variables)
    user.run("self-test", "--json", "--screenshots", "pictures")
    pages = runpy.run_path(str(package / "gui" / "shell" / "page_id.py"))["PageId"]
    wanted = {f"{name}.png" for name in (*(page.value for page in pages), "evaluate-regions")}
    unseen = wanted - {path.name for path in (user.folder / "pictures").iterdir()}
    require(not unseen, f"The self-test took no picture of {unseen}.")
    compiled = _kernels_in(cache)
    modules = {path.name.partition(".")[0] for path in compiled}
    require(modules == {"tree_binning"}, f"It compiled {modules}, and not just the module that it lacked.")
    do_the_main_job(user)
    require(_kernels_in(cache) == compiled, "A later launch compiled again.")


def do_the_main_job(user: User) -> None:
    """Between them, the commands reach each library that is imported only when needed."""
    require(VERSION in user.run("--version"), "It has another version.")
    shutil.copyfile(ROOT / "resources" / "samples" / "churn.csv", user.folder / "churn.csv")
    (user.folder / "churn.csv").chmod(0o644)
    table = ("churn.csv", "--target", "churn")
    scores = user.document("evaluate", *table, "--model", "logistic", "--save", "étude.lion")
    require(scores["results"][0]["metrics"]["auc"] > 0.7, "The model did little better than guessing.")
    for name, start in (("report.pdf", b"%PDF"), ("report.html", b"<!doctype html")):
        user.run("export", "étude.lion", "--report", name)
        require((user.folder / name).read_bytes().lower().startswith(start.lower()), f"{name} is malformed.")
    user.run("train", *table, "--model", "forest", "--step", "pca", "--out", "model.lion")
    user.run("predict", "model.lion", "churn.csv", "--out", "predicted.xlsx")
    require(user.document("inspect", "predicted.xlsx")["rows"] == 1000, "The workbook lost rows.")
    user.run("export", "étude.lion", "--sql", "model.sql", "--dialect", "postgresql")
    require("new_rows" in (user.folder / "model.sql").read_text("utf-8"), "The query reads no table.")
    found = user.document("segment", "churn.csv", "--method", "hierarchical(3)")
    require(len(found["segments"]) == 3, "The segments went wrong.")
    user.run("prepare", "churn.csv", "--out", "churn.parquet")
    counting = ("--query", "SELECT churn, count(*) AS n FROM data GROUP BY churn")
    require(user.document("inspect", "churn.parquet", *counting)["rows"] == 2, "The query went wrong.")
    if url := os.environ.get(VARIABLE):
        series = user.document("inspect", url, "--query", "SELECT i, i * i AS y FROM generate_series(1, 9) i")
        require(series["rows"] == 9, "The server's rows did not all come.")
    (user.folder / "western.csv").write_bytes("café;y\n1,5;4\n2,5;1\n3,5;2\n4,5;5\n".encode("cp1252"))
    (best,) = user.document("suggest", "western.csv", "--target", "y", "--minimize")["suggestions"]
    require(1.5 <= best["point"]["café"] <= 4.5, "The suggestion is out of bounds.")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    # Root's own temporary folder may be closed to others.
    with TemporaryDirectory(dir="/tmp" if _IS_ROOT else None) as scratch:
        Path(scratch).chmod(0o755)
        yield Path(scratch)


@contextmanager
def display() -> Iterator[dict[str, str]]:
    """The variables that lead to a screen. On Linux it is a virtual one, which any user may open."""
    if sys.platform != "linux":
        yield {}
        return
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1440x900x24", "-nolisten", "tcp", "-noreset"]
    require(shutil.which("Xvfb") is not None, "Xvfb is not installed.")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            number = server.stdout.readline().strip() if server.stdout else ""
            require(number.isdigit(), "Xvfb did not start.")
            yield {"DISPLAY": f":{number}", "QT_QPA_PLATFORM": "xcb"}
        finally:
            server.terminate()


def require(holds: bool, fault: str) -> None:
    if not holds:
        sys.exit(fault)


def _own_folder(path: Path) -> Path:
    path.mkdir()
    if _IS_ROOT:
        shutil.chown(path, _NOBODY, _NOBODY)
    return path


def _kernels_in(folder: Path) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*.kernel")}


def _files(folder: Path) -> set[Path]:
    return {path.relative_to(folder) for path in folder.rglob("[!.]*") if path.is_file()}


if __name__ == "__main__":
    main()
