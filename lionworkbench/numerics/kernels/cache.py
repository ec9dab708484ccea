"""Numba's cache of compiled kernels, made to notice a change in any source that a kernel is built from."""

import hashlib
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import (
    CompileResultCacheImpl,
    FunctionCache,
    IndexDataCacheFile,
    UserWideCacheLocator,
)
from numba.core.runtime import rtsys
from numba.core.serialize import dumps, loads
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


class _SealedFiles(IndexDataCacheFile):
    """Takes a damaged file for an absent one, which the next compilation then replaces.

    A crash can cut a file short, or leave an index that points at an earlier kernel's machine code.
    """

    def save(self, key: Any, data: Any) -> None:
        content = dumps(data)
        super().save(key, (self._seal(key, content), content))

    def load(self, key: Any) -> Any:
        content = self.content(key)
        return None if content is None else loads(content)

    def content(self, key: Any) -> bytes | None:
        # Reading damaged data can raise nearly anything.
        with suppress(Exception):
            seal, content = super().load(key)
            if seal == self._seal(key, content):
                return bytes(content)
        return None

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}

    def _seal(self, key: Any, content: bytes) -> str:
        return hashlib.sha256(
            repr((numba.__version__, self._source_stamp, key)).encode() + content
        ).hexdigest()


class KernelCache(FunctionCache):
    """Raises RuntimeError if there is no folder that it can write to."""

    _impl_class = _BuildCache if getattr(sys, "frozen", False) else CompileResultCacheImpl

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp(), _stamp_of(function.__code__.co_filename)
        self._cache_file = _SealedFiles(self.cache_path, self._impl.filename_base, stamp)

    def holds(self, signature: Any, context: Any) -> bool:
        return self._cache_file.content(self._index_key(signature, context.codegen())) is not None

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first load its whole compiler, though cached code needs only the runtime.
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)
