"""What all tasks that predict one value share, whatever their loss."""

from abc import abstractmethod

import numpy as np

from modelblame.arrays import Array, Estimator, Features, Floats, Mask
from modelblame.errors import ModelError
from modelblame.model.links import Link
from modelblame.model.tasks.task import Predictions, Task

# A regressor has diverged if its median error is this many times its largest label.
_DIVERGED = 10


class Regression(Task):
    """The one output is the predicted value. It is wrong when its error passes the tolerance."""

    is_classifier = False
    settings = ("tolerance", "relative_tolerance")
    linear_link = mean_link = Link()

    @abstractmethod
    def typical_error(self, errors: Floats) -> float:
        """The default tolerance, from the (rows,) predictions less their labels in training."""

    def predict(self, fitted: Estimator, inputs: Features, thresholded: bool) -> Predictions:
        values = np.asarray(fitted.predict(inputs), dtype=np.float64).reshape(-1, 1)
        return Predictions(values, values[:, 0])

    def decide(self, outputs: Floats) -> Array:
        return outputs[..., 0]

    def wrong(self, decided: Array, targets: Array) -> Mask:
        return np.asarray(np.abs(decided - targets) > self.tolerances(targets))

    def refuse_diverged(self, outputs: Floats, targets: Array) -> None:
        """No row is to blame for the errors of a model that is nowhere near its own labels."""
        error, largest = np.median(np.abs(outputs[:, 0] - targets)), np.abs(targets).max()
        if 0 < _DIVERGED * largest < error:
            raise ModelError(
                f"The model's typical error on its own training rows is {error:.3g}, though their "
                f"labels reach only {largest:.3g}. Either its training diverged (scale the "
                "features or lower the learning rate, and train it again), or it was trained on "
                "labels or features in other units than this table's."
            )
