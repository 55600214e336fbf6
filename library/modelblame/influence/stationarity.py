"""Whether a linear model's parameters follow from a table: is its gradient there zero?

No solver reaches zero, so each verdict needs a yardstick. `verified` takes a gradient that the
solver's stopping rule allows and that is far smaller than wrong labels or missing rows would leave,
or else a refit with the same parameters. `mismatch` takes a gradient that is far larger than the
same solver leaves on this very table.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from modelblame.arrays import Floats
from modelblame.contract.results import TableCheck
from modelblame.influence.linear import Linear, LinearFit
from modelblame.model.fit_data import FitData

# The faults that `verified` rules out, and the share of their gradient's size that it allows.
_WRONG_LABELS, _MISSING_SHARE, _ALLOWANCE = 50, 0.1, 0.02
# Stored features times iterations, for a refit that could only verify.
_MOST_REFIT_WORK = 3e8


@dataclass(frozen=True)
class Solving:
    """What is known of how a model was solved."""

    #: The (features, K) slopes and (K,) intercepts that the same settings give on the table.
    refit: Callable[[], tuple[Floats, Floats] | None]
    #: The solver stops once no entry of the summed loss's gradient passes this; 0 for other rules.
    tolerance: float = 0.0
    #: True for a factorisation in double precision, which leaves only rounding.
    direct: bool = False
    #: False when it ran out of iterations, or seeks no zero gradient.
    converged: bool = True
    iterations: int = 1


def check_stationarity(family: Linear, data: FitData, solving: Solving) -> TableCheck:
    """The verdict on the table. It refits the model only if the gradient leaves the matter open."""
    if not family.fit.free()[:-1].any():
        return "unverifiable"  # Constant predictions would follow from shuffled labels too.
    gradient = _Gradient(family, data)
    size, largest = gradient.at(family.fit)
    one_label, missing_rows = gradient.of_one_wrong_label(), gradient.of_missing_rows()
    telling = size < _ALLOWANCE * min(_WRONG_LABELS * one_label, missing_rows)
    # Below this, rounding or a solver's luck could explain any difference between two fits.
    floor = one_label * (1e-12 * len(data.targets) if solving.direct else 0.1)
    allowed = largest <= 1.01 * solving.tolerance
    explained = allowed or (size <= floor and not solving.tolerance)
    if explained and telling:
        return "verified"
    suspect = solving.converged and not allowed and size > floor
    if not suspect and family.design.matrix.size * solving.iterations > _MOST_REFIT_WORK:
        return "unverifiable"
    if (parameters := solving.refit()) is None:
        return "unverifiable"
    again = replace(family.fit, coef=parameters[0], intercept=parameters[1])
    if gradient.predicts_alike(again):
        return "verified"
    attained, _ = gradient.at(again)
    if telling and size <= 10 * attained:
        return "verified"
    return "mismatch" if suspect and size > 400 * attained else "unverifiable"


class _Gradient:
    """Sizes are squared norms, with each column scaled by its own size so that units cancel."""

    def __init__(self, family: Linear, data: FitData) -> None:
        self.family, self.data, self.design = family, data, family.design
        fit = family.fit
        self.margins = fit.margins(self.design.matrix)
        self.squares = self.design.squares(family.label_weights[:, None] ** 2)
        scale = self.squares + fit.strengths(fit.l2) * family.label_weights.mean()
        self.metric = 1 / np.maximum(scale, 1e-18 * scale.max() + 1e-300)
        self.active_metric = self.metric * fit.free()

    def at(self, fit: LinearFit) -> tuple[float, float]:
        """The size of the objective's gradient, and its largest entry as the solver sees it."""
        parameters = np.vstack([fit.coef, fit.intercept / (fit.constant or 1)])
        rows = self.family.row_gradients(fit.margins(self.design.matrix), self.data)
        gradient = self.design.transposed_times(rows)
        gradient += fit.strengths(fit.l2) * parameters + fit.strengths(fit.l1) * np.sign(parameters)
        gradient *= fit.free()
        size = float((gradient**2 * self.metric).sum())
        gradient[:-1] += self.design.centre[:, None] * rows.sum(axis=0)
        return size, float(np.abs(gradient).max())

    def of_one_wrong_label(self) -> float:
        """The expected size of the gradient that one wrong label leaves."""
        rows, width = self.margins.shape
        step = min(1, 2 / width) if self.data.task.is_classifier else 2 * self.data.targets.var()
        return float(step * (self.squares * self.active_metric).sum() / rows)

    def of_missing_rows(self) -> float:
        """The expected size of the gradient that a share of the rows leaves by its absence."""
        squares = self.design.squares(self.family.row_gradients(self.margins, self.data) ** 2)
        return _MISSING_SHARE * float((squares * self.active_metric).sum())

    def predicts_alike(self, fit: LinearFit) -> bool:
        """Whether other parameters give the table the model's own margins, but for rounding."""
        slack = 1e-8 * self.margins.std() + 1e-12 * np.abs(self.margins).max()
        return bool(np.abs(fit.margins(self.design.matrix) - self.margins).max() <= slack)
