"""An unfitted copy of a model: the same settings and seed, with every search already settled."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import linear_model
from sklearn.base import clone
from sklearn.model_selection import FixedThresholdClassifier

from modelblame.arrays import Estimator
from modelblame.model.lineage import is_a, lookup
from modelblame.model.native import categorical_columns


def template(fitted: Estimator) -> Estimator:
    return (lookup(_SETTLERS, fitted) or clone)(fitted)


def fit_arguments(fitted: Estimator, weights: Any) -> dict[str, Any]:
    """What `fit` needs beyond the rows, routed to the final estimator of the model's template."""
    if is_a(fitted, "sklearn.BaseSearchCV", "sklearn.FrozenEstimator"):
        return fit_arguments(getattr(fitted, "best_estimator_", fitted.estimator), weights)
    if is_a(fitted, "sklearn.Pipeline"):
        name, final = fitted.steps[-1]
        return {f"{name}__{key}": value for key, value in fit_arguments(final, weights).items()}
    if is_a(fitted, "sklearn.TransformedTargetRegressor"):
        return fit_arguments(fitted.regressor_, weights)
    arguments = {} if weights is None else {"sample_weight": weights}
    if is_a(fitted, "lightgbm.LGBMModel") and (columns := categorical_columns(fitted.booster_)):
        arguments["categorical_feature"] = columns
    return arguments


def seeded(unfitted: Estimator, seed: int, only_unseeded: bool) -> Estimator:
    """Set the seeds in place. Only scikit-learn treats a missing seed as a new one every time."""
    parameters = unfitted.get_params()
    if is_a(unfitted, "catboost.CatBoost") and not only_unseeded:
        name = "random_state" if "random_state" in parameters else "random_seed"
        return unfitted.set_params(**{name: seed})
    for name, value in parameters.items():
        path, _, last = name.rpartition("__")
        owner = parameters[path] if path else unfitted
        unseeded = value is None and not is_a(owner, "lightgbm.LGBMModel", "xgboost.XGBModel")
        if last == "random_state" and (unseeded or not only_unseeded):
            unfitted.set_params(**{name: seed})
    return unfitted


def _pipeline(fitted: Estimator) -> Estimator:
    *steps, (name, final) = fitted.steps
    unfitted = copy.copy(fitted)
    unfitted.steps = [*((n, clone(step, safe=False)) for n, step in steps), (name, template(final))]
    unfitted.memory = None  # A cache folder on the machine that trained it.
    return unfitted


def _tuned_threshold(fitted: Estimator) -> Estimator:
    return FixedThresholdClassifier(
        template(fitted.estimator_),
        threshold=float(fitted.best_threshold_),
        pos_label=fitted._curve_scorer._get_pos_label(),
        response_method=fitted.response_method,
    )


def _around(parameter: str, inner: Callable[[Estimator], Estimator]) -> Callable[[Estimator], Any]:
    return lambda fitted: clone(fitted).set_params(**{parameter: template(inner(fitted))})


def _without_search(kind: type, **chosen: str) -> Callable[[Estimator], Estimator]:
    """The plain estimator that a cross-validated one ends by fitting."""

    def settle(fitted: Estimator) -> Estimator:
        plain = kind()
        settings = {k: v for k, v in fitted.get_params().items() if k in plain.get_params()}
        for name, attribute in chosen.items():
            if (value := np.ravel(getattr(fitted, attribute, [None]))[0]) is not None:
                settings[name] = float(value)
        if settings.get("precompute") == "auto":
            settings["precompute"] = False
        return plain.set_params(**settings)

    return settle


def _lightgbm(fitted: Estimator) -> Estimator:
    unfitted = clone(fitted)
    if rounds := fitted.best_iteration_:  # We lack the rows that early stopping watched.
        stopping = ("early_stopping_round", "early_stopping_rounds", "n_iter_no_change")
        unfitted.set_params(
            n_estimators=rounds, **{n: 0 for n in stopping if n in fitted.get_params()}
        )
    return unfitted


def _xgboost(fitted: Estimator) -> Estimator:
    unfitted = clone(fitted).set_params(early_stopping_rounds=None, callbacks=None)
    best = fitted.get_booster().attr("best_iteration")
    return unfitted.set_params(n_estimators=int(best) + 1) if best else unfitted


def _catboost(fitted: Estimator) -> Estimator:
    synonyms = ("n_estimators", "num_trees", "num_boost_round", "eta", "silent", "logging_level")
    stopping = ("early_stopping_rounds", "use_best_model", "od_type", "od_wait")
    settings = {k: v for k, v in fitted.get_params().items() if k not in (*synonyms, *stopping)}
    settings |= {
        "iterations": fitted.tree_count_,
        "learning_rate": fitted.learning_rate_,
        "cat_features": fitted.get_cat_feature_indices() or None,
        "verbose": False,
        "allow_writing_files": False,
    }
    return type(fitted)(**settings)


_SETTLERS: dict[str, Callable[[Estimator], Estimator]] = {
    "sklearn.Pipeline": _pipeline,
    "sklearn.BaseSearchCV": lambda fitted: template(fitted.best_estimator_),
    "sklearn.FrozenEstimator": lambda fitted: template(fitted.estimator),
    "sklearn.TunedThresholdClassifierCV": _tuned_threshold,
    "sklearn.FixedThresholdClassifier": _around(
        "estimator", lambda fitted: getattr(fitted, "estimator_", fitted.estimator)
    ),
    "sklearn.CalibratedClassifierCV": _around(
        "estimator", lambda fitted: fitted.calibrated_classifiers_[0].estimator
    ),
    "sklearn.TransformedTargetRegressor": _around("regressor", lambda fitted: fitted.regressor_),
    "sklearn.RidgeCV": _without_search(linear_model.Ridge, alpha="alpha_"),
    "sklearn.LassoCV": _without_search(linear_model.Lasso, alpha="alpha_"),
    "sklearn.ElasticNetCV": _without_search(
        linear_model.ElasticNet, alpha="alpha_", l1_ratio="l1_ratio_"
    ),
    "sklearn.LogisticRegressionCV": _without_search(
        linear_model.LogisticRegression, C="C_", l1_ratio="l1_ratio_"
    ),
    "sklearn.GaussianProcessRegressor": lambda fitted: clone(fitted).set_params(
        kernel=fitted.kernel_, optimizer=None
    ),
    "lightgbm.LGBMModel": _lightgbm,
    "xgboost.XGBModel": _xgboost,
    "catboost.CatBoost": _catboost,
}
