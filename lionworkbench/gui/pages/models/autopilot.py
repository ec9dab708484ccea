"""What the Models page says about autopilot's honest score."""

from lionworkbench.core.context import Context
from lionworkbench.core.omissions import omission_sentence
from lionworkbench.core.wording import number
from lionworkbench.evaluation.scores.metrics import METRICS
from lionworkbench.evaluation.scores.uncertainty import interval
from lionworkbench.gui.jobs.keyed import KeyedJob
from lionworkbench.gui.shell.page_id import PageId
from lionworkbench.gui.shell.shell import Shell
from lionworkbench.gui.widgets.banner import Banner
from lionworkbench.project.project import ModelEntry
from lionworkbench.project.standing import Standing, ranking_metric


class ScoreNotice:
    def __init__(self, shell: Shell, banner: Banner) -> None:
        self._shell, self._banner, self._job = shell, banner, KeyedJob(shell.jobs, banner)

    def show(self, entry: ModelEntry | None, trained: bool) -> None:
        """For an autopilot; None withdraws the notice."""
        shell, project = self._shell, self._shell.project
        result = None if entry is None else shell.workspace.runs.result(project, entry)
        if result is None or not result.usable:
            self._job.drop()
        if result is None or not (trained or result.usable):
            self._banner.say("score", "")
        elif result.usable:
            results = shell.workspace.runs.results(project)
            key = ranking_metric(project, results)

            def measure(ctx: Context) -> str:
                span = interval(result.decided(), key, ctx=ctx)
                standing = Standing.of(project, results, 1, ctx)
                leader, caution = standing.leader, ""
                if standing.verdict.best is None:
                    caution = " No model is clearly better than guessing."
                elif leader is not None and leader.key != result.entry.key:
                    ahead = number(standing.named[leader.name].scores.value(key))
                    caution = f" {leader.name} scores better, with {ahead}."
                if omitted := omission_sentence(project.data.omissions, project.data.target):
                    caution += f" {omitted}"
                return (
                    f"On rows that it never saw, its {METRICS[key].title} is {number(span.value)} "
                    f"(95% interval {number(span.low)} to {number(span.high)}).{caution}"
                )

            def again() -> None:
                self._job.drop()
                self.show(entry, trained)

            if self._job.turn_to((tuple(each.evaluation for each in results), result.entry, key)):
                actions = (shell.link_to(PageId.EVALUATE), shell.link_to(PageId.PREDICT))
                self._job.start(
                    "Scoring",
                    measure,
                    lambda text: self._banner.say("score", text, "info", actions),
                    on_stopped=lambda: self._banner.say(
                        "score", "Scoring was stopped.", "info", (("Score it", again),)
                    ),
                )
        elif shell.comparison.running:
            text = (
                "The model is ready to use. For an honest score, the search is now repeated inside each fold."
            )
            self._banner.say("score", text, "info")
        else:
            self._banner.say(
                "score", "This model has no honest score yet.", "info", (("Score it", shell.run),)
            )
