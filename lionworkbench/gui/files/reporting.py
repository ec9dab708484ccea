"""Makes the report as one job: the arithmetic on a worker, and the drawing in steps on the GUI thread."""

from pathlib import Path

from lionworkbench.core.context import Context
from lionworkbench.export.report.compose import compose
from lionworkbench.export.report.parts import Material
from lionworkbench.gui.shell.shell import FileTypes, Shell
from lionworkbench.render.report.figures import paint_all
from lionworkbench.render.report.relay import Relay
from lionworkbench.render.report.saving import save_report
from lionworkbench.render.report.web_page import Illustrated, compile_templates

PDF, HTML = ("PDF document", ".pdf"), ("Web page", ".html")


class ReportJob:
    def __init__(self, material: Material) -> None:
        self._material, self.relay = material, Relay()

    def work(self, ctx: Context) -> Illustrated:
        compile_templates()
        report = compose(self._material, ctx.child(share=0.8))
        return Illustrated(report, self.relay.result(paint_all(report.figures), ctx.child(share=0.2)))

    def poll(self, _: Context) -> bool:
        """To be called from the GUI thread while the job runs. There is never a part to show."""
        self.relay.advance()
        return False


def export_report(
    shell: Shell, types: FileTypes = (PDF, HTML), ready: Illustrated | None = None, *, summary: bool = False
) -> None:
    """Asks where to save. `ready` is the current report, if that has been made already."""
    stem = f"{Path(shell.project.table.source.name).stem} {'summary' if summary else 'report'}"
    making, notes = ReportJob(Material.of(shell.workspace)), shell.project.notes
    if (path := shell.ask_save_path("Save the report", stem, types)) is None:
        return

    def write(path: Path, ctx: Context) -> None:
        whole = (ready or making.work(ctx.child(share=0.9))).with_notes(notes)
        save_report(
            whole.without_appendix() if summary else whole,
            path,
            ctx.child(share=1 - ctx.done),
            making.relay.result,
        )

    shell.write(path, write, on_progress=making.poll)
