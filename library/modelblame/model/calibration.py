"""Run a fitted calibration on scores of our choosing."""

import copy
from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin

from modelblame.arrays import Floats
from modelblame.model.links import Link, widen


class _Scores(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def decision_function(self, scores: Floats) -> Floats:
        return scores[:, 0] if scores.shape[1] == 1 else scores


class _Probabilities(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def predict_proba(self, probabilities: Floats) -> Floats:
        return probabilities


def calibrate(calibrated: Any, link: Link, scores: Floats) -> Floats:
    """scikit-learn's own code does the work, around a stand-in that echoes its input."""
    raw = hasattr(calibrated.estimator, "decision_function")
    twin = copy.copy(calibrated)
    twin.estimator = _Scores() if raw else _Probabilities()
    twin.estimator.classes_ = calibrated.estimator.classes_
    rows = scores.reshape(-1, scores.shape[-1])
    outputs: Floats = twin.predict_proba(rows if raw else widen(link.mean(rows)))
    return outputs.reshape(*scores.shape[:-1], -1)
