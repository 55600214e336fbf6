"""The mean of a count, an amount or a share, judged by the deviance of its distribution."""

import math
from typing import ClassVar

import numpy as np
from scipy.special import rel_entr

from modelblame.arrays import Array, Floats
from modelblame.model.links import PROBABILITY_FLOOR
from modelblame.model.tasks.regression import ERRORS, Parameter, Regression

# A mean must be positive. One of 0 or less counts as this, and so has a large but finite loss.
_SMALLEST = 1e-12


class Tweedie(Regression):
    """The variance is the mean to some power. A label that cannot occur counts as the nearest."""

    loss = "tweedie"
    predicts_mean = True
    parameter: ClassVar[Parameter | None] = Parameter("the variance power", 1.5, lowest=-math.inf)
    loss_name = "mean_tweedie_deviance"
    metrics: ClassVar[tuple[str, ...]] = (*ERRORS, loss_name)

    @property
    def power(self) -> float:
        return self.loss_parameter

    def losses(self, outputs: Floats, targets: Array) -> Floats:
        means, labels = np.maximum(outputs[..., 0], _SMALLEST), self._possible(targets)
        if self.power == 1:
            halves = rel_entr(labels, means) - labels + means
        elif self.power == 2:
            halves = np.log(means / labels) + labels / means - 1
        else:
            one, two = 1 - self.power, 2 - self.power
            best = np.maximum(labels, 0) ** two / (one * two)
            halves = best - labels * means**one / one + means**two / two
        return np.asarray(2 * np.maximum(halves, 0) * (means != labels))

    def gradients(self, outputs: Floats, targets: Array) -> Floats:
        means = np.maximum(outputs, _SMALLEST)
        return np.asarray(2 * (means - self._possible(targets)[..., None]) / means**self.power)

    def _possible(self, targets: Array) -> Array:
        return targets if self.power < 0 else np.maximum(targets, _SMALLEST * (self.power >= 2))


class Poisson(Tweedie):
    loss = "poisson"
    parameter, power = None, 1.0
    loss_name = "mean_poisson_deviance"
    metrics = (*ERRORS, loss_name)


class Gamma(Tweedie):
    loss = "gamma"
    parameter, power = None, 2.0
    loss_name = "mean_gamma_deviance"
    metrics = (*ERRORS, loss_name)


class CrossEntropy(Regression):
    """Labels are shares from 0 to 1."""

    loss = "cross_entropy"
    predicts_mean = True
    loss_name = "mean_binomial_deviance"
    metrics = (*ERRORS, loss_name)

    def losses(self, outputs: Floats, targets: Array) -> Floats:
        means, labels = _inside(outputs[..., 0]), np.clip(targets, 0, 1)
        return np.asarray(2 * (rel_entr(labels, means) + rel_entr(1 - labels, 1 - means)))

    def gradients(self, outputs: Floats, targets: Array) -> Floats:
        means = _inside(outputs)
        return np.asarray(2 * (means - np.clip(targets, 0, 1)[..., None]) / (means * (1 - means)))


def _inside(shares: Floats) -> Floats:
    return np.clip(shares, PROBABILITY_FLOOR, 1 - PROBABILITY_FLOOR)
