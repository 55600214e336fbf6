"""Split a model into its preprocessing and the rest, so that the preprocessing need run only once.

A classifier is asked for its probabilities and for its decisions, and a question also needs the
features themselves. Each would otherwise pass through the same steps.
"""

from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelblame.arrays import Estimator, Features
from modelblame.model.lineage import PREDICTING, is_a, lookup

#: Wrappers that hand their input, as it is, to the estimator in this attribute.
_HOLDERS = {
    "sklearn.BaseSearchCV": "best_estimator_",
    "sklearn.BaseThresholdClassifier": "estimator_",
    "sklearn.FrozenEstimator": "estimator",
    "sklearn.TransformedTargetRegressor": "regressor_",
}


@dataclass(frozen=True)
class Preprocessing:
    #: The first steps of the model's submodel. There are none if the model may treat them in its
    #: own way, as a subclass may.
    steps: tuple[Estimator, ...]
    #: Given what the steps return, it answers as the whole model does.
    rest: Estimator

    @classmethod
    def of(cls, fitted: Estimator) -> "Preprocessing":
        steps, rest = _split(fitted)
        return cls(steps, _OnCopies(rest) if steps else fitted)

    def run(self, inputs: Features) -> Features:
        for step in self.steps:
            inputs = step.transform(inputs)
        return inputs


def _split(fitted: Estimator) -> tuple[tuple[Estimator, ...], Estimator]:
    library = type(fitted).__module__.partition(".")[0]
    if library not in ("sklearn", "imblearn") or PREDICTING & vars(fitted).keys():
        return (), fitted
    if is_a(fitted, "sklearn.Pipeline"):
        *given, final = (step for _, step in fitted.steps)
        later, rest = _split(final)
        # A sampler acts only in training.
        own = [s for s in given if not (s in (None, "passthrough") or hasattr(s, "fit_resample"))]
        return (*own, *later), rest
    if (holder := lookup(_HOLDERS, fitted)) and holder in vars(fitted):
        steps, inner = _split(getattr(fitted, holder))
        if steps:
            setattr(wrapper := copy(fitted), holder, inner)
            return steps, wrapper
    return (), fitted


class _OnCopies:
    """An estimator may change its input in place, so each call gets a copy of the features."""

    def __init__(self, estimator: Estimator) -> None:
        self._estimator = estimator

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._estimator, name)
        if name not in PREDICTING:
            return found
        return lambda features: found(_copy_of(features))


def _copy_of(features: Features) -> Features:
    if isinstance(features, np.ndarray):
        return features.copy(order="K")  # In another order, a product would round differently.
    return features.copy() if hasattr(features, "copy") else features
