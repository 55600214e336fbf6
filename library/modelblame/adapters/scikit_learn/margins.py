"""Linear models that fit one margin at a time: SGD, SVMs, RidgeClassifier and robust regression."""

from dataclasses import replace

import numpy as np

from modelblame.adapters.scikit_learn.linear import (
    BALANCES_WEIGHTS,
    coefficients,
    is_solved_directly,
    ridge_fit,
    solving_of,
)
from modelblame.arrays import Estimator, Floats, as_matrix, spaced, take
from modelblame.errors import Unsupported
from modelblame.influence.combined import against_the_rest
from modelblame.influence.family import Reweighting
from modelblame.influence.linear import LinearFit
from modelblame.influence.margin_losses import LOSSES, ClassMargin, Margins, ValueMargin
from modelblame.influence.stationarity import Solving, check_stationarity
from modelblame.model.fit_data import FitData, class_weights
from modelblame.model.links import ClassLink, Link, Logit, Normalised, Ramp

_CHECKED_ROWS = 2000
# As multiples of the error and the mean hinge loss that weights of zero give. The default steps
# of SGDClassifier leave a hinge loss of up to about 20 on a small, scaled table.
_DIVERGED_ERROR, _DIVERGED_HINGE = 2, 200


def stochastic(model: Estimator, data: FitData) -> Margins:
    """SGDClassifier and SGDRegressor: the mean loss, with a penalty of strength `alpha`."""
    if model.loss not in LOSSES or model.learning_rate in ("pa1", "pa2"):
        raise Unsupported("it follows an update rule, and minimises no penalised loss")
    if _has_diverged(model, data):
        raise Unsupported(
            "its training diverged, and left it far worse than it began; scale the features or "
            "lower the learning rate, and train it again"
        )
    ratio = {"l1": 1.0, "elasticnet": model.l1_ratio}.get(model.penalty, 0.0)
    alpha, rows = 0.0 if model.penalty is None else model.alpha, len(data.targets)
    held_out = ("which rows early stopping held out",) if model.early_stopping else ()
    fit = LinearFit(
        *coefficients(model),
        link=_stochastic_link(model, data),
        l2=rows * (alpha * (1 - ratio) + _implicit_penalty(model)),
        l1=rows * alpha * ratio,
        constant=float(model.fit_intercept),
        class_weights=getattr(model, "_expanded_class_weight", None),
        omits=("that stochastic gradient descent stops short of the optimum", *held_out),
    )
    # Only a seeded run can be repeated, and nothing else can show which table it saw.
    repeatable = isinstance(model.random_state, int) or not model.shuffle
    solving = replace(solving_of(model, data), converged=False) if repeatable else None
    return _side_by_side(fit, data, model.loss, model.epsilon, solving, noisy=True)


def _has_diverged(model: Estimator, data: FitData) -> bool:
    """Whether it fits its rows far worse than the zeros that it started from.

    The derivative describes an optimum, so it says nothing about such a model.
    """
    rows = spaced(len(data.targets), _CHECKED_ROWS)
    coef, intercept = coefficients(model)
    margins, targets = as_matrix(take(data.features, rows)) @ coef + intercept, data.targets[rows]
    if not data.task.is_classifier:
        errors = np.abs(margins[:, 0] - targets)
        return bool(np.median(errors) > _DIVERGED_ERROR * np.sqrt(np.mean(targets**2)))
    sides = 2 * data.task.encode(targets) - 1
    return bool(np.maximum(1 - sides * margins, 0).mean() > _DIVERGED_HINGE)


def _stochastic_link(model: Estimator, data: FitData) -> Link:
    if not data.task.is_classifier:
        return Link()
    each: ClassLink = Ramp() if model.loss == "modified_huber" else Logit()
    if data.task.n_classes > 2 and hasattr(model, "predict_proba"):
        return Normalised(each, unclaimed=1 / data.task.n_classes)
    return each


def _implicit_penalty(model: Estimator) -> float:
    """Stopping when the step sizes sum to T is like a ridge penalty of 1 / T (Ali et al. 2019)."""
    if model.learning_rate == "optimal":  # Its steps are 1 / (alpha t), so alpha stands for it.
        return float(model.alpha * (model.penalty in (None, "l1")))
    power = min(model.power_t, 0.99) if model.learning_rate == "invscaling" else 0.0
    return float((1 - power) / (model.eta0 * model.t_ ** (1 - power)))


def support_vectors(model: Estimator, data: FitData) -> Margins:
    """LinearSVC and LinearSVR: `C sum(w loss)` plus a penalty, which covers the intercept."""
    if getattr(model, "multi_class", "ovr") != "ovr":
        raise Unsupported("it fits all its classes at once, by Crammer and Singer's loss")
    lasso = getattr(model, "penalty", "l2") == "l1"
    fit = LinearFit(
        *coefficients(model),
        link=data.task.linear_link,
        l2=0.0 if lasso else 1 / model.C,
        l1=1 / model.C if lasso else 0.0,
        constant=float(model.fit_intercept * model.intercept_scaling),
        intercept_penalised=True,
        class_weights=class_weights(model, data, BALANCES_WEIGHTS),
    )
    solving = solving_of(model, data)
    if LOSSES[model.loss].kinked:  # At a corner the optimum need not have a zero gradient.
        solving = replace(solving, converged=False)
    return _side_by_side(fit, data, model.loss, getattr(model, "epsilon", 0.0), solving)


def quantile(model: Estimator, data: FitData) -> Margins:
    """QuantileRegressor: the mean pinball loss, with a lasso penalty."""
    l1, constant = model.alpha * data.weights.sum(), float(model.fit_intercept)
    fit = LinearFit(*coefficients(model), link=Link(), l1=l1, constant=constant)
    return _robust(fit, data, "quantile", model.quantile)


def huber(model: Estimator, data: FitData) -> Margins:
    """HuberRegressor: `sum(w 2 huber / scale) + alpha |b|^2`, which bends at `epsilon scale`."""
    fit = LinearFit(
        *coefficients(model),
        link=Link(),
        l2=model.alpha * model.scale_,
        constant=float(model.fit_intercept),
        omits=("the scale of the errors, which is held fixed",),
    )
    return _robust(fit, data, "huber", model.epsilon * model.scale_)


def _robust(fit: LinearFit, data: FitData, loss: str, parameter: float) -> Margins:
    """A forest judges its labels. A linear judge would doubt the right ones that no line fits."""
    family = _side_by_side(fit, data, loss, parameter, None)
    family.has_own_judge = False
    return family


def ridge_classifier(model: Estimator, data: FitData) -> Margins:
    """Ridge regression on labels of -1 and 1. A row's class weight applies to all its margins."""
    balance = class_weights(model, data)
    fit = ridge_fit(model, Logit())
    solving = solving_of(model, data, direct=is_solved_directly(model, data))
    weighted = replace(data, weights=data.weighted_by(balance))
    family = _side_by_side(fit, weighted, "squared_error", 0.0, solving)
    if balance is not None:
        margins = family.margins(family.prepare(data.features))
        family.reweighting = Reweighting(balance, (margins + 1) / 2)
    for part in (family, *family.parts):
        part.exact = balance is None and not fit.non_negative
    return family


def _side_by_side(
    fit: LinearFit,
    data: FitData,
    loss: str,
    epsilon: float,
    solving: Solving | None,
    noisy: bool = False,
) -> Margins:
    """One fit for each margin. With several, a class's weight applies only to its own margin."""
    data.require_memory(2, "A linear model that is fitted one margin at a time")
    data = replace(data, features=as_matrix(data.features))
    kind = ClassMargin if data.task.is_classifier else ValueMargin
    problems = against_the_rest(data) if kind is ClassMargin else [data]
    if LOSSES[loss].kinked and kind is ValueMargin:
        solving = None  # A value can change without changing its gradient, so nothing is proof.
    parts = []
    for k, problem in enumerate(problems):
        sides = fit.class_weights
        if sides is not None and len(problems) > 1:
            sides = np.array([1.0, sides[k]])
        own = replace(fit, coef=fit.coef[:, [k]], intercept=fit.intercept[[k]], link=Link())
        own = replace(own, class_weights=sides, copies=len(problems))
        parts.append(part := kind(own, problem, loss, epsilon, noisy))
        if solving is not None:
            part.table_check = check_stationarity(part, problem, _for_margin(solving, k))
    return Margins(parts, fit.link)


def _for_margin(solving: Solving, k: int) -> Solving:
    def refit() -> tuple[Floats, Floats] | None:
        found = solving.refit()
        return None if found is None else (found[0][:, [k]], found[1][[k]])

    return replace(solving, refit=refit)
