import json
import subprocess
import sys
from pathlib import Path

import pytest

from lionworkbench.cli import main


def refuse_constant(name):
    raise AssertionError(f"{name} is not JSON")


class CommandLine:
    def __init__(self, capsys):
        self._capsys = capsys

    def run(self, *arguments, status=0):
        found = main([str(argument) for argument in arguments])
        captured = self._capsys.readouterr()
        assert found == status, captured.err
        return captured

    def json(self, *arguments):
        out, err = self.run(*arguments, "--json")
        assert not err
        return json.loads(out, parse_constant=refuse_constant)

    def refusal(self, *arguments):
        out, err = self.run(*arguments, status=2)
        assert not out and "Traceback" not in err
        return err

    @staticmethod
    def start(*arguments, python=(), **options):
        """The command in a process of its own."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        command = [sys.executable, *python, "-m", "lionworkbench", *map(str, arguments)]
        return subprocess.Popen(command, cwd=Path(__file__).parents[2], **options)


@pytest.fixture
def cli(capsys):
    return CommandLine(capsys)


@pytest.fixture
def write(tmp_path):
    def write_file(name, *lines):
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / name

    return write_file
