"""Writes a file so that a failure or a crash leaves the earlier one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lionworkbench.core.errors import DataError
from lionworkbench.core.wording import quoted


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Gives a temporary path to write to, which takes the place of `path` if the block ends well."""
    target = Path(os.path.realpath(path))
    # The suffix stays, because some writers choose their format by it.
    temporary = target.parent / f".{target.stem[:40]}-{secrets.token_hex(4)}{target.suffix}"
    try:
        if target.is_dir():
            raise DataError(f"Cannot write {quoted(str(path), 200)}: it is a folder.")
        if target.exists() and not target.is_file():
            yield Path(path)  # A pipe or a device is written to, never replaced.
            return
        temporary.touch(exist_ok=False)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        absent = isinstance(error, FileNotFoundError | NotADirectoryError)
        cause = "its folder does not exist" if absent else error.strerror or str(error)
        raise DataError(f"Cannot write {quoted(str(path), 200)}: {cause}.") from error
    finally:
        with suppress(OSError):
            temporary.unlink(missing_ok=True)
