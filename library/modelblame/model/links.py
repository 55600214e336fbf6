"""How a family's scores become predictions.

Scores have K columns: one for regression and for two classes, else one for each class.
"""

import numpy as np
from scipy.special import expit, softmax

from modelblame.arrays import Array, Floats
from modelblame.model.objective import PROBABILITY_FLOOR


def encode(targets: Array, n_classes: int) -> Floats:
    """Labels as the (n, K) numbers that are fitted: values, an indicator, or one-hot rows."""
    if n_classes > 2:
        return np.eye(n_classes)[targets]
    return np.asarray(targets, dtype=np.float64)[:, None]


def widen(means: Floats) -> Floats:
    """Class probabilities from expected encodings, which have one column for two classes."""
    return np.concatenate([1 - means, means], axis=-1) if means.shape[-1] == 1 else means


class Link:
    """The identity: the score is the prediction."""

    def mean(self, scores: Floats) -> Floats:
        """The expected value of the encoded label."""
        return scores

    def inverse(self, means: Floats) -> Floats:
        return means

    def seeds(self, scores: Floats, encoded: Floats) -> Floats:
        """Classifiers: the derivative of log loss with respect to the scores."""
        raise NotImplementedError


class Log(Link):
    def mean(self, scores: Floats) -> Floats:
        return np.exp(np.minimum(scores, 200.0))

    def inverse(self, means: Floats) -> Floats:
        return np.log(means)


class Logit(Link):
    def mean(self, scores: Floats) -> Floats:
        return np.asarray(expit(scores) if scores.shape[-1] == 1 else softmax(scores, axis=-1))

    def inverse(self, means: Floats) -> Floats:
        odds = np.log(np.maximum(widen(means), 1e-15))
        return odds[..., 1:] - odds[..., :1] if means.shape[-1] == 1 else odds

    def seeds(self, scores: Floats, encoded: Floats) -> Floats:
        return self.mean(scores) - encoded


class Share(Link):
    """The scores are already probabilities, such as shares of a vote."""

    def mean(self, scores: Floats) -> Floats:
        return np.clip(scores, 0.0, 1.0)

    def seeds(self, scores: Floats, encoded: Floats) -> Floats:
        own = (widen(scores) * widen(encoded)).sum(axis=1, keepdims=True)
        direction = 2 * encoded - 1 if scores.shape[1] == 1 else encoded
        return np.asarray(-direction / np.maximum(own, PROBABILITY_FLOOR))
