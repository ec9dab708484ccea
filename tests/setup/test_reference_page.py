import runpy
import sys
from pathlib import Path

import lionworkbench as lw
from lionworkbench.core.spec import Spec, catalog


def test_the_reference_page_is_current(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    script = runpy.run_path(str(Path(__file__).parents[2] / "packaging" / "write_reference.py"))
    is_current = script["PAGE"].read_text("utf-8") == script["reference"]()
    assert is_current, "Run: python packaging/write_reference.py"


def test_every_method_in_the_reference_is_exported_under_its_class_name():
    ours = [spec for spec in catalog(Spec) if spec.__module__.startswith("lionworkbench.")]
    # The Lab's generators and panels are parts of lesson files, and not in the reference.
    specs = [spec for spec in ours if not spec.__module__.startswith("lionworkbench.lab.")]
    assert [spec.__name__ for spec in specs if getattr(lw, spec.__name__, None) is not spec] == []
