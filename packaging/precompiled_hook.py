"""Runs first in the executable, and gives `dataclasses` and `re` what the build compiled for them.

Python compiles each method of a dataclass and each regular expression whenever its module is imported, which
took a third of the time to the first window. Text that the build did not see is compiled as usual.
"""


def _use_precompiled() -> None:
    import marshal
    import re
    import sys
    from pathlib import Path

    methods, patterns = marshal.loads((Path(vars(sys)["_MEIPASS"]) / "precompiled").read_bytes())
    compiler = vars(re)["_compiler"]
    translate = compiler.compile

    def run(text: str, *namespaces: dict[str, object]) -> None:
        exec(marshal.loads(methods[text]) if text in methods else text, *namespaces)

    def recall(pattern: object, flags: int = 0) -> object:
        if type(pattern) in (str, bytes) and (known := patterns.get((pattern, flags))):
            return compiler._sre.compile(pattern, *marshal.loads(known))
        return translate(pattern, flags)

    compiler.compile = recall
    import dataclasses

    vars(dataclasses)["exec"] = run


# PyInstaller runs this in the namespace of the main program.
_use_precompiled()
