import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Qt's print dialog would ask the machine's print server for its printers. This socket cannot exist.
os.environ["CUPS_SERVER"] = "/dev/null/cups.sock"
# Idle threads of BLAS and OpenMP would spin on the core that the other worker needs.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "10")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported and collected lives to the end, so the garbage collector need never look at it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which is not part of the project."""
    folder = os.environ.get("LIONWORKBENCH_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("LIONWORKBENCH_TEST_DATA does not name the folder of public data sets")
    return Path(folder)


@pytest.fixture(autouse=True)
def own_code_page(monkeypatch, tmp_path_factory, request):
    """No test reads or changes the user's preference."""
    path = tmp_path_factory.getbasetemp() / "code-pages" / str(hash(request.node.nodeid))
    monkeypatch.setattr("lionworkbench.io.formats.encodings.preference_file", lambda: path)


@pytest.fixture
def postgres(monkeypatch):
    """A fresh database on the tests' own server, with none of the user's settings for other servers."""
    from tests.databases import own_database

    for name in ("PGHOST", "PGPORT", "PGDATABASE", "PGUSER", "PGPASSWORD"):
        monkeypatch.delenv(name, raising=False)
    with own_database() as database:
        yield database
