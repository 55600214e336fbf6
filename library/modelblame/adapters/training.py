"""Train another model with a fitted one's settings, through its adapters."""

from collections.abc import Mapping, Sequence
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import clone

from modelblame.adapters import DEFAULT_LIBRARY, adapter_of, library_of
from modelblame.adapters.protocols import (
    LosesSettings,
    OwnTable,
    RecallsFitArguments,
    Retrains,
    Trainer,
    TrainsNatively,
)
from modelblame.adapters.rankers import query_arguments, weighs_queries
from modelblame.adapters.scikit_learn.templates import fit_target
from modelblame.arrays import Array, Estimator
from modelblame.model.fit_data import FitData
from modelblame.model.native import NativeBooster

# LightGBM and XGBoost let the other two names override the first.
_SEEDS = ("random_state", "seed", "random_seed")


def train(
    fitted: Estimator,
    data: FitData,
    seed: int | None,
    parameters: Mapping[str, Any] | None = None,
    labels: Array | None = None,
) -> Estimator:
    """A model of the same class, fitted on `data`. `seed` and `parameters` replace its own.

    For a model with several outputs, `labels` has a column for each, and replaces the targets.
    """
    data = data.by_query()
    if labels is None:
        labels = (
            np.asarray(fitted.classes_)[data.targets] if data.task.is_classifier else data.targets
        )
    unfitted = _template(fitted)
    unfitted = _seeded(unfitted.set_params(**parameters) if parameters else unfitted, seed)
    arguments = _fit_arguments(fitted, data)
    try:
        unfitted.fit(data.features, labels, **arguments)
    except ValueError:
        if not getattr(fit_target(unfitted)[1], "warm_start", False):
            raise
        # Steps fitted on other rows may give other columns than the starting coefficients have.
        unfitted = clone(unfitted)
        unfitted.fit(data.features, labels, **arguments)
    return unfitted


def earlier_parameters(
    old: Estimator, new: Estimator, settings: Sequence[str]
) -> dict[str, Any] | None:
    """What `train` needs to set these of `new`'s settings back. None unless all are parameters.

    Settings are named as in a diff: `estimator.model.C` is the parameter `model__C`.
    """
    names = [own.removeprefix("estimator.").replace(".", "__") for own in settings]
    if not (hasattr(old, "get_params") and hasattr(new, "get_params")):
        return None
    try:
        before, after = (_template(own).get_params() for own in (old, new))
    except (TypeError, RuntimeError, AttributeError):  # It cannot be cloned.
        return None
    if not all(name in before or name in after for name in names):
        return None
    return {name: before.get(name) for name in names}


def is_seed(setting: str) -> bool:
    return setting.rpartition(".")[2] in _SEEDS


def native_trainer(estimator: Estimator, trained_on: OwnTable) -> Trainer | None:
    """The only way to train a native booster, and for some other estimators a faster one."""
    adapter = adapter_of(estimator)
    return adapter.trainer(estimator, trained_on) if isinstance(adapter, TrainsNatively) else None


def assumed_settings(estimator: Estimator) -> list[str]:
    """What training a final estimator again must assume, as `name=value`."""
    adapter = adapter_of(estimator)
    return adapter.assumed_settings(estimator) if isinstance(adapter, LosesSettings) else []


def takes_weights(estimator: Estimator) -> bool:
    """False if a final estimator's `fit` is known to have no place for the rows' weights."""
    if weighs_queries(estimator):
        return False
    if library_of(estimator) != DEFAULT_LIBRARY or not hasattr(estimator, "fit"):
        return True
    parameters = signature(estimator.fit).parameters.values()
    return any(own.name == "sample_weight" or own.kind is own.VAR_KEYWORD for own in parameters)


def lacks_seed(fitted: Estimator) -> bool:
    """Whether some part of it was trained without a seed, or with a generator that has moved on."""
    if isinstance(fitted, NativeBooster):
        return False
    seeds = _seeds(_template(fitted)).values()
    return any(
        s is None or isinstance(s, np.random.RandomState | np.random.Generator) for s in seeds
    )


def _template(fitted: Estimator) -> Estimator:
    adapter = adapter_of(fitted)
    return adapter.template(fitted, _template) if isinstance(adapter, Retrains) else clone(fitted)


def _fit_arguments(fitted: Estimator, data: FitData) -> dict[str, Any]:
    (prefix, target), weights = fit_target(fitted), data.weights
    arguments: dict[str, Any] = {} if (weights == 1).all() else {"sample_weight": weights}
    if data.queries is not None:
        arguments = query_arguments(target, data)
    if isinstance(adapter := adapter_of(target), RecallsFitArguments):
        arguments |= adapter.fit_arguments(target)
    return {prefix + name: value for name, value in arguments.items()}


def _seeded(unfitted: Estimator, seed: int | None) -> Estimator:
    """Set the seeds in place. Without any, two refits would differ by more than their data."""
    for name, value in _seeds(unfitted).items():
        if seed is not None or value is None:
            unfitted.set_params(**{name: seed or 0})
    return unfitted


def _seeds(unfitted: Estimator) -> dict[str, Any]:
    """Its seeds by parameter. None marks one that is drawn anew for every training.

    That is how scikit-learn reads a missing seed. The boosting libraries have a fixed default,
    which is given here as `...`.
    """
    parameters, seeds = unfitted.get_params(), {}
    for name, value in parameters.items():
        path, _, last = name.rpartition("__")
        if last in _SEEDS:
            owner = parameters[path] if path else unfitted
            seeds[name] = ... if value is None and library_of(owner) != DEFAULT_LIBRARY else value
    return seeds
