"""export, and the project that evaluate --save writes."""

from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from lionworkbench.cli.files import check_destination, format_options
from lionworkbench.cli.output import Output
from lionworkbench.cli.text import page
from lionworkbench.cli.window import draw_report
from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.errors import DataError, SpecError
from lionworkbench.core.pipeline import Pipeline
from lionworkbench.core.schema import Task
from lionworkbench.core.wording import listing, quoted
from lionworkbench.evaluation import Evaluation, KFold, Plan
from lionworkbench.io.assignment import Wishes
from lionworkbench.io.options import ReadOptions
from lionworkbench.io.source import Source
from lionworkbench.project.project import BASELINE, ModelEntry, Project, ScoringTable
from lionworkbench.project.project_file import load_project, save_project
from lionworkbench.project.report.compose import compose
from lionworkbench.project.report.outcomes import left_out
from lionworkbench.project.report.parts import Material
from lionworkbench.project.script import export_script
from lionworkbench.project.table import ProjectTable, content_key, kept_source
from lionworkbench.project.workspace import Workspace


def export(options: Namespace, ctx: Context) -> Output:
    if options.script is None and options.report is None:
        raise SpecError("Say what to export, with --script S.py or --report R.pdf.")
    if options.report is not None and options.report.suffix.lower() not in (".html", ".htm", ".pdf"):
        raise SpecError(
            f"The name of a report must end in .html or .pdf, unlike {quoted(options.report.name)}."
        )
    check_destination(options.script, options.project)
    check_destination(options.report, options.project)
    ctx.announce(f"Opening {options.project.name}")
    workspace = load_project(options.project, ctx.child(share=0.3))
    lines = []
    if options.script is not None:
        ctx.announce(f"Saving {options.script.name}")
        beside = export_script(workspace.project, options.script, ctx.child(share=0.3))
        names = listing(path.name for path in beside)
        lines.append(f"Saved the script as {quoted(str(options.script), 200)}, with {names} beside it.")
    if options.report is None:
        return Output({}, page(*lines))
    ctx.announce("Writing the report")
    material = Material.of(workspace)
    report = compose(material, ctx.child(share=0.3)).with_notes(workspace.project.notes)
    lines.append(f"Saved the report as {quoted(str(options.report), 200)}.")
    return Output({}, page(*lines), left_out(material), partial(draw_report, report, options.report))


def check_saving(options: Namespace) -> None:
    inputs: list[Path] = [path for path in (options.file, options.test) if path is not None]
    check_destination(options.save, *inputs)
    if any(path.exists() and not path.is_file() and not path.is_dir() for path in inputs):
        raise DataError("--save needs tables in ordinary files, not in pipes.")


def project_of(
    options: Namespace, recipes: Sequence[Pipeline], plan: Plan | None, test: Dataset | None, ctx: Context
) -> Project:
    """The command's table and choices, as the window holds them."""
    reading = ReadOptions(**format_options(options))
    wishes = Wishes(
        options.target,
        options.task and Task(options.task),
        options.positive,
        options.sigma,
        *map(tuple, (options.ignore, options.feature, options.categorical)),
    )
    table = ProjectTable.open(Source.from_path(options.file), reading, ctx, wishes)
    scoring = None
    if test is not None:
        source = Source.from_path(options.test)
        source = kept_source(source, source.content(ctx.child()))
        scoring = ScoringTable(source.name, test, content_key(test, ctx), source, reading)
    models = tuple(ModelEntry(key, each.learner.text(), each.learner) for key, each in enumerate(recipes))
    return Project(table, models, recipes[0].steps, recipes[0].auto, plan or KFold(), scoring, options.seed)


def save_results(project: Project, results: Sequence[Evaluation], path: Path, ctx: Context) -> str:
    """`results` begins with the baseline's. Returns a sentence that says what was done."""
    workspace = Workspace(project)
    for entry, result in zip((BASELINE, *project.models), results, strict=True):
        workspace.runs.add(project, entry, result)
    ctx.announce(f"Saving {path.name}")
    save_project(workspace, path, ctx)
    return f"Saved the project as {quoted(str(path), 200)}."
