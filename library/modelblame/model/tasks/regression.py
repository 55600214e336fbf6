"""What all tasks that predict one value share, whatever their loss."""

import numpy as np

from modelblame.arrays import Array, Floats, Mask
from modelblame.model.tasks.task import Task


class Regression(Task):
    """The one output is the predicted value. It is wrong when its error passes the tolerance."""

    is_classifier = False

    def decide(self, outputs: Floats) -> Array:
        return outputs[..., 0]

    def wrong(self, decided: Array, targets: Array) -> Mask:
        return np.asarray(np.abs(decided - targets) > self.tolerances(targets))
