"""Logistic regression."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lionworkbench.core.accepts import CLASSES, Accepts
from lionworkbench.core.context import Context
from lionworkbench.core.curves import TRAINING_ENERGY
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.learner import Learner
from lionworkbench.core.parameters import integer, real
from lionworkbench.core.snapshot import Snapshot
from lionworkbench.core.wording import count, listing
from lionworkbench.learners.linear.contrasts import levels_without_a_column
from lionworkbench.learners.linear.errors import Influence, allowing_for_ties, voided_by_steps, withheld
from lionworkbench.learners.linear.model import LinearModel, Uncertainty
from lionworkbench.learners.linear.outputs import Outputs, counted_rows, design_of
from lionworkbench.numerics.arrays import Floats
from lionworkbench.numerics.least_squares import upper_triangle
from lionworkbench.numerics.logistic import MOST_FOR_HESSIAN, LogisticFit, fit_logistic, whitened_rows


class Logistic(Learner, id="logistic", title="Logistic regression"):
    """Class probabilities from a weighted sum of the features.

    With two classes, P(positive) = 1 / (1 + exp(-(w.x + b))). With more, each class has its own w
    and b, and softmax turns the sums into probabilities. Minimises the summed log-loss +
    penalty / 2 * |w|^2, where b is free; the energy is that, divided by the rows.

    A level's coefficient is shown as its difference from a reference level. Standard errors come from
    the inverse Hessian of the log-loss alone, without the penalty, for up to 1,000 coefficients. With
    copies, repeated subjects or time they are cluster-robust. After selection or resampling there are none.
    """

    penalty: float = real(
        1.0, low=0.0, log=True, search=(1e-3, 1e3), help="Larger values give smaller, steadier weights."
    )
    epochs: int = integer(1000, low=1, log=True, help="The most steps to take. It stops once it settles.")

    @property
    def accepts(self) -> Accepts:
        return Accepts(
            CLASSES,
            categorical=False,
            missing=False,
            weights=True,
            wants_scaling=True,
            wants_independent_columns=not self.penalty,
        )

    def _fit(self, data: Dataset, ctx: Context) -> LinearModel:
        voided, unlisted = voided_by_steps(data), levels_without_a_column(data)
        data = counted_rows(data)
        design, outputs = design_of(data, ctx, share=0.05), Outputs.of(data)
        nothing = np.zeros((len(data.features), outputs.count))
        model = LinearModel(nothing, np.zeros(outputs.count), design.means, design.deviations, outputs, True)
        model = replace(model, unlisted_references=unlisted)
        present = np.setdiff1d(np.arange(outputs.classes), outputs.absent)
        if len(present) == 1:
            return model

        # Row k says how much of each fitted output goes into the model's output k.
        placing = np.eye(outputs.classes)[:, present]
        if outputs.classes == 2:
            placing = np.array([[1.0 if outputs.positive else -1.0]])
        elif len(present) == 2:
            placing = placing @ [[-0.5], [0.5]]

        def placed(weights: Floats, intercepts: Floats) -> LinearModel:
            return replace(model, weights=weights @ placing.T, intercepts=placing @ intercepts)

        def report(step: int, energy: float, found: Callable[[], tuple[Floats, Floats]]) -> None:
            ctx.record(TRAINING_ENERGY, step, energy)
            if ctx.watches(step):
                ctx.keep(Snapshot("epoch", step, lambda: placed(*found())))

        codes = np.searchsorted(present, data.codes) if len(outputs.absent) else data.codes
        references = list(model.contrasts(data.schema).references)
        fit = fit_logistic(design, codes, len(present), self.penalty, self.epochs, ctx, report, references)
        self._note(fit, data, ctx)
        model = placed(fit.weights, fit.intercepts)
        if fit.root is None:
            return replace(model, adjustment=withheld(_why_no_errors(fit)))
        root = np.tensordot(placing, fit.root, 1)
        factors = root if len(root) == 1 else np.array([upper_triangle(own.T).T for own in root])
        undetermined = np.flatnonzero(fit.collinear | (design.deviations == 0))

        def influence() -> Influence:
            loadings = np.array([model.in_terms(own, data.schema) for own in root])
            return Influence(*whitened_rows(fit, design, codes), loadings)

        return replace(
            model,
            uncertainty=Uncertainty(factors, undetermined, penalised=self.penalty > 0),
            adjustment=voided or allowing_for_ties(data, influence, ctx),
        )

    def _note(self, fit: LogisticFit, data: Dataset, ctx: Context) -> None:
        if fit.unbounded:
            ctx.note(
                f"The classes are {'' if fit.separable else 'partly '}separable, so with no penalty some "
                "weights would grow for ever. logistic stopped at finite ones, whose size means little. "
                "Set a penalty above 0."
            )
        elif fit.separable:
            ctx.note(
                "The training rows are linearly separable: only its penalty keeps logistic's weights finite."
            )
        if not fit.converged and not fit.unbounded:
            ctx.note(
                f"logistic had not settled after {count(self.epochs, 'epoch')}. "
                "Allow more, or raise the penalty."
            )
        if fit.collinear.any() and not self.penalty:
            tied = listing(data.features[j].name for j in np.flatnonzero(fit.collinear))
            ctx.note(f"The columns {tied} are collinear, so many sets of coefficients fit equally well.")


def _why_no_errors(fit: LogisticFit) -> str:
    if fit.weights.size + len(fit.intercepts) > MOST_FOR_HESSIAN:
        return f"there are more than {MOST_FOR_HESSIAN:,} coefficients."
    return "the features separate the classes, so the rows set no limit to the weights."
