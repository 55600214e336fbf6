"""The training set as the final estimator saw it, and its class weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from modelblame.arrays import Array, Estimator, Features, Floats
from modelblame.model.links import encode


@dataclass(frozen=True)
class Sample:
    """What the final estimator was trained on. `n_classes` is 0 for regression."""

    features: Features
    targets: Array
    weights: Floats
    n_classes: int

    @property
    def encoded(self) -> Floats:
        return encode(self.targets, self.n_classes)

    def weighted_by(self, class_weights: Floats | None) -> Floats:
        return self.weights if class_weights is None else self.weights * class_weights[self.targets]


def class_weights(setting: Any, estimator: Estimator, counts: Floats) -> Floats | None:
    """One weight for each class, from a `class_weight` argument and the classes' sizes."""
    if setting is None:
        return None
    if isinstance(setting, str):
        return np.asarray(counts.sum() / (len(counts) * np.maximum(counts, 1e-12)))
    labels = enumerate(estimator.classes_)
    # HistGradientBoosting has at times keyed this argument by class code.
    by_code = not any(label in setting for label in estimator.classes_)
    return np.array([setting.get(code if by_code else label, 1.0) for code, label in labels], float)


def class_counts(sample: Sample, weighted: bool = False) -> Floats:
    weights = sample.weights if weighted else None
    return np.bincount(sample.targets, weights, sample.n_classes).astype(np.float64)
