"""Losses that grow in proportion to the error."""

import numpy as np

from modelblame.arrays import Array, Floats
from modelblame.model.tasks.regression import ERRORS, Parameter, Regression


class AbsoluteError(Regression):
    """A value's median."""

    loss = "absolute_error"
    loss_name = "mean_absolute_error"
    metrics = ERRORS

    def best_constant(self, targets: Array) -> Floats:
        return np.array([np.median(targets)])

    def losses(self, outputs: Floats, targets: Array) -> Floats:
        return np.asarray(np.abs(outputs[..., 0] - targets))

    def gradients(self, outputs: Floats, targets: Array) -> Floats:
        return np.asarray(np.sign(outputs - targets[..., None]))


class EpsilonInsensitive(Regression):
    """The loss of support vector regression: an error counts only past epsilon."""

    loss = "epsilon_insensitive"
    parameter = Parameter("epsilon", 0.1, is_amount=True)
    loss_name = "mean_epsilon_insensitive_loss"
    metrics = (*ERRORS, loss_name)

    def losses(self, outputs: Floats, targets: Array) -> Floats:
        return np.asarray(np.maximum(np.abs(outputs[..., 0] - targets) - self.loss_parameter, 0))

    def gradients(self, outputs: Floats, targets: Array) -> Floats:
        errors = outputs - targets[..., None]
        return np.asarray(np.sign(errors) * (np.abs(errors) > self.loss_parameter))


class PercentageError(Regression):
    """The error as a share of the label. LightGBM and CatBoost count a label as at least 1."""

    loss = "percentage_error"
    loss_name = "mean_percentage_loss"
    metrics = (*ERRORS, loss_name)

    def losses(self, outputs: Floats, targets: Array) -> Floats:
        return np.asarray(np.abs(outputs[..., 0] - targets) / np.maximum(np.abs(targets), 1))

    def gradients(self, outputs: Floats, targets: Array) -> Floats:
        labels = targets[..., None]
        return np.asarray(np.sign(outputs - labels) / np.maximum(np.abs(labels), 1))
