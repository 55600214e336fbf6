"""An unfitted copy of a model: the same settings and seed, with every search already settled."""

import copy
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy import sparse
from sklearn import linear_model
from sklearn.base import clone
from sklearn.model_selection import FixedThresholdClassifier

from modelblame.adapters.protocols import Template
from modelblame.arrays import Estimator, Floats
from modelblame.model.lineage import is_a, overrides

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
        if overrides(fitted, ("sklearn",)):  # The plain estimator would lose what a subclass does.
            return clone(fitted)
        plain = kind()
        settings = {k: v for k, v in fitted.get_params().items() if k in plain.get_params()}
        for name, attribute in chosen.items():
            if (value := np.ravel(getattr(fitted, attribute, [None]))[0]) is not None:
                settings[name] = float(value)
        if settings.get("precompute") == "auto":
            settings["precompute"] = False
        return plain.set_params(**settings)

    return settle


def _logistic_cv(fitted: Estimator, template: Template) -> Estimator:
    """Its last fit starts from the mean of the folds' coefficients, and stops short of the optimum.

    So only a fit from the same start ends at the same place.
    """
    settle = _without_search(linear_model.LogisticRegression, C="C_", l1_ratio="l1_ratio_")
    plain = settle(fitted, template)
    if not fitted.refit or hasattr(plain, "Cs"):
        return plain
    ratios = list(np.ravel(fitted.l1_ratios_))
    ratio = ratios.index(np.ravel(fitted.l1_ratio_)[0]) if len(ratios) > 1 else 0
    strength = np.abs(fitted.Cs_ - plain.C).argmin()
    if isinstance(paths := fitted.coefs_paths_, dict):  # By class: (folds, Cs, [ratios,] columns).
        paths = np.array(list(paths.values()))
        paths = paths.reshape(*paths.shape[:3], len(ratios), -1)
        start = paths[:, :, strength, ratio].mean(axis=1)
    else:
        start = paths[:, ratio, strength].mean(axis=0)
    width = fitted.n_features_in_
    return _starting_from(plain, start[:, :width], start[:, width:].sum(axis=1))


def _logistic(fitted: Estimator, template: Template) -> Estimator:
    """One that was warm-started does not record where from. Where it ended will serve."""
    if not fitted.warm_start or sparse.issparse(fitted.coef_):
        return clone(fitted)
    return _starting_from(clone(fitted), fitted.coef_.copy(), fitted.intercept_.copy())


def _starting_from(unfitted: Estimator, coef: Floats, intercept: Floats) -> Estimator:
    unfitted.coef_, unfitted.intercept_ = coef, intercept
    return unfitted.set_params(warm_start=True)


def _voting(fitted: Estimator, template: Template) -> Estimator:
    voters = [
        (name, voter if voter == "drop" else template(fitted.named_estimators_[name]))
        for name, voter in fitted.estimators
    ]
    return clone(fitted).set_params(estimators=voters)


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
    "sklearn.RidgeClassifierCV": _without_search(linear_model.RidgeClassifier, alpha="alpha_"),
    "sklearn.LassoCV": _without_search(linear_model.Lasso, alpha="alpha_"),
    "sklearn.ElasticNetCV": _without_search(
        linear_model.ElasticNet, alpha="alpha_", l1_ratio="l1_ratio_"
    ),
    "sklearn.LogisticRegressionCV": _logistic_cv,
    "sklearn.LogisticRegression": _logistic,
    "sklearn._BaseVoting": _voting,
    "sklearn.GaussianProcessRegressor": lambda fitted, template: clone(fitted).set_params(
        kernel=fitted.kernel_, optimizer=None
    ),
}
