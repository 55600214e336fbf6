"""The training set as the final estimator saw it, and its class weights."""

from dataclasses import dataclass

import numpy as np

from modelblame.arrays import Array, Estimator, Features, Floats, Ints, take
from modelblame.model.tasks import Task
from modelblame.pieces import require_memory, size_of, width_of


@dataclass(frozen=True)
class FitData:
    """What the final estimator was trained on."""

    features: Features
    targets: Array
    weights: Floats
    task: Task

    @property
    def encoded(self) -> Floats:
        """(n, K): the targets as `Task.encode` gives them."""
        return self.task.encode(self.targets)

    def subset(self, rows: Ints | slice) -> "FitData":
        if not isinstance(rows, slice):
            require_memory(size_of(self.features), "Calibration by cross-validation")
        features = take(self.features, rows)
        return FitData(features, self.targets[rows], self.weights[rows], self.task)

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
