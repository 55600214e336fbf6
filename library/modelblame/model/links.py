"""Link functions, as in generalised linear models: how a family's margins become predictions.

Margins are (..., K): K is 1 for regression and for two classes, else the number of classes.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import expit, softmax

from modelblame.arrays import Floats

PROBABILITY_FLOOR = 1e-6


def widen(means: Floats) -> Floats:
    """Class probabilities from expected encodings, which have one column for two classes."""
    return np.concatenate([1 - means, means], axis=-1) if means.shape[-1] == 1 else means


class Link:
    """The identity: the margin is the prediction."""

    def mean(self, margins: Floats) -> Floats:
        """The expected value of the encoded label."""
        return margins

    def inverse(self, means: Floats) -> Floats:
        """The margins that give these means. Of the class links, only `Logit` has an inverse."""
        return means


class Log(Link):
    """`mean = exp(margin)`, for Poisson, Gamma and Tweedie losses."""

    def mean(self, margins: Floats) -> Floats:
        return np.exp(np.minimum(margins, 200.0))

    def inverse(self, means: Floats) -> Floats:
        return np.log(means)


class ClassLink(Link, ABC):
    """A link to class probabilities."""

    @abstractmethod
    def loss_gradient(self, margins: Floats, encoded: Floats) -> Floats:
        """(inputs, K): the derivative of log loss by the margins."""


class Logit(ClassLink):
    """The logistic function when K is 1, and softmax otherwise."""

    def mean(self, margins: Floats) -> Floats:
        return np.asarray(expit(margins) if margins.shape[-1] == 1 else softmax(margins, axis=-1))

    def inverse(self, means: Floats) -> Floats:
        odds = np.log(np.maximum(widen(means), 1e-15))
        return odds[..., 1:] - odds[..., :1] if means.shape[-1] == 1 else odds

    def loss_gradient(self, margins: Floats, encoded: Floats) -> Floats:
        """(inputs, K): `p - y`."""
        return self.mean(margins) - encoded


class Share(ClassLink):
    """The margins are already probabilities, such as shares of a vote."""

    def mean(self, margins: Floats) -> Floats:
        return np.clip(margins, 0.0, 1.0)

    def loss_gradient(self, margins: Floats, encoded: Floats) -> Floats:
        """(inputs, K): `-1 / p` in the direction of the input's own class."""
        own = (widen(margins) * widen(encoded)).sum(axis=1, keepdims=True)
        direction = 2 * encoded - 1 if margins.shape[1] == 1 else encoded
        return np.asarray(-direction / np.maximum(own, PROBABILITY_FLOOR))


class Ramp(Share):
    """`p = clip((margin + 1) / 2)`, the probability under the modified Huber loss (Zhang 2004)."""

    def mean(self, margins: Floats) -> Floats:
        return super().mean((margins + 1) / 2)

    def loss_gradient(self, margins: Floats, encoded: Floats) -> Floats:
        """(inputs, 1): as if the ramp went on, since a clipped probability has no gradient."""
        return super().loss_gradient(self.mean(margins), encoded) / 2


class Normalised(ClassLink):
    """One-vs-rest: each class's own probability q, through the link `each`, over their sum."""

    def __init__(self, each: ClassLink, unclaimed: float) -> None:
        """`unclaimed` is what every class gets when q is zero for all."""
        self.each, self.unclaimed = each, unclaimed

    def mean(self, margins: Floats) -> Floats:
        claims = self.each.mean(margins[..., None])[..., 0]
        totals = claims.sum(axis=-1, keepdims=True)
        shares = np.full_like(claims, self.unclaimed)
        return np.asarray(np.divide(claims, totals, out=shares, where=totals > 0))

    def loss_gradient(self, margins: Floats, encoded: Floats) -> Floats:
        """(inputs, K): `(p - y) d log q / d margin`."""
        column = margins.reshape(-1, 1)
        slopes = -self.each.loss_gradient(column, np.ones_like(column)).reshape(margins.shape)
        return (self.mean(margins) - encoded) * slopes
