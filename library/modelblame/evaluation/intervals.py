"""95% intervals: Wilson's for a share of rows, and a percentile bootstrap for the rest."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.stats import binomtest

from modelblame.arrays import Array, Ints
from modelblame.evaluation.metrics import Metric
from modelblame.model.tasks import Predictions

Interval: TypeAlias = tuple[float, float] | tuple[None, None]

_RESAMPLES = 300
_MOST_DRAWN = 10_000


def interval(metric: Metric, targets: Array, predictions: Predictions, seed: int) -> Interval:
    """Wilson's score interval (1927) for a share of rows, else a percentile bootstrap."""
    if metric.by_query is not None:
        each = metric.by_query(targets, predictions)
        return bootstrap(lambda own: float(each[own].mean()) if len(own) else None, len(each), seed)
    if metric.counted is None:
        return bootstrap(lambda rows: metric(targets[rows], predictions[rows]), len(targets), seed)
    right = (targets == predictions.decided)[metric.counted(targets, predictions)]
    if not len(right):
        return None, None
    low, high = binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson")
    return float(low), float(high)


def bootstrap(measure: Callable[[Ints], float | None], total: int, seed: int) -> Interval:
    """The percentile bootstrap (Efron 1979) of a function of row positions.

    Past 10,000 rows, resamples stay that size, and their spread is scaled down to the whole.
    """
    value, size = measure(np.arange(total)), min(total, _MOST_DRAWN)
    if value is None or total < 2:
        return None, None
    random = np.random.default_rng(seed)
    drawn = (measure(random.integers(total, size=size)) for _ in range(_RESAMPLES))
    if len(values := [found for found in drawn if found is not None]) < _RESAMPLES / 2:
        return None, None
    low, high = value + (np.quantile(values, [0.025, 0.975]) - value) * np.sqrt(size / total)
    return min(float(low), value), max(float(high), value)
