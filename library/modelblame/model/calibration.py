"""Run a fitted calibration on margins of our choosing."""

import copy
from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin

from modelblame.arrays import Floats
from modelblame.model.links import Link, widen


class _Margins(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def decision_function(self, margins: Floats) -> Floats:
        return margins[:, 0] if margins.shape[1] == 1 else margins


class _Probabilities(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def predict_proba(self, probabilities: Floats) -> Floats:
        return probabilities


def calibrate(calibrated: Any, link: Link, margins: Floats) -> Floats:
    """scikit-learn's own code does the work, around a stand-in that echoes its input."""
    raw = hasattr(calibrated.estimator, "decision_function")
    twin = copy.copy(calibrated)
    twin.estimator = _Margins() if raw else _Probabilities()
    twin.estimator.classes_ = calibrated.estimator.classes_
    rows = margins.reshape(-1, margins.shape[-1])
    outputs: Floats = twin.predict_proba(rows if raw else widen(link.mean(rows)))
    return outputs.reshape(*margins.shape[:-1], -1)
