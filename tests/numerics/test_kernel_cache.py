"""Kernels compile once, into a cache that follows their sources, and still work without one."""

import os
import subprocess
import sys

from lionworkbench.numerics.kernels.cache import source_stamp

PREPARE = """
from lionworkbench import Context
from lionworkbench.numerics.kernels.warming import prepare
ctx = Context()
prepare(["lionworkbench.numerics.kernels.tree_binning"], ctx)
from lionworkbench.numerics.kernels.tree_binning import bin_numbers
print(ctx.status.startswith("Compiling"), bool(bin_numbers.stats.cache_hits), len(bin_numbers.signatures))
"""


def prepare(folder):
    """Whether it spoke of compiling, whether the kernel came from the cache, and its signatures."""
    only_there = {"NUMBA_CACHE_DIR": str(folder), "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    return subprocess.check_output(
        [sys.executable, "-c", PREPARE], env=os.environ | only_there, text=True
    ).split()


def test_another_process_compiles_and_only_the_first_launch_says_so(tmp_path):
    assert prepare(tmp_path) == ["True", "True", "1"]
    assert prepare(tmp_path) == ["False", "True", "1"]


def test_a_kernel_works_with_no_folder_to_cache_it_in(tmp_path):
    (tmp_path / "file").touch()
    assert prepare(tmp_path / "file" / "cache") == ["True", "False", "1"]


def test_the_stamp_follows_indirect_imports_and_nothing_else(tmp_path):
    (tmp_path / "kernels").mkdir()
    source = tmp_path / "kernels" / "growth.py"
    source.write_text("from lionworkbench.numerics.kernels.splits import scan\n")
    (tmp_path / "kernels" / "splits.py").write_text("from lionworkbench.numerics.layout import BINS\n")
    (tmp_path / "layout.py").write_text("BINS = 256\n")
    before = source_stamp(source, tmp_path)
    (tmp_path / "other.py").write_text("BINS = 2\n")
    assert source_stamp(source, tmp_path) == before
    (tmp_path / "layout.py").write_text("BINS = 128\n")
    assert source_stamp(source, tmp_path) != before
