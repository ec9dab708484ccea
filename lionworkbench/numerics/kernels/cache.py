"""Numba's cache of compiled kernels, made to notice a change in any source that a kernel is built from."""

import hashlib
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import (
    CompileResultCacheImpl,
    FunctionCache,
    IndexDataCacheFile,
    UserWideCacheLocator,
)
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

_IMPORT = re.compile(rb"^from lionworkbench\.numerics\.([\w.]+) import", re.MULTILINE)


def source_stamp(source: Path, numerics: Path) -> str:
    """A hash of a file and of all that it imports from `numerics`, directly or not."""
    found, digest = [source], hashlib.sha256()
    for path in found:
        # A frozen program has no sources. There, the stamp of the build tells.
        text = path.read_bytes() if path.is_file() else b""
        digest.update(text)
        imported = (numerics / f"{name.decode().replace('.', '/')}.py" for name in _IMPORT.findall(text))
        found.extend(each for each in dict.fromkeys(imported) if each not in found)
    return digest.hexdigest()


@cache
def _stamp_of(file_name: str) -> str:
    return source_stamp(Path(file_name), Path(__file__).parents[1])


class _BuildLocator(UserWideCacheLocator):
    """Numba's own depends on the working directory, and on which of a build's two programs runs."""

    def get_cache_path(self) -> str:
        folder = user_cache_path("lionworkbench", appauthor=False)
        return str(folder / "kernels" / self.get_source_stamp()[:16])

    def get_source_stamp(self) -> str:
        return (Path(__file__).parents[2] / "resources" / "build-stamp").read_text("ascii")


class _BuildCache(CompileResultCacheImpl):
    _locator_classes = (_BuildLocator,)


class KernelCache(FunctionCache):
    """Raises RuntimeError if there is no folder that it can write to."""

    _impl_class = _BuildCache if getattr(sys, "frozen", False) else CompileResultCacheImpl

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp(), _stamp_of(function.__code__.co_filename)
        self._cache_file = IndexDataCacheFile(self.cache_path, self._impl.filename_base, stamp)

    def holds(self, signature: Any, context: Any) -> bool:
        with suppress(OSError):
            return self._index_key(signature, context.codegen()) in self._cache_file._load_index()
        return False

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first load its whole compiler, though cached code needs only the runtime.
        rtsys.initialize(context)
        with suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)
