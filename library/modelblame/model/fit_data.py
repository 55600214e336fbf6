"""The training set as the final estimator saw it, and its class weights."""

from dataclasses import dataclass

import numpy as np

from modelblame.arrays import Array, Estimator, Features, Floats, Ints, take
from modelblame.errors import InputError
from modelblame.model.tasks import Task
from modelblame.pieces import require_memory, size_of, width_of


@dataclass(frozen=True)
class FitData:
    """What the final estimator was trained on."""

    features: Features
    targets: Array
    weights: Floats
    task: Task
    #: For a ranker, each row's query, numbered in the order of training.
    queries: Ints | None = None

    @property
    def encoded(self) -> Floats:
        """(n, K): the targets as `Task.encode` gives them."""
        return self.task.encode(self.targets)

    def subset(self, rows: Ints | slice) -> "FitData":
        if not isinstance(rows, slice):
            require_memory(size_of(self.features), "Calibration by cross-validation")
        features = take(self.features, rows)
        queries = None if self.queries is None else self.queries[rows]
        return FitData(features, self.targets[rows], self.weights[rows], self.task, queries)

    def query_order(self) -> Ints:
        """(n,): the rows' positions, query by query. A query's rows keep their order."""
        assert self.queries is not None
        return np.argsort(self.queries, kind="stable")

    def query_sizes(self) -> Ints:
        """(queries,): how many rows each has."""
        assert self.queries is not None
        return np.unique(self.queries, return_counts=True)[1]

    def query_weights(self) -> Floats:
        """(queries,): the weight that each one's rows share."""
        assert self.queries is not None
        _, first, own = np.unique(self.queries, return_index=True, return_inverse=True)
        if (self.weights != self.weights[first][own]).any():
            raise InputError(
                "This ranker takes one weight for each query, but rows of one query have "
                "different weights. Give every row the weight of its query.",
                "weight_column",
            )
        return self.weights[first]

    def by_query(self) -> "FitData":
        """The same rows as a ranker trains on them: query by query. Others stay as they are."""
        if self.queries is None or (np.diff(self.queries) >= 0).all():
            return self
        require_memory(size_of(self.features), "A table that is not sorted by query")
        return self.subset(self.query_order())

    def require_memory(self, copies: float, subject: str) -> None:
        """Refuse a table whose features will not fit so many times, in double precision."""
        require_memory(copies * 8 * width_of(self.features) * len(self.targets), subject)

    def weighted_by(self, class_weights: Floats | None) -> Floats:
        """(n,): each row's weight, times that of its class."""
        return self.weights if class_weights is None else self.weights * class_weights[self.targets]


def class_weights(estimator: Estimator, data: FitData, weighted: bool = False) -> Floats | None:
    """One weight for each class, if the estimator was given a `class_weight`.

    "balanced" goes by the classes' numbers of rows or, if `weighted`, by their summed weights.
    """
    if not (setting := getattr(estimator, "class_weight", None)):
        return None
    if isinstance(setting, str):
        counts = class_counts(data, weighted)
        return np.asarray(counts.sum() / (len(counts) * np.maximum(counts, 1e-12)))
    labels = enumerate(estimator.classes_)
    # HistGradientBoosting has at times keyed this argument by class code.
    by_code = not any(label in setting for label in estimator.classes_)
    return np.array([setting.get(code if by_code else label, 1.0) for code, label in labels], float)


def class_counts(data: FitData, weighted: bool = False) -> Floats:
    """(classes,): the rows of each class, or their summed weights."""
    weights = data.weights if weighted else None
    return np.bincount(data.targets, weights, data.task.n_classes).astype(np.float64)
