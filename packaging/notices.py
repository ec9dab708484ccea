"""Gathers the licences of everything that the executable carries into one file."""

import json
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from importlib.metadata import Distribution, distribution
from pathlib import Path

_HERE = Path(__file__).parent
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_NOT_PLAIN_TEXT = {".docx", ".pdf", ".rtf"}
_WITHIN_PYTHON = "Third-party code within Python: https://docs.python.org/3/license.html"
_QT = """Qt and Qt for Python (PySide6, Shiboken6) are copyright The Qt Company Ltd. and other contributors,
and are used unmodified under the GNU Lesser General Public License, version 3, which follows.
They are separate shared libraries, which you may replace with your own build.
Source code: https://download.qt.io/official_releases/
Third-party code within Qt, such as ICU: https://doc.qt.io/qt-6/licenses-used-in-qt.html
"""


def write_notices(path: Path, binaries: Sequence[str]) -> None:
    sections = [*_python(), *conda_notices(Path(sys.base_prefix), binaries), *_packages()]
    sections += _system_libraries(binaries)
    parts = [f"{'=' * 79}\n{title}\n{'=' * 79}\n\n{text.strip()}\n" for title, text in sections]
    path.write_text("\n".join(["LION Workbench includes the software below.\n", *parts]), "utf-8")


def package_notice(package: Distribution) -> str:
    files = [file for file in package.files or () if file.parts[0].endswith(".dist-info")]
    texts = [_read(Path(str(file.locate()))) for file in files if _LICENCE_FILE.search(str(file))]
    declared = package.metadata.get_all("License-Expression") or package.metadata.get_all("License") or []
    if not (texts or declared):
        raise LookupError(f"{package.name} states no licence.")
    return "\n\n".join(texts or declared)


def conda_notices(prefix: Path, binaries: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Conda's Python has OpenSSL, zlib and the like as packages, which its own licence does not cover."""
    shipped = set(map(Path, binaries))
    for record in sorted(prefix.glob("conda-meta/*.json")):
        package = json.loads(_read(record))
        if package["name"] == "python" or shipped.isdisjoint(prefix / file for file in package["files"]):
            continue
        # The texts stay in conda's cache.
        if not (facts := Path(package["extracted_package_dir"], "info")).is_dir():
            raise LookupError(f"The licence of {package['name']} is not in {facts}. Install it again.")
        files = [file for file in sorted(facts.glob("licenses/**/*")) if file.is_file()]
        texts = [_read(file) for file in files if file.suffix.lower() not in _NOT_PLAIN_TEXT]
        title = f"{package['name']} {package['version']}"
        yield title, "\n\n".join([f"Licence: {package['license']}", *texts])


def _python() -> Iterator[tuple[str, str]]:
    folder = Path(sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib"))
    # The first is its name in conda's Python for Windows.
    licence = renamed if (renamed := folder / "LICENSE_PYTHON.txt").exists() else folder / "LICENSE.txt"
    yield f"Python {platform.python_version()}", f"{_read(licence)}\n{_WITHIN_PYTHON}"


def _packages() -> Iterator[tuple[str, str]]:
    pinned = re.findall(r"^([\w.-]+)==", _read(_HERE / "requirements.txt"), re.MULTILINE)
    for package in map(distribution, [*dict.fromkeys(pinned), "packaging", "pyinstaller"]):
        yield f"{package.name} {package.version}", package_notice(package)
    # Qt's wheels name their licence without including it.
    texts = [_read(_HERE / "licences" / name) for name in ("LGPL-3.0.txt", "GPL-3.0.txt")]
    yield "Qt", "\n".join([_QT, *texts])


def _system_libraries(binaries: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Those copied from the machine that builds. Debian and its relatives know the licence of each."""
    ours = (sys.prefix, sys.base_prefix) if sys.base_prefix != "/usr" else (sys.prefix,)
    names = sorted({Path(source).name for source in binaries if not source.startswith(ours)})
    if not names:
        return
    yield "Libraries from the system that made this build", "\n".join(names)
    if shutil.which("dpkg-query"):
        query = ["dpkg-query", "--search", *(f"*/{name}" for name in names)]
        owners = subprocess.run(query, capture_output=True, text=True).stdout
        cited = set()
        for package in sorted(set(re.findall(r"^([\w.+-]+):", owners, re.MULTILINE))):
            if (notice := Path("/usr/share/doc", package, "copyright")).is_file():
                yield package, (text := _read(notice))
                cited.update(re.findall(r"/usr/share/common-licenses/[\w.-]*\w", text))
        yield from ((name, _read(Path(name))) for name in sorted(cited) if Path(name).is_file())


def _read(path: Path) -> str:
    return path.read_text("utf-8", errors="replace")
