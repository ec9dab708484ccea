"""No option that writes a file replaces an input, or a file of another kind."""

import pytest

from lionworkbench.cli import main
from lionworkbench.cli.arguments import build_parser
from lionworkbench.cli.files import OUTPUTS
from tests.project.worked import customer_lines, write_lines

WRITERS = {
    "project": "evaluate rows.csv --model baseline --test test.csv --save",
    "model": "train rows.csv --model baseline --out",
    "table": "predict model.lion rows.csv --out",
    "script": "export project.lion --script",
}
FILES = {
    "project": ["project.lion"],
    "model": ["model.lion"],
    "table": ["other.csv", "other.data"],
    "script": ["mine.py"],
    "none of them": ["notes.md", "page.html", "letter.docx", "scan"],
}


@pytest.fixture
def folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("rows.csv", "test.csv", "other.csv", "other.data")):
        write_lines(tmp_path / name, customer_lines(40, seed))
    for name in ("mine.py", "notes.md", "page.html"):
        (tmp_path / name).write_text("words")
    (tmp_path / "letter.docx").write_bytes(b"PK\3\4\0\0")
    (tmp_path / "scan").write_bytes(b"%PDF-1.4")
    for kind in ("project", "model"):
        assert main([*WRITERS[kind].split(), f"{kind}.lion"]) == 0
    capsys.readouterr()
    return tmp_path


@pytest.mark.parametrize("written", WRITERS)
def test_only_a_file_of_the_same_kind_is_replaced(cli, folder, written):
    for kind, names in FILES.items():
        for name in names:
            before = (folder / name).read_bytes()
            if kind == written:
                cli.run(*WRITERS[written].split(), name)
            else:
                assert name in cli.refusal(*WRITERS[written].split(), name)
                assert (folder / name).read_bytes() == before
    for _ in range(2):
        cli.run(*WRITERS[written].split(), "any.name")


def test_an_input_is_known_under_another_name(cli, folder):
    (folder / "link.csv").hardlink_to(folder / "rows.csv")
    for name in ("rows.csv", "link.csv", folder / ".." / folder.name / "rows.csv"):
        assert "overwrite" in cli.refusal(*WRITERS["table"].split(), name)


def test_a_report_replaces_neither_a_model_nor_its_script_nor_the_projects_table(cli, folder):
    (folder / "model.lion").rename("model.pdf")
    assert "is a model" in cli.refusal("export", "project.lion", "--report", "model.pdf")
    assert "same file" in cli.refusal("export", "project.lion", "--report", "a.html", "--script", "a.html")
    (folder / "rows.csv").rename("rows.html")
    cli.run("evaluate", "rows.html", "--model", "baseline", "--save", "project.lion")
    assert "overwrite" in cli.refusal("export", "project.lion", "--report", "rows.html")


def test_every_option_that_saves_is_guarded():
    commands = build_parser()._subparsers._group_actions[0].choices
    saving = {
        (name, action.dest)
        for name, command in commands.items()
        for action in command._actions
        if (action.help or "").startswith("Where to save")
    }
    assert saving == {(name, option) for name, options in OUTPUTS.items() for option in options}
