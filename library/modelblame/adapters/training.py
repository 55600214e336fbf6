"""Train another model with a fitted one's settings, through its adapters."""

from typing import Any

import numpy as np
from sklearn.base import clone

from modelblame.adapters import DEFAULT_LIBRARY, adapter_of, library_of
from modelblame.adapters.protocols import (
    LosesSettings,
    RecallsFitArguments,
    Retrains,
    Trainer,
    TrainsNatively,
)
from modelblame.adapters.scikit_learn.templates import fit_target
from modelblame.arrays import Estimator, Floats
from modelblame.model.fit_data import FitData


def train(fitted: Estimator, data: FitData, seed: int | None) -> Estimator:
    """A model of the same class, fitted on `data`. A `seed` replaces the model's own."""
    labels = np.asarray(fitted.classes_)[data.targets] if data.is_classifier else data.targets
    unfitted = _seeded(_template(fitted), seed)
    arguments = _fit_arguments(fitted, data.weights)
    try:
        unfitted.fit(data.features, labels, **arguments)
    except ValueError:
        if not getattr(fit_target(unfitted)[1], "warm_start", False):
            raise
        # Steps fitted on other rows may give other columns than the starting coefficients have.
        unfitted = clone(unfitted)
        unfitted.fit(data.features, labels, **arguments)
    return unfitted


def native_trainer(estimator: Estimator) -> Trainer | None:
    """The only way to train a native booster, and for some other estimators a faster one."""
    adapter = adapter_of(estimator)
    return adapter.trainer(estimator) if isinstance(adapter, TrainsNatively) else None


def assumed_settings(estimator: Estimator) -> list[str]:
    """What training a final estimator again must assume, as `name=value`."""
    adapter = adapter_of(estimator)
    return adapter.assumed_settings(estimator) if isinstance(adapter, LosesSettings) else []


def _template(fitted: Estimator) -> Estimator:
    adapter = adapter_of(fitted)
    return adapter.template(fitted, _template) if isinstance(adapter, Retrains) else clone(fitted)


def _fit_arguments(fitted: Estimator, weights: Floats) -> dict[str, Any]:
    prefix, target = fit_target(fitted)
    arguments: dict[str, Any] = {} if (weights == 1).all() else {"sample_weight": weights}
    if isinstance(adapter := adapter_of(target), RecallsFitArguments):
        arguments |= adapter.fit_arguments(target)
    return {prefix + name: value for name, value in arguments.items()}


def _seeded(unfitted: Estimator, seed: int | None) -> Estimator:
    """Set the seeds in place. Without any, two refits would differ by more than their data.

    Only scikit-learn takes a missing seed to mean a new one every time.
    """
    parameters = unfitted.get_params()
    for name, value in parameters.items():
        path, _, last = name.rpartition("__")
        if last == "random_state":
            owner = parameters[path] if path else unfitted
            if seed is not None or (value is None and library_of(owner) == DEFAULT_LIBRARY):
                unfitted.set_params(**{name: seed or 0})
    return unfitted
