"""What PyInstaller puts in the executable. Run it through `python3 packaging/bootstrap.py build`."""

import re
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, SPECPATH)
import contents
from file_types import BUNDLE_ID, bundle_keys
from notices import write_notices

work = Path(workpath)
icon = str(contents.draw_icon(work / "icon.png"))
precompiled = work / "precompiled"
subprocess.run([sys.executable, Path(SPECPATH) / "precompile.py", precompiled], check=True)
analysis = Analysis(
    [str(contents.ROOT / "main.py")],
    pathex=[str(contents.ROOT)],
    hiddenimports=contents.lazy_imports(),
    excludes=contents.unused_modules(),
    runtime_hooks=[str(Path(SPECPATH) / "precompiled_hook.py")],
    datas=[
        (str(precompiled), "."),
        (str(contents.ROOT / "resources"), "lionworkbench/resources"),
        (str(contents.ROOT / "docs"), "lionworkbench/resources/docs"),
        *((str(path), str(path.parent.relative_to(contents.ROOT))) for path in contents.KERNELS.glob("*")),
    ],
    # A compiled kernel is found by a hash of its sources.
    module_collection_mode={"lionworkbench.numerics": "pyz+py"},
)
binaries, datas = contents.trim(analysis.binaries, analysis.datas)
write_notices(contents.NOTICES, [source for _, source, kind in binaries if kind != "SYMLINK"])

release = re.match(r"\d+\.\d+\.\d+", contents.VERSION)[0]
version = None
if sys.platform == "win32":
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, release.split(".")), 0)
    texts = {
        "ProductName": contents.NAME,
        "FileDescription": contents.NAME,
        "ProductVersion": contents.VERSION,
        "FileVersion": contents.VERSION,
    }
    # US English, in Unicode.
    table = info.StringTable("040904B0", [info.StringStruct(*pair) for pair in texts.items()])
    version = info.VSVersionInfo(
        ffi=info.FixedFileInfo(filevers=numbers, prodvers=numbers),
        kids=[info.StringFileInfo([table]), info.VarFileInfo([info.VarStruct("Translation", [0x409, 1200])])],
    )

entries = {"lionworkbench": True, "lionworkbench-gui": False}
if sys.platform == "linux":
    # A console makes no difference there, so the windowed entry is a link.
    del entries["lionworkbench-gui"]
modules = PYZ(analysis.pure)
programs = [
    EXE(
        modules,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else icon,
        version=version,
        upx=False,
    )
    for name, console in entries.items()
]
folder = COLLECT(*programs, binaries, datas, name="lionworkbench", upx=False)
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name=f"{contents.NAME}.app",
        icon=icon,
        version=release,
        bundle_identifier=BUNDLE_ID,
        info_plist=bundle_keys(release),
    )
