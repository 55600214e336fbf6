"""Read from a fitted model which labels, and how few rows, it could be trained on again."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from modelblame.adapters.inspection import submodels_of
from modelblame.adapters.training import takes_weights
from modelblame.arrays import Array, Estimator
from modelblame.contract.signature import LARGEST_NUMBER
from modelblame.data.decisions.trainable import TrainingLimits
from modelblame.model.deployed import Model
from modelblame.model.lineage import is_a
from modelblame.model.native import NativeBooster
from modelblame.model.submodel import Submodel
from modelblame.model.tasks.ranking import Ranking

_ABOVE_ZERO = math.nextafter(0, 1)
#: The labels that a loss takes, under its names in scikit-learn and the boosting libraries.
_RANGES = {
    **dict.fromkeys(("poisson", "count:poisson", "tweedie", "reg:tweedie"), (0.0, math.inf)),
    **dict.fromkeys(("gamma", "reg:gamma"), (_ABOVE_ZERO, math.inf)),
    **dict.fromkeys(("reg:logistic", "cross_entropy", "xentropy"), (0.0, 1.0)),
    "reg:squaredlogerror": (math.nextafter(-1, 0), math.inf),
}


def limits_of(model: Model, targets: Array) -> TrainingLimits:
    """`targets` are those that the model was trained on, so all of them are within its limits."""
    submodels = submodels_of(model.fitted)
    neighbours = (_settings(own.estimator).get("n_neighbors") or 0 for own in submodels)
    folds = len(submodels)  # Cross-validated calibration has a submodel for each fold.
    rows = max(2, folds, *neighbours)
    limits = TrainingLimits(
        fewest_rows=rows, takes_weights=all(takes_weights(own.estimator) for own in submodels)
    )
    if model.task.is_classifier:
        return replace(limits, fewest_of_a_class=folds)

    if isinstance(task := model.task, Ranking):
        highest = len(task.grade_gains) - 1 if task.grade_gains else limits.highest
        return replace(limits, lowest=0.0, highest=highest, whole=bool((targets % 1 == 0).all()))

    first = submodels[0]
    allows = partial(_allows, first, *_RANGES.get(_loss(first.estimator), (-math.inf, math.inf)))

    lowest = _last_allowed(allows, float(targets.min()), -LARGEST_NUMBER)
    highest = _last_allowed(allows, float(targets.max()), LARGEST_NUMBER)
    return replace(limits, lowest=lowest, highest=highest)


def _allows(submodel: Submodel, lowest: float, highest: float, label: float) -> bool:
    """`lowest` and `highest` bound the label once it has been transformed."""
    try:
        [fitted] = submodel.rescale("transform", np.array([label]))
    except Exception:  # noqa: BLE001 - the user's transformer may refuse a label in any way
        return False
    return bool(np.isfinite(fitted) and lowest <= fitted <= highest)


def _last_allowed(allows: Callable[[float], bool], inside: float, outside: float) -> float:
    """The allowed float that is nearest to `outside`, by bisection over the floats in order."""
    if allows(outside):
        return outside
    good, bad = _rank(inside), _rank(outside)
    while abs(good - bad) > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if allows(_float(middle)) else (good, middle)
    return _float(good)


def _rank(value: float) -> int:
    """How many floats lie between zero and the value, with its sign."""
    return int(np.sign(value)) * int(np.float64(abs(value)).view(np.int64))


def _float(rank: int) -> float:
    return math.copysign(np.int64(abs(rank)).view(np.float64), rank)


def _loss(estimator: Estimator) -> str:
    """The name of its loss in lower case, without any arguments."""
    if isinstance(estimator, NativeBooster):
        return estimator.objective
    settings = _settings(estimator)
    if is_a(estimator, "sklearn.PoissonRegressor"):
        return "poisson"
    if is_a(estimator, "sklearn.GammaRegressor"):
        return "gamma"
    if is_a(estimator, "sklearn.TweedieRegressor") and settings["power"] >= 1:
        return "gamma" if settings["power"] >= 2 else "poisson"
    names = (settings.get(name) for name in ("objective", "loss_function", "loss", "criterion"))
    name = next((name.lower() for name in names if isinstance(name, str)), "")
    return "tweedie" if name.startswith("tweedie:") else name


def _settings(estimator: Estimator) -> dict[str, Any]:
    """Empty for a model that does not follow scikit-learn's conventions."""
    try:
        return dict(estimator.get_params(deep=False))
    except (AttributeError, TypeError):
        return {}
