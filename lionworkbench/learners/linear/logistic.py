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
from lionworkbench.learners.linear.model import LinearModel, Uncertainty
from lionworkbench.learners.linear.outputs import Outputs, counted_rows, design_of
from lionworkbench.numerics.arrays import Floats
from lionworkbench.numerics.logistic import LogisticFit, fit_logistic


class Logistic(Learner, id="logistic", title="Logistic regression"):
    """Class probabilities from a weighted sum of the features.

    With two classes, P(positive) = 1 / (1 + exp(-(w.x + b))). With more, each class has its own w
    and b, and softmax turns the sums into probabilities. Minimises the summed log-loss +
    penalty / 2 * |w|^2, where b is free; the energy is that, divided by the rows.

    Standard errors come from the inverse of the Hessian, for up to 1,000 coefficients.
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
        data = counted_rows(data)
        design, outputs = design_of(data, ctx, share=0.05), Outputs.of(data)
        nothing = np.zeros((len(data.features), outputs.count))
        model = LinearModel(nothing, np.zeros(outputs.count), design.means, design.deviations, outputs, True)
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
        fit = fit_logistic(design, codes, len(present), self.penalty, self.epochs, ctx, report)
        self._note(fit, data, ctx)
        uncertainty = None
        if fit.factors is not None:
            undetermined = np.flatnonzero(fit.collinear | (design.deviations == 0))
            factors = np.tensordot(placing, fit.factors, 1)
            uncertainty = Uncertainty(factors, undetermined, penalised=self.penalty > 0)
        return replace(placed(fit.weights, fit.intercepts), uncertainty=uncertainty)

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
        if fit.collinear.any():
            tied = listing(data.features[j].name for j in np.flatnonzero(fit.collinear))
            ctx.note(f"The columns {tied} are collinear, so many sets of coefficients fit equally well.")
