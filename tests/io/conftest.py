import pytest

import lionworkbench as lw


@pytest.fixture
def table():
    """Reads text as if it were a file."""
    return lambda text, *arguments, **options: lw.read(lw.Source.from_text(text), *arguments, **options)


@pytest.fixture
def loaded():
    return lambda text, **options: lw.load(lw.Source.from_text(text), lw.ReadOptions(**options))
