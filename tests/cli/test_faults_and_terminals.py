import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from lionworkbench.cli import program
from lionworkbench.cli.text import page
from lionworkbench.core.description import Table
from lionworkbench.core.resources import resource_path

CHURN = resource_path("samples", "churn.csv")
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, pipes and terminals")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["evalute", CHURN], "Did you mean 'evaluate'"),
        (["absent.csv"], "no file or command called 'absent.csv'"),
        (["inspect", "absent.csv"], "absent.csv"),
        (["inspect", CHURN, "--head", "-1"], "at least 0"),
        (["inspect", CHURN, "--target", "chrun"], "Did you mean 'churn'"),
        (["inspect", CHURN, "--positive", "maybe"], "'maybe' is not a class"),
        (["rank", CHURN, "--by", "knn"], "a ranker is needed"),
        (["evaluate", CHURN, "--model", "knn(k=0)"], "at least 1"),
        (["evaluate", CHURN, "--model", "knn", "--no-auto"], "Add one_hot"),
        (["evaluate", CHURN, "--plan", "holdout", "--test", CHURN], "not allowed with"),
        (["train", CHURN], "--model"),
        (["train", CHURN, "--model", "knn", "--model", "tree"], "give --model once"),
        (["train", CHURN, "--model", "knn", "--out", "absent/m.lion"], "folder does not exist"),
        (["train", CHURN, "--model", "knn", "--out", "."], "it is a folder"),
        (["predict", CHURN, CHURN], "not a LION Workbench model file"),
    ],
)
def test_a_fault_exits_with_2_and_names_its_cause(cli, arguments, cause):
    assert cause in cli.refusal(*arguments)


def test_no_input_is_overwritten(cli, tmp_path):
    table, model = Path(shutil.copy(CHURN, tmp_path)), tmp_path / "m.lion"
    cli.run("train", table, "--model", "baseline", "--out", model)
    before = table.read_bytes(), model.read_bytes()
    os.link(table, alias := tmp_path / "alias.csv")
    assert "would overwrite" in cli.refusal("train", table, "--model", "baseline", "--out", alias)
    for out in (table, model):
        assert "would overwrite" in cli.refusal("predict", model, table, "--out", out)
    assert (table.read_bytes(), model.read_bytes()) == before


@pytest.mark.parametrize(("arguments", "opened"), [((), None), ((CHURN,), CHURN)])
def test_no_command_or_only_a_file_opens_the_window(cli, monkeypatch, arguments, opened):
    calls = []
    monkeypatch.setattr(program, "open_window", lambda path: calls.append(path) or 0)
    cli.run(*arguments)
    assert calls == [opened]


def test_a_command_that_draws_nothing_loads_no_qt(cli):
    process = cli.start("evaluate", CHURN, "--model", "ridge", python=("-X", "importtime"), text=True)
    out, imports = process.communicate()
    assert "ridge" in out and "lionworkbench.cli" in imports
    assert "PySide6" not in imports and "pyqtgraph" not in imports


def test_a_terminal_without_unicode_gets_ascii(cli, write):
    path = write("a.csv", "größe,答え", "1,a", ",b", "3,a")
    process = cli.start(
        "inspect", path, "--encoding", "utf-8", env={**os.environ, "PYTHONIOENCODING": "ascii"}
    )
    out, _ = process.communicate()
    assert process.returncode == 0 and rb"gr\xf6\xdfe" in out and rb"\u2013" not in out


def test_tables_line_up_and_hold_no_control_characters():
    lines = page(Table("", ("name", "n"), (("答え", 1200), ("\x1b[2J\n", None)))).splitlines()
    assert lines == ["name           n", "---------  -----", "答え       1,200", r"\x1b[2J\n      –"]


@posix
def test_a_closed_pipe_ends_quietly(cli):
    process = cli.start("methods")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 2)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_under_the_output_is_named(cli):
    with Path("/dev/full").open("w") as full:
        process = cli.start("methods", stdout=full)
    assert process.communicate()[1] == b"lionworkbench: Cannot write the output: No space left on device.\n"
    assert process.returncode == 2


@posix
def test_a_terminal_shows_progress_and_ctrl_c_stops_the_work(cli, tmp_path):
    ours, theirs = os.openpty()
    endless = ("--model", "mlp(epochs=100000, validation=0, hidden=[200, 200])", "--out", tmp_path / "m.lion")
    # A test run in the background would otherwise pass on its deafness to Ctrl-C.
    process = cli.start(
        "train",
        CHURN,
        *endless,
        stderr=theirs,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(theirs)
    try:
        shown = b""
        while b"% Training mlp" not in shown:
            shown += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 2
        while b"Stopped." not in shown:
            shown += os.read(ours, 4096)
    finally:
        process.kill()
        os.close(ours)
    assert b"Traceback" not in shown and not list(tmp_path.iterdir())
