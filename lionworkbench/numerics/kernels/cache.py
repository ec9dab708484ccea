"""Numba's cache of compiled kernels, made to notice a change in any source that a kernel is built from."""

import hashlib
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

_IMPORT = re.compile(rb"^from lionworkbench\.numerics\.([\w.]+) import", re.MULTILINE)


def source_stamp(source: Path, numerics: Path) -> str:
    """A hash of a file and of all that it imports from `numerics`, directly or not."""
    found, digest = [source], hashlib.sha256()
    for path in found:
        # A frozen program has no sources. There, Numba's own stamp is that of the executable.
        text = path.read_bytes() if path.is_file() else b""
        digest.update(text)
        imported = (numerics / f"{name.decode().replace('.', '/')}.py" for name in _IMPORT.findall(text))
        found.extend(each for each in dict.fromkeys(imported) if each not in found)
    return digest.hexdigest()


@cache
def _stamp_of(file_name: str) -> str:
    return source_stamp(Path(file_name), Path(__file__).parents[1])


class KernelCache(FunctionCache):
    """Raises RuntimeError if there is no folder that it can write to."""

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
