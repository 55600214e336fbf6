"""What all tasks that predict one value share, whatever their loss."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy.optimize import minimize_scalar

from modelblame.arrays import Array, Estimator, Features, Floats, Mask
from modelblame.contract.figures import figure
from modelblame.errors import ModelError
from modelblame.model.links import Link
from modelblame.model.tasks.task import Predictions, Task

# A regressor has diverged if its median error is this many times its largest label.
_DIVERGED = 10
#: The metrics that every regressor has.
ERRORS = (
    *("mean_absolute_error", "mean_squared_error", "root_mean_squared_error"),
    *("mean_absolute_percentage_error", "r2"),
)


@dataclass(frozen=True)
class Parameter:
    """What a loss's one number means. It lies strictly between `lowest` and `highest`."""

    meaning: str
    example: float
    lowest: float = 0.0
    highest: float = math.inf
    #: True when it is in the labels' units.
    is_amount: bool = False


class Regression(Task):
    """The one output is the predicted value. It is wrong when its error passes the tolerances."""

    name = "regression"
    is_classifier = predicts_mean = False
    settings = ("tolerance", "relative_tolerance", "loss_tolerance")
    linear_link = mean_link = Link()

    #: Its name in the field `loss`.
    loss: ClassVar[str]
    parameter: ClassVar[Parameter | None] = None

    @classmethod
    def of(cls, fitted: Estimator) -> Self:
        """Every model that no other task has claimed. Its library's adapter knows its loss."""
        return cls()

    @property
    def spelt(self) -> str:
        """As the field `loss` has it, such as `quantile:0.9`."""
        return self.loss if self.parameter is None else f"{self.loss}:{self.loss_parameter:.7g}"

    def typical_loss(self, losses: Floats) -> float:
        """The default `loss_tolerance`, from the training rows' (rows,) losses."""
        return float(losses.mean())

    def best_constant(self, targets: Array) -> Floats:
        if self.predicts_mean:
            return np.array([targets.mean()])
        lowest, span = targets.min(), np.ptp(targets)

        def loss(share: float) -> float:
            return float(self.losses(np.array([[lowest + share * span]]), targets).mean())

        found = minimize_scalar(loss, bounds=(0, 1), method="bounded", options={"xatol": 1e-10})
        return np.array([lowest + found.x * span])

    def predict(self, fitted: Estimator, inputs: Features, thresholded: bool) -> Predictions:
        values = np.asarray(fitted.predict(inputs), dtype=np.float64).reshape(-1, 1)
        return Predictions(values, values[:, 0])

    def decide(self, outputs: Floats) -> Array:
        return outputs[..., 0]

    def wrong(self, decided: Array, targets: Array) -> Mask:
        costly = self.losses(decided[..., None], targets) > self.loss_tolerance
        return np.asarray(costly & (np.abs(decided - targets) > self.tolerances(targets)))

    def refuse_diverged(self, outputs: Floats, targets: Array) -> None:
        """No row is to blame for the errors of a model that is nowhere near its own labels."""
        error, largest = np.median(np.abs(outputs[:, 0] - targets)), np.abs(targets).max()
        if 0 < _DIVERGED * largest < error:
            raise ModelError(
                f"The model's typical error on its own training rows is {figure(error, 3)}, though "
                f"their labels reach only {figure(largest, 3)}. Either its training diverged "
                "(scale the features or lower the learning rate, and train it again), or it was "
                "trained on labels or features in other units than this table's."
            )
