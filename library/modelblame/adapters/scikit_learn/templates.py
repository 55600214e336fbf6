"""An unfitted copy of a model: the same settings and seed, with every search already settled."""

import copy
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from sklearn import linear_model
from sklearn.base import clone
from sklearn.model_selection import FixedThresholdClassifier

from modelblame.adapters.protocols import Template
from modelblame.arrays import Estimator
from modelblame.model.lineage import is_a

Settler: TypeAlias = Callable[[Estimator, Template], Estimator]


def fit_target(fitted: Estimator) -> tuple[str, Estimator]:
    """The estimator that a template passes the arguments of `fit` on to, and their prefix."""
    if is_a(fitted, "sklearn.BaseSearchCV", "sklearn.FrozenEstimator"):
        return fit_target(getattr(fitted, "best_estimator_", fitted.estimator))
    if is_a(fitted, "sklearn.Pipeline"):
        name, final = fitted.steps[-1]
        prefix, target = fit_target(final)
        return f"{name}__{prefix}", target
    if is_a(fitted, "sklearn.TransformedTargetRegressor"):
        return fit_target(fitted.regressor_)
    return "", fitted


def _pipeline(fitted: Estimator, template: Template) -> Estimator:
    *steps, (name, final) = fitted.steps
    unfitted = copy.copy(fitted)
    unfitted.steps = [*((n, clone(step, safe=False)) for n, step in steps), (name, template(final))]
    unfitted.memory = None  # A cache folder on the machine that trained it.
    return unfitted


def _tuned_threshold(fitted: Estimator, template: Template) -> Estimator:
    return FixedThresholdClassifier(
        template(fitted.estimator_),
        threshold=float(fitted.best_threshold_),
        pos_label=fitted._curve_scorer._get_pos_label(),
        response_method=fitted.response_method,
    )


def _around(parameter: str, inner: Callable[[Estimator], Estimator]) -> Settler:
    return lambda fitted, template: clone(fitted).set_params(**{parameter: template(inner(fitted))})


def _without_search(kind: type, **chosen: str) -> Settler:
    """The plain estimator that a cross-validated one ends by fitting."""

    def settle(fitted: Estimator, template: Template) -> Estimator:
        plain = kind()
        settings = {k: v for k, v in fitted.get_params().items() if k in plain.get_params()}
        for name, attribute in chosen.items():
            if (value := np.ravel(getattr(fitted, attribute, [None]))[0]) is not None:
                settings[name] = float(value)
        if settings.get("precompute") == "auto":
            settings["precompute"] = False
        return plain.set_params(**settings)

    return settle


SETTLERS: dict[str, Settler] = {
    "sklearn.Pipeline": _pipeline,
    "sklearn.BaseSearchCV": lambda fitted, template: template(fitted.best_estimator_),
    "sklearn.FrozenEstimator": lambda fitted, template: template(fitted.estimator),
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
    "sklearn.GaussianProcessRegressor": lambda fitted, template: clone(fitted).set_params(
        kernel=fitted.kernel_, optimizer=None
    ),
}
