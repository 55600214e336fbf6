"""A quantile of a value, judged by pinball loss."""

import numpy as np

from modelblame.arrays import Array, Floats, Mask
from modelblame.model.tasks.regression import ERRORS, Parameter, Regression

# By default, about this share of the misses that the quantile allows for are bugs.
_UNUSUAL_MISSES = 0.05


class Quantile(Regression):
    """A 90% quantile is meant to lie above nine labels in ten, and under the tenth."""

    loss = "quantile"
    parameter = Parameter("the quantile", 0.9, highest=1)
    loss_name = "mean_pinball_loss"
    metrics = (loss_name, "coverage", *ERRORS)

    def best_constant(self, targets: Array) -> Floats:
        return np.array([np.quantile(targets, self.loss_parameter, method="inverted_cdf")])

    def losses(self, outputs: Floats, targets: Array) -> Floats:
        return np.asarray(self.gradients(outputs, targets)[..., 0] * (outputs[..., 0] - targets))

    def gradients(self, outputs: Floats, targets: Array) -> Floats:
        """At the label itself it is 0, which lies between the slopes on its two sides."""
        errors = outputs - targets[..., None]
        return np.asarray(((errors > 0) - self.loss_parameter) * (errors != 0))

    def typical_loss(self, losses: Floats) -> float:
        """The misses of a calibrated model are no bugs, so this is a loss that few rows reach."""
        misses = min(self.loss_parameter, 1 - self.loss_parameter)
        return float(np.quantile(losses, 1 - _UNUSUAL_MISSES * misses))

    def wrong(self, decided: Array, targets: Array) -> Mask:
        """A tolerance is for the costly side. At 90%, the other side gets nine times it."""
        losses = self.losses(decided[..., None], targets)
        steepest = max(self.loss_parameter, 1 - self.loss_parameter)
        return np.asarray(
            losses > np.maximum(steepest * self.tolerances(targets), self.loss_tolerance)
        )
