"""A value's mean, judged by squared error, or that of its logarithm."""

import numpy as np

from modelblame.arrays import Array, Floats
from modelblame.model.tasks.regression import ERRORS, Regression

# A value must be over -1 to have a logarithm. This is XGBoost's own floor.
_LOWEST = -1 + 1e-6


class SquaredError(Regression):
    loss = "squared_error"
    predicts_mean = True
    loss_name = "mean_squared_error"
    metrics = ERRORS

    def losses(self, outputs: Floats, targets: Array) -> Floats:
        return np.asarray((outputs[..., 0] - targets) ** 2)

    def gradients(self, outputs: Floats, targets: Array) -> Floats:
        return np.asarray(2 * (outputs - targets[:, None]))


class SquaredLogError(Regression):
    loss = "squared_log_error"
    loss_name = "mean_squared_log_error"
    metrics = (*ERRORS, loss_name)

    def losses(self, outputs: Floats, targets: Array) -> Floats:
        return np.asarray((_logged(outputs[..., 0]) - _logged(targets)) ** 2)

    def gradients(self, outputs: Floats, targets: Array) -> Floats:
        logged = _logged(outputs)
        return np.asarray(2 * (logged - _logged(targets)[:, None]) * np.exp(-logged))


def _logged(values: Array) -> Floats:
    return np.asarray(np.log1p(np.maximum(values, _LOWEST)))
