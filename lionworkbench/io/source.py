"""Where a table comes from."""

import gzip
import io
import os
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Self

from lionworkbench.core.context import Context
from lionworkbench.core.errors import DataError
from lionworkbench.core.wording import quoted

MOST_BYTES = 2 * 1024**3
MOST_COLUMNS = 50_000
_GZIP = b"\x1f\x8b"
_PIECE = 4 * 1024**2


@dataclass(frozen=True)
class Source:
    """A file, or bytes held in memory, under the name that messages use."""

    name: str
    path: Path | None = None
    raw: bytes | None = field(default=None, repr=False)

    @classmethod
    def from_path(cls, path: str | os.PathLike[str]) -> Self:
        return cls(Path(path).name or str(path), Path(os.path.expanduser(path)))  # noqa: PTH111

    @classmethod
    def from_text(cls, text: str, name: str = "Pasted table") -> Self:
        # The byte order mark leaves no doubt about the encoding.
        return cls(name, raw=text.removeprefix("\ufeff").encode("utf-8-sig", "replace"))

    def content(self, ctx: Context) -> bytes:
        """The bytes, decompressed if they are gzip."""
        try:
            if self.path is None:
                content = self.raw or b""
                self._check_size(len(content))
            else:
                with self.path.open("rb") as file:
                    self._check_size(size := self.path.stat().st_size)
                    content = self._drain(file, size, ctx)
            if not content.startswith(_GZIP):
                return content
            # The trailer gives the size modulo 4 GB, and a file that was cut short has none.
            stated = int.from_bytes(content[-4:], "little")
            if stated <= 1100 * len(content) and len(content) < stated / 100:
                self._check_size(stated)
            return self._drain(gzip.GzipFile(fileobj=io.BytesIO(content)), stated, ctx)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise DataError(f"{quoted(self.name)} is a damaged or incomplete gzip file: {error}.") from error
        except FileNotFoundError as error:
            raise DataError(f"The file {quoted(str(self.path), 200)} does not exist.") from error
        except OSError as error:
            raise DataError(f"Cannot open {quoted(str(self.path), 200)}: {error.strerror}.") from error

    def stream(self, content: bytes) -> BinaryIO:
        """The `content` again. A large file gives it from the disk, so that it need not stay in memory."""
        with suppress(OSError):
            if self.path and len(content) > _PIECE and self.path.stat().st_size == len(content):
                return self.path.open("rb")
        return io.BytesIO(content)

    def _drain(self, file: io.BufferedIOBase, expected: int, ctx: Context) -> bytes:
        gathered = io.BytesIO()
        while piece := file.read(_PIECE):
            gathered.write(piece)
            self._check_size(gathered.tell())
            ctx.progress(gathered.tell() / max(expected, 1))
        return gathered.getvalue()

    def _check_size(self, size: int) -> None:
        if size > MOST_BYTES:
            raise DataError(f"{quoted(self.name)} holds more than the limit of 2 GB. Open a part of it.")


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise DataError(f"The table has {columns:,} columns, and the limit is {MOST_COLUMNS:,}.")
