import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from lionworkbench.core.resources import resource_path

PAGE = Path(__file__).parents[2] / "docs" / "command-line.md"


def example(language, page=PAGE):
    (block,) = re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    return block


@pytest.fixture(autouse=True)
def beside_the_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(resource_path("samples"), tmp_path / "samples"))


def test_the_commands_run(cli):
    for line in example("sh").splitlines():
        assert cli.run(*shlex.split(line)[1:]).out
    assert Path("predictions.csv").exists()


def test_the_python_example_gives_the_commands_numbers(cli, capsys):
    Path("example.py").write_text(example("python"), encoding="utf-8")
    result = runpy.run_path("example.py")["result"]
    capsys.readouterr()
    command = next(line for line in example("sh").splitlines() if " evaluate " in line)
    assert cli.json(*shlex.split(command)[1:])["results"][1]["metrics"] == result.metrics


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("reading.md", "Ignored 'customer_id'"),
        ("evaluation.md", "tuned tree"),
        ("optimize.md", "'kind': 'b'"),
    ],
)
def test_the_python_examples_of_other_pages_run(page, printed, capsys):
    Path("example.py").write_text(example("python", PAGE.with_name(page)), encoding="utf-8")
    runpy.run_path("example.py")
    assert printed in capsys.readouterr().out
