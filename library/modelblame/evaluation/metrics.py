"""scikit-learn's metrics, under its scorers' names without `neg_`."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import config_context, metrics

from modelblame.arrays import Array, Floats, Mask
from modelblame.evaluation import culprits
from modelblame.model.tasks import Predictions, Task
from modelblame.model.tasks.ranking import Ranking


@dataclass(frozen=True)
class Metric:
    function: Callable[[Array, Predictions], Any]
    higher_is_better: bool = True
    #: The rows that count against it.
    blames: culprits.Culprits = culprits.misclassified
    #: For a metric that is a plain share of right rows: which rows it counts.
    counted: Callable[[Array, Predictions], Mask] | None = None
    #: For a mean over a ranker's queries: their values. An interval resamples these.
    by_query: Callable[[Array, Predictions], Floats] | None = None

    def __call__(self, targets: Array, predictions: Predictions) -> float | None:
        """None where it is not defined, as recall is on rows without a positive."""
        with warnings.catch_warnings(action="ignore"), config_context(assume_finite=True):
            value = self.function(targets, predictions) if len(targets) else np.nan
        return float(value) if np.isfinite(value) else None


def metrics_for(task: Task) -> dict[str, Metric]:
    """The first is the default for a check."""
    if isinstance(task, Ranking):
        return _for_queries(task)
    own_loss = Metric(
        lambda t, p: task.losses(p.outputs, t).mean(),
        False,
        lambda t, p, limit: task.losses(p.outputs, t) > limit,
    )
    others = _for_classes(task) if task.is_classifier else _for_values(task)
    known = {task.loss_name: own_loss} | others
    return {name: known[name] for name in task.metrics}


def headline_metrics(task: Task, predictions: Predictions, targets: Array) -> dict[str, float]:
    """Those that are defined on these rows."""
    values = {name: metric(targets, predictions) for name, metric in metrics_for(task).items()}
    return {name: value for name, value in values.items() if value is not None}


def _for_values(task: Task) -> dict[str, Metric]:
    def percentage_error(targets: Array, values: Array) -> Any:
        return metrics.mean_absolute_percentage_error(targets, values) if targets.all() else np.nan

    def error(function: Callable[..., Any], blames: culprits.Culprits) -> Metric:
        return Metric(_decided(function), False, blames)

    return {
        "mean_absolute_error": error(metrics.mean_absolute_error, culprits.error_above),
        "mean_squared_error": error(
            metrics.mean_squared_error, lambda t, p, limit: (p.decided - t) ** 2 > limit
        ),
        "coverage": _coverage(upper=task.loss_parameter >= 0.5),
        "root_mean_squared_error": error(metrics.root_mean_squared_error, culprits.error_above),
        "mean_absolute_percentage_error": error(percentage_error, culprits.relative_error_above),
        "r2": Metric(_decided(metrics.r2_score, force_finite=False), blames=culprits.r2_below),
    }


def _coverage(upper: bool) -> Metric:
    """The share of labels up to the prediction. Those on the rare side count against it."""
    return Metric(
        lambda t, p: np.mean(t <= p.decided), upper, lambda t, p, _: (t > p.decided) == upper
    )


def _for_queries(task: Ranking) -> dict[str, Metric]:
    """Each is a mean over the queries, and blames whole ones."""

    def ndcg(targets: Array, predictions: Predictions) -> Floats:
        return task.within(predictions.queries).ndcg(predictions.decided, targets)

    def loss(targets: Array, predictions: Predictions) -> Floats:
        own = task.within(predictions.queries)
        return own.losses(predictions.outputs, targets)[
            np.unique(own.numbered(), return_index=True)[1]
        ]

    def over_queries(each: Callable[[Array, Predictions], Floats], sign: int) -> Metric:
        def defined(targets: Array, predictions: Predictions) -> Floats:
            values = each(targets, predictions)
            return values[~np.isnan(values)]

        def blames(targets: Array, predictions: Predictions, limit: float) -> Mask:
            worse = sign * each(targets, predictions) < sign * limit
            return np.asarray(worse[task.within(predictions.queries).numbered()])

        return Metric(lambda t, p: defined(t, p).mean(), sign > 0, blames, by_query=defined)

    return {"ndcg": over_queries(ndcg, 1), task.loss_name: over_queries(loss, -1)}


def _for_classes(task: Task) -> dict[str, Metric]:
    classes = np.arange(task.width)
    return {
        "accuracy": Metric(
            _decided(metrics.accuracy_score), counted=lambda t, p: np.ones(len(t), bool)
        ),
        **(_for_two_classes(task.positive) if len(classes) == 2 else _for_many_classes()),
        "log_loss": Metric(
            lambda t, p: metrics.log_loss(t, p.outputs, labels=classes),
            False,
            culprits.log_loss_above,
        ),
        "cohen_kappa": Metric(_decided(metrics.cohen_kappa_score)),
    }


def _for_two_classes(positive: int) -> dict[str, Metric]:
    how = {"pos_label": positive, "zero_division": np.nan}
    precision = _decided(metrics.precision_score, pos_label=positive, zero_division=0)
    imprecise = partial(culprits.imprecise, positive)
    return {
        "precision": Metric(
            precision, blames=imprecise, counted=lambda t, p: p.decided == positive
        ),
        "recall": Metric(
            _decided(metrics.recall_score, **how),
            blames=partial(culprits.false_negatives, positive),
            counted=lambda t, p: t == positive,
        ),
        "f1": Metric(_decided(metrics.f1_score, **how)),
        "roc_auc": _of_the_order(metrics.roc_auc_score, [positive]),
        "average_precision": _of_the_order(metrics.average_precision_score, [positive]),
        "lift": Metric(lambda t, p: precision(t, p) / np.mean(t == positive), blames=imprecise),
    }


def _for_many_classes() -> dict[str, Metric]:
    def lift(targets: Array, decided: Array) -> Any:
        present, counts = np.unique(targets, return_counts=True)
        each = metrics.precision_score(targets, decided, labels=present, average=None)
        return np.mean(each / counts * len(targets))

    how = {"average": "macro", "zero_division": 0}
    return {
        "precision_macro": Metric(_decided(metrics.precision_score, **how)),
        "recall_macro": Metric(_decided(metrics.recall_score, **how)),
        "f1_macro": Metric(_decided(metrics.f1_score, **how)),
        "roc_auc_ovr": _of_the_order(metrics.roc_auc_score, None),
        "average_precision": _of_the_order(metrics.average_precision_score, None),
        "lift": Metric(_decided(lift)),
    }


def _decided(function: Callable[..., Any], **settings: Any) -> Callable[[Array, Predictions], Any]:
    return lambda targets, predictions: function(targets, predictions.decided, **settings)


def _of_the_order(function: Callable[..., Any], classes: list[int] | None) -> Metric:
    """A metric of how the probabilities order the rows, to which the threshold is nothing."""

    def against_the_rest(targets: Array, predictions: Predictions) -> Any:
        """The mean over `classes`, or over those that the rows have."""
        if len(present := np.unique(targets)) < 2:
            return np.nan
        chances = predictions.outputs
        return np.mean([function(targets == c, chances[:, c]) for c in classes or present])

    return Metric(against_the_rest, blames=partial(culprits.misranked, classes))
