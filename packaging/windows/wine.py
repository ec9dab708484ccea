"""A Windows of its own under Wine 8: Python, the pinned wheels, and a copy of the checkout."""

import filecmp
import getpass
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from bootstrap import BUILD_PINS, ROOT, RUN_PINS, TEST_PINS
from packaging.requirements import Requirement

# Later versions call WMI and CopyFile2, on which Wine 8 aborts.
PYTHON = "3.11"
PATIENCE_SECONDS = 1800
_TARGET = {"sys_platform": "win32", "python_version": PYTHON}
_CHECKERS = {"mypy", "ruff", "import-linter", "grimp"}
# Qt links to these for rare codecs and for colour profiles. Every stand-in function answers "nothing".
_ABSENT = {"icuuc.dll": "Qt6Core.dll", "mscms.dll": "plugins/platforms/qwindows.dll"}
_DOING_NOTHING = """
    .globl loaded, nothing
loaded:  movl $1, %eax
         ret
nothing: movl $0, %eax
         ret
"""


@dataclass(frozen=True)
class Wine:
    folder: Path

    @property
    def drive(self) -> Path:
        return self.folder / "prefix" / "drive_c"

    @property
    def checkout(self) -> Path:
        """A copy, since Linux and Windows would overwrite each other's builds and compiled kernels."""
        return self.drive / "checkout"

    @property
    def python(self) -> Path:
        return self.drive / "python" / "python.exe"

    @property
    def profile(self) -> Path:
        return self.drive / "users" / getpass.getuser()

    @property
    def pictures(self) -> Path:
        return self.folder / "pictures"

    def spell(self, path: Path) -> str:
        """The path as Windows programs know it."""
        inside = path.is_relative_to(self.drive)
        return str(
            PureWindowsPath("C:/", path.relative_to(self.drive)) if inside else "Z:" / PureWindowsPath(path)
        )

    def variables(self, **more: str) -> dict[str, str]:
        """The host's Python and Qt settings stay behind."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "QT_", "WINE"))}
        return inherited | {
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": str(self.drive.parent),
            "WINEDEBUG": "-all",
            # No offers to install Mono or Gecko, no debugger, and no entries in the host's menus.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe,winemenubuilder.exe=;ucrtbase,mscms=n,b",
            **more,
        }

    def start(
        self, *command: str | Path, cwd: Path | None = None, **variables: str
    ) -> subprocess.Popen[bytes]:
        """Under Wine, Python starts only with pipes for streams."""
        pipe = subprocess.PIPE
        return subprocess.Popen(
            ["wine", *command],
            cwd=cwd or self.drive,
            env=self.variables(**variables),
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.STDOUT,
        )

    def run(self, *command: str | Path, cwd: Path | None = None) -> tuple[int, str]:
        """The exit status and the output."""
        with self.start(*command, cwd=cwd) as process:
            try:
                output, _ = process.communicate(timeout=PATIENCE_SECONDS)
            except subprocess.TimeoutExpired:
                self.stop()
                raise
        return process.returncode, output.decode(errors="replace")

    def launch(self, *command: str | Path) -> None:
        """As the desktop does: without streams, and without waiting."""
        nothing = subprocess.DEVNULL
        starting = [
            "wine",
            "start",
            *(self.spell(each) if isinstance(each, Path) else each for each in command),
        ]
        subprocess.run(
            starting,
            cwd=self.drive,
            env=self.variables(),
            stdin=nothing,
            stdout=nothing,
            stderr=nothing,
            check=True,
        )

    def must(self, *command: str | Path, cwd: Path | None = None) -> str:
        status, output = self.run(*command, cwd=cwd)
        if status:
            sys.exit(f"{' '.join(map(str, command))} ended with {status}:\n{output}")
        return output

    def call_python(self, *arguments: str, **variables: str) -> int:
        """In the copy of the checkout, with its output shown as it comes."""
        self.copy_checkout()
        libraries = self.spell(self.python.parent / "Library" / "bin")
        variables |= {"WINEPATH": libraries, "PYTHONUNBUFFERED": "1"}
        with self.start(self.python, *arguments, cwd=self.checkout, **variables) as process:
            assert process.stdin and process.stdout
            process.stdin.close()
            while piece := os.read(process.stdout.fileno(), 4096):
                sys.stdout.buffer.write(piece)
                sys.stdout.flush()
        return process.returncode

    def boot(self) -> None:
        """Wine's services start here, since they would keep the pipes of the first program open."""
        self.stop()
        self.drive.parent.mkdir(parents=True, exist_ok=True)
        for command in (["wineserver", "--persistent"], ["wine", "wineboot"]):
            nothing = subprocess.DEVNULL
            subprocess.run(
                command, env=self.variables(), stdin=nothing, stdout=nothing, stderr=nothing, check=True
            )

    def stop(self) -> None:
        """Ends every program of this Windows, and of no other."""
        for option in ("--kill", "--wait"):
            subprocess.call(["wineserver", option], env=self.variables(), stderr=subprocess.DEVNULL)

    def set_up(self) -> None:
        pins = "\n".join(windows_pins([RUN_PINS, TEST_PINS, BUILD_PINS]))
        record = self.folder / "installed.txt"
        if record.exists() and record.read_text("utf-8") == pins:
            return
        if not shutil.which("micromamba"):
            sys.exit("Install micromamba, which fetches Python for Windows from conda-forge.")
        self.must("winecfg", "-v", "win10")
        self.stop()
        self._install_python(pins.splitlines())
        self._complete_the_system()
        self.boot()
        record.write_text(pins, "utf-8")

    def copy_checkout(self) -> None:
        """Files that have not changed are left alone, so their compiled kernels stay valid."""
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        listed = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
        names = {name for name in listed if (ROOT / name).is_file()}
        record = self.folder / "copied.txt"
        for name in set(record.read_text("utf-8").splitlines() if record.exists() else ()) - names:
            (self.checkout / name).unlink(missing_ok=True)
        for name in names:
            copy = self.checkout / name
            if not (copy.exists() and filecmp.cmp(ROOT / name, copy, shallow=False)):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(ROOT / name, copy)
        record.write_text("\n".join(names), "utf-8")

    def _install_python(self, pins: Sequence[str]) -> None:
        home = self.python.parent
        shutil.rmtree(home, ignore_errors=True)
        channel = ("--override-channels", "--channel=conda-forge", "--platform=win-64")
        subprocess.run(
            ["micromamba", "create", "-qy", f"--prefix={home}", *channel, f"python={PYTHON}"], check=True
        )
        # These get Linux's layout, and Wine would take "lib" for "Lib".
        for stray in ("bin", "lib"):
            shutil.rmtree(home / stray, ignore_errors=True)
        # The build's notices follow these records to each library's licence.
        for record in home.glob("conda-meta/*.json"):
            package = json.loads(record.read_text("utf-8"))
            package["extracted_package_dir"] = self.spell(Path(package["extracted_package_dir"]))
            record.write_text(json.dumps(package), "utf-8")
        target = (
            "--platform=win_amd64",
            f"--python-version={PYTHON}",
            f"--target={home / 'Lib/site-packages'}",
        )
        options = (
            "--quiet",
            "--disable-pip-version-check",
            "--no-deps",
            "--no-compile",
            "--only-binary=:all:",
        )
        subprocess.run([sys.executable, "-m", "pip", "install", *options, *target, *pins], check=True)

    def _complete_the_system(self) -> None:
        """What Windows 10 has and Wine 8 lacks goes where Windows has it, and so into no build."""
        system, home = self.drive / "windows" / "system32", self.python.parent
        # NumPy needs more of the C library than Wine's own has.
        (system / "ucrtbase.dll").unlink(missing_ok=True)
        (home / "ucrtbase.dll").rename(system / "ucrtbase.dll")
        for forwarder in home.rglob("api-ms-win-*.dll"):
            forwarder.unlink()
        for copy in home.rglob("ucrtbase.dll"):
            copy.unlink()
        _link_library(system / "bcryptprimitives.dll", ["ProcessPrng = advapi32.SystemFunction036"])
        for library, user in _ABSENT.items():
            names = _imports(home / "Lib" / "site-packages" / "PySide6" / user, library)
            _link_library(system / library, [f"{name} = nothing" for name in names])


def windows_pins(files: Sequence[Path]) -> Iterator[str]:
    """pip would judge the markers by the machine that it runs on."""
    lines = (line for file in files for line in file.read_text("utf-8").splitlines())
    for pin in map(Requirement, sorted({line for line in lines if line and not line.startswith("#")})):
        if pin.name not in _CHECKERS and (pin.marker is None or pin.marker.evaluate(_TARGET)):
            yield f"{pin.name}{pin.specifier}"


def _imports(program: Path, library: str) -> list[str]:
    headers = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", program], text=True)
    table = headers.partition(f"DLL Name: {library}")[2].partition("\n\n")[0]
    return re.findall(r"^\s+[0-9a-f]+\s.*?\b([A-Za-z]\w+)\s*$", table, re.MULTILINE)


def _link_library(path: Path, exports: Sequence[str]) -> None:
    path.unlink(missing_ok=True)
    with TemporaryDirectory() as scratch:
        code, definition = Path(scratch, "code.o"), Path(scratch, "exports.def")
        definition.write_text("\n".join(["EXPORTS", *exports, ""]), "ascii")
        subprocess.run(["x86_64-w64-mingw32-as", "-o", code], input=_DOING_NOTHING, text=True, check=True)
        linking = ["x86_64-w64-mingw32-ld", "--shared", "--entry=loaded", "-o", str(path)]
        subprocess.run([*linking, code, definition], check=True)
