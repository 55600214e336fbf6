"""A value's mean, judged by squared error."""

from typing import Self

import numpy as np

from modelblame.arrays import Array, Estimator, Floats
from modelblame.model.tasks.regression import Regression


class SquaredError(Regression):
    name = "regression"
    predicts_mean = True
    loss_name = "mean_squared_error"
    metrics = (
        *("mean_absolute_error", "mean_squared_error", "root_mean_squared_error"),
        *("mean_absolute_percentage_error", "r2"),
    )

    @classmethod
    def of(cls, fitted: Estimator) -> Self:
        """Every model that no other task has claimed."""
        return cls()

    def best_constant(self, targets: Array) -> Floats:
        return np.array([targets.mean()])

    def typical_error(self, errors: Floats) -> float:
        return float(np.sqrt(np.mean(errors**2)))

    def losses(self, outputs: Floats, targets: Array) -> Floats:
        return np.asarray((outputs[..., 0] - targets) ** 2)

    def gradients(self, outputs: Floats, targets: Array) -> Floats:
        return np.asarray(2 * (outputs - targets[:, None]))
