"""Which rows count against a metric, and so are blamed when a check on it fails.

Each function takes the rows' labels, their predictions, and the worst value of the metric that the
check allows. It returns a (rows,) mask. Were those rows predicted perfectly, the check would pass.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.stats import rankdata

from modelblame.arrays import Array, Mask
from modelblame.model.tasks import Predictions

Culprits: TypeAlias = Callable[[Array, Predictions, float], Mask]


def misclassified(targets: Array, predictions: Predictions, limit: float) -> Mask:
    return np.asarray(predictions.decided != targets)


def false_negatives(positive: int, targets: Array, predictions: Predictions, limit: float) -> Mask:
    return np.asarray((targets == positive) & (predictions.decided != positive))


def imprecise(positive: int, targets: Array, predictions: Predictions, limit: float) -> Mask:
    """The false positives. With no true positive, precision stays 0 until a missed one is found."""
    claimed = predictions.decided == positive
    if (claimed & (targets == positive)).any():
        return np.asarray(claimed & (targets != positive))
    return misclassified(targets, predictions, limit)


def misranked(
    classes: list[int] | None, targets: Array, predictions: Predictions, limit: float
) -> Mask:
    """The rows that are out of place when sorted by a class's probability, whatever the threshold.

    If 30 rows have the class, they should take the first 30 places. Out of place are those of them
    that come later, and the others that come among the 30. A tie counts against a row.
    """
    found = np.zeros(len(targets), bool)
    for code in classes or np.unique(targets):
        members, order = targets == code, -predictions.outputs[:, code]
        late = rankdata(order, "max") > members.sum()
        early = rankdata(order, "min") <= members.sum()
        found |= np.where(members, late, early)
    return found


def log_loss_above(targets: Array, predictions: Predictions, limit: float) -> Mask:
    return np.asarray(predictions.outputs[np.arange(len(targets)), targets] < np.exp(-limit))


def error_above(targets: Array, predictions: Predictions, limit: float) -> Mask:
    return np.asarray(np.abs(predictions.decided - targets) > limit)


def relative_error_above(targets: Array, predictions: Predictions, limit: float) -> Mask:
    return np.asarray(np.abs(predictions.decided - targets) > limit * np.abs(targets))


def r2_below(targets: Array, predictions: Predictions, limit: float) -> Mask:
    """R2 reaches the limit when the mean squared error is `1 - limit` of the labels' variance."""
    return np.asarray((predictions.decided - targets) ** 2 > (1 - limit) * float(targets.var()))
