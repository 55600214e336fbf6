"""A value's mean, judged by squared error."""

import numpy as np

from modelblame.arrays import Array, Floats
from modelblame.model.tasks.regression import Regression


class SquaredError(Regression):
    def losses(self, outputs: Floats, targets: Array) -> Floats:
        return np.asarray((outputs[..., 0] - targets) ** 2)

    def gradients(self, outputs: Floats, targets: Array) -> Floats:
        return np.asarray(2 * (outputs - targets[:, None]))
