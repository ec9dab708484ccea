"""Says in a sentence why no window can open. Qt itself would abort the process."""

import builtins
import ctypes
import importlib
import os
import sys

from lionworkbench.core.errors import WorkbenchError

_HOW_TO_INSTALL = (
    "Install the system's package that has it. In the source folder, "
    "`python3 packaging/bootstrap.py run` does that, or prints the command."
)


def check_display() -> None:
    """Call it before importing the window."""
    on_linux = sys.platform not in ("win32", "darwin")
    chosen = os.environ.get("QT_QPA_PLATFORM", "")
    wayland, x11 = os.environ.get("WAYLAND_DISPLAY"), os.environ.get("DISPLAY")
    if on_linux and chosen in ("", "xcb", "wayland") and not (wayland or x11):
        raise WorkbenchError(
            "There is no display to open the window on; `lionworkbench --help` lists what works without one."
        )
    try:
        importlib.import_module("PySide6.QtWidgets")
    except ImportError as error:
        raise WorkbenchError(f"Qt lacks a system library ({error}). {_HOW_TO_INSTALL}") from error
    # PySide would read the source of every module that is imported, to look for options that we do not use.
    builtins.__import__ = vars(builtins).get("__orig_import__", builtins.__import__)
    if on_linux and chosen in ("", "xcb") and not wayland:
        _check_x11(x11 or "")


def _check_x11(display: str) -> None:
    try:
        ctypes.CDLL("libxcb-cursor.so.0")
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError as error:
        raise WorkbenchError(f"Qt lacks a system library ({error}). {_HOW_TO_INSTALL}") from error
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    # The connection stays open, because an X server resets when its last client leaves.
    if xcb.xcb_connection_has_error(connection):
        raise WorkbenchError(f"The display {display} does not answer, so the window cannot open.")
