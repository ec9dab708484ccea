import pytest

import lionworkbench as lw
from lionworkbench.io.options import ReadOptions
from lionworkbench.io.reading import load


@pytest.fixture
def table():
    """Reads text as if it were a file."""
    return lambda text, *arguments, **options: lw.read(lw.Source.from_text(text), *arguments, **options)


@pytest.fixture
def loaded():
    return lambda text, **options: load(lw.Source.from_text(text), ReadOptions(**options))
