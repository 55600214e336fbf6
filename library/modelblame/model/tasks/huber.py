"""Losses that are half the squared error near 0, and grow in proportion to a large error."""

import numpy as np

from modelblame.arrays import Array, Floats
from modelblame.model.tasks.regression import ERRORS, Parameter, Regression

_BEND = Parameter("the error at which it stops being quadratic", 1.35, is_amount=True)


class Huber(Regression):
    loss = "huber"
    parameter = _BEND
    loss_name = "mean_huber_loss"
    metrics = (*ERRORS, loss_name)

    def losses(self, outputs: Floats, targets: Array) -> Floats:
        sizes = np.abs(outputs[..., 0] - targets)
        within = np.minimum(sizes, self.loss_parameter)
        return np.asarray(within * (sizes - within / 2))

    def gradients(self, outputs: Floats, targets: Array) -> Floats:
        return np.clip(outputs - targets[..., None], -self.loss_parameter, self.loss_parameter)


class PseudoHuber(Regression):
    """XGBoost's smooth form of the Huber loss."""

    loss = "pseudo_huber"
    parameter = _BEND
    loss_name = "mean_pseudo_huber_loss"
    metrics = (*ERRORS, loss_name)

    def losses(self, outputs: Floats, targets: Array) -> Floats:
        errors = outputs[..., 0] - targets
        return np.asarray(errors**2 / (np.hypot(1, errors / self.loss_parameter) + 1))

    def gradients(self, outputs: Floats, targets: Array) -> Floats:
        errors = outputs - targets[..., None]
        return np.asarray(errors / np.hypot(1, errors / self.loss_parameter))


class Fair(Regression):
    """LightGBM's smooth form."""

    loss = "fair"
    parameter = _BEND
    loss_name = "mean_fair_loss"
    metrics = (*ERRORS, loss_name)

    def losses(self, outputs: Floats, targets: Array) -> Floats:
        sizes = np.abs(outputs[..., 0] - targets) / self.loss_parameter
        return np.asarray(self.loss_parameter**2 * (sizes - np.log1p(sizes)))

    def gradients(self, outputs: Floats, targets: Array) -> Floats:
        errors = outputs - targets[..., None]
        return np.asarray(errors / (1 + np.abs(errors) / self.loss_parameter))
