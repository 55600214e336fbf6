"""scikit-learn's metrics, under its scorers' names without `neg_`."""

import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from sklearn import metrics

from modelblame.arrays import Array
from modelblame.model.objective import Objective, Predictions

Metric: TypeAlias = Callable[[Array, Predictions], Any]


def metrics_for(objective: Objective) -> dict[str, Metric]:
    if not objective.n_classes:
        return {
            "mean_absolute_error": _on_decisions(metrics.mean_absolute_error),
            "root_mean_squared_error": _on_decisions(metrics.root_mean_squared_error),
            "r2": _on_decisions(metrics.r2_score),
        }
    how = {"pos_label": objective.positive} if objective.n_classes == 2 else {"average": "macro"}
    suffix = "" if objective.n_classes == 2 else "_macro"
    return {
        "accuracy": _on_decisions(metrics.accuracy_score),
        f"precision{suffix}": _on_decisions(metrics.precision_score, **how, zero_division=0),
        f"recall{suffix}": _on_decisions(metrics.recall_score, **how, zero_division=0),
        f"f1{suffix}": _on_decisions(metrics.f1_score, **how, zero_division=0),
    }


def _on_decisions(function: Callable[..., Any], **settings: Any) -> Metric:
    return lambda targets, predictions: function(targets, predictions.decided, **settings)


def headline_metrics(
    objective: Objective, predictions: Predictions, targets: Array
) -> dict[str, float]:
    """Those that are defined on these rows."""
    with warnings.catch_warnings(action="ignore"):
        values = {
            name: metric(targets, predictions) for name, metric in metrics_for(objective).items()
        }
    return {name: float(value) for name, value in values.items() if np.isfinite(value)}
