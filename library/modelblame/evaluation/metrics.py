"""Each task's metrics, under the names of scikit-learn's scorers without `neg_`."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from modelblame.arrays import Array, Floats, Mask
from modelblame.evaluation import culprits
from modelblame.evaluation.class_metrics import Tally, average_precision, log_loss, roc_auc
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
        with warnings.catch_warnings(action="ignore"):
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
    def squared(targets: Array, predictions: Predictions) -> Floats:
        return np.asarray((predictions.decided - targets) ** 2, float)

    return {
        "mean_absolute_error": Metric(
            lambda t, p: np.abs(p.decided - t).mean(), False, culprits.error_above
        ),
        "mean_squared_error": Metric(
            lambda t, p: squared(t, p).mean(), False, lambda t, p, limit: squared(t, p) > limit
        ),
        "coverage": _coverage(upper=task.loss_parameter >= 0.5),
        "root_mean_squared_error": Metric(
            lambda t, p: np.sqrt(squared(t, p).mean()), False, culprits.error_above
        ),
        "mean_absolute_percentage_error": Metric(
            lambda t, p: np.abs((p.decided - t) / t).mean(), False, culprits.relative_error_above
        ),
        "r2": Metric(lambda t, p: 1 - squared(t, p).mean() / t.var(), blames=culprits.r2_below),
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
    return {
        "accuracy": Metric(
            lambda t, p: np.mean(t == p.decided), counted=lambda t, p: np.ones(len(t), bool)
        ),
        **(_for_two_classes(task.positive) if task.width == 2 else _for_many_classes(task.width)),
        "log_loss": Metric(lambda t, p: log_loss(t, p.outputs), False, culprits.log_loss_above),
        "cohen_kappa": Metric(_tallied(Tally.kappa, task.width)),
    }


def _for_two_classes(positive: int) -> dict[str, Metric]:
    def of_the_positive(each: Callable[[Tally], Floats]) -> Callable[[Array, Predictions], Any]:
        return _tallied(lambda tally: each(tally)[positive], 2)

    imprecise = partial(culprits.imprecise, positive)
    return {
        "precision": Metric(
            of_the_positive(Tally.precision),
            blames=imprecise,
            counted=lambda t, p: p.decided == positive,
        ),
        "recall": Metric(
            of_the_positive(Tally.recall),
            blames=partial(culprits.false_negatives, positive),
            counted=lambda t, p: t == positive,
        ),
        "f1": Metric(of_the_positive(Tally.f1)),
        "roc_auc": _of_the_order(roc_auc, [positive]),
        "average_precision": _of_the_order(average_precision, [positive]),
        "lift": Metric(of_the_positive(Tally.lift), blames=imprecise),
    }


def _for_many_classes(classes: int) -> dict[str, Metric]:
    def macro(each: Callable[[Tally], Floats]) -> Metric:
        return Metric(_tallied(lambda tally: tally.macro(each(tally)), classes))

    return {
        "precision_macro": macro(Tally.precision),
        "recall_macro": macro(Tally.recall),
        "f1_macro": macro(Tally.f1),
        "roc_auc_ovr": _of_the_order(roc_auc, None),
        "average_precision": _of_the_order(average_precision, None),
        "lift": Metric(_tallied(lambda tally: tally.lift()[tally.labelled > 0].mean(), classes)),
    }


def _tallied(measure: Callable[[Tally], Any], classes: int) -> Callable[[Array, Predictions], Any]:
    return lambda targets, predictions: measure(Tally.of(targets, predictions.decided, classes))


def _of_the_order(function: Callable[..., Any], classes: list[int] | None) -> Metric:
    """A metric of how the probabilities order the rows, to which the threshold is nothing."""

    def against_the_rest(targets: Array, predictions: Predictions) -> Any:
        """The mean over `classes`, or over those that the rows have."""
        if len(present := np.unique(targets)) < 2:
            return np.nan
        chances = predictions.outputs
        return np.mean([function(targets == c, chances[:, c]) for c in classes or present])

    return Metric(against_the_rest, blames=partial(culprits.misranked, classes))
