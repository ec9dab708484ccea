"""Writes the file that `precompiled_hook.py` reads. usage: precompile.py FILE"""

import dataclasses
import importlib
import marshal
import re
import sys
from pathlib import Path
from typing import Any

from contents import ROOT, lazy_imports

_LATER_LIBRARIES = ("chardet", "jinja2", "scipy.linalg", "scipy.special")


def main(path: Path) -> None:
    methods, patterns = _note_methods(), _note_patterns()
    sys.path.insert(0, str(ROOT))
    for module in (*(name for name in lazy_imports() if name.startswith("lionworkbench")), *_LATER_LIBRARIES):
        importlib.import_module(module)
    path.write_bytes(marshal.dumps((methods, patterns)))


def _note_methods() -> dict[str, bytes]:
    compiled = {}

    def run(text: str, *namespaces: dict[str, object]) -> None:
        code = compile(text, "<string>", "exec")
        compiled[text] = marshal.dumps(code)
        exec(code, *namespaces)

    vars(dataclasses)["exec"] = run
    return compiled


def _note_patterns() -> dict[tuple[Any, int], bytes]:
    """For each pattern and its flags, what `re` hands to its engine."""
    compiler, compiled = vars(re)["_compiler"], {}
    translate, engine = compiler.compile, compiler._sre.compile
    latest: list[Any] = []

    def assemble(pattern: Any, flags: int, code: list[int], *groups: Any) -> Any:
        latest[:] = int(flags), list(map(int, code)), *groups
        return engine(pattern, flags, code, *groups)

    def note(pattern: Any, flags: int = 0) -> Any:
        made = translate(pattern, flags)
        if type(pattern) in (str, bytes):
            compiled[pattern, int(flags)] = marshal.dumps(latest)
        return made

    compiler._sre.compile, compiler.compile = assemble, note
    return compiled


if __name__ == "__main__":
    main(Path(sys.argv[1]))
