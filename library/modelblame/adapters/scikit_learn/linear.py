"""Each linear model's objective, in the one form that `LinearFit` describes."""

import numpy as np
import sklearn
from scipy import sparse

from modelblame.arrays import Estimator, Floats
from modelblame.errors import Unsupported
from modelblame.influence.linear import Linear, LinearFit
from modelblame.model.fit_data import FitData, class_counts, class_weights
from modelblame.model.links import Link, Log, Logit

_CROSS_VALIDATED = ("the cross-validated penalty, which is held fixed",)


def _coefficients(estimator: Estimator) -> tuple[Floats, Floats]:
    """(features, K) slopes and (K,) intercepts."""
    coef = estimator.coef_.toarray() if sparse.issparse(estimator.coef_) else estimator.coef_
    coef = np.array(np.atleast_2d(coef).T, dtype=np.float64, order="C")
    return coef, np.zeros(coef.shape[1]) + estimator.intercept_


def _converged(estimator: Estimator) -> bool:
    steps, most = getattr(estimator, "n_iter_", None), getattr(estimator, "max_iter", None)
    return steps is None or most is None or bool(np.max(steps) < most)


def least_squares(model: Estimator, data: FitData) -> Linear:
    """LinearRegression and Ridge: `sum(w (y - Xb)^2) + alpha |b|^2`."""
    direct = getattr(model, "solver_", "cholesky") in ("cholesky", "svd")
    direct &= not sparse.issparse(data.features) and model.coef_.dtype == np.float64
    rank, singular = getattr(model, "rank_", None), getattr(model, "singular_", [0.0])
    # The solver drops directions that it finds faint, and leaves their gradient unsolved.
    direct &= rank is None or not np.any(np.asarray(singular)[rank:] > 1e-10 * singular[0])
    fit = LinearFit(
        *_coefficients(model),
        link=Link(),
        l2=float(np.ravel(getattr(model, "alpha_", getattr(model, "alpha", 0.0)))[0]),
        constant=float(model.fit_intercept),
        non_negative=getattr(model, "positive", False),
        rank=rank,
        precision=1e-7 if direct else 1e-2,
        converged=_converged(model),
        omits=_CROSS_VALIDATED if hasattr(model, "alpha_") else (),
    )
    return Linear(fit, data)


def elastic_net(model: Estimator, data: FitData) -> Linear:
    """Lasso and ElasticNet, whose `alpha` applies to the mean loss rather than the sum."""
    tuned = hasattr(model, "alpha_")
    strength = float(model.alpha_ if tuned else model.alpha) * data.weights.sum()
    ratio = float(getattr(model, "l1_ratio_", getattr(model, "l1_ratio", 1.0)))
    fit = LinearFit(
        *_coefficients(model),
        link=Link(),
        l2=strength * (1 - ratio),
        l1=strength * ratio,
        constant=float(model.fit_intercept),
        non_negative=model.positive,
        converged=_converged(model),
        omits=_CROSS_VALIDATED if tuned else (),
    )
    return Linear(fit, data)


def logistic(model: Estimator, data: FitData) -> Linear:
    """LogisticRegression: log loss, with a penalty of strength `1 / C`."""
    scheme = getattr(model, "multi_class", "auto")
    liblinear = model.solver == "liblinear"
    if scheme == ("ovr" if data.n_classes > 2 else "multinomial") or (
        data.n_classes > 2 and liblinear
    ):
        raise Unsupported("it is neither binary logistic nor softmax regression")
    tuned = hasattr(model, "C_")
    strength, ratio = _penalty(model, float(np.mean(model.C_ if tuned else model.C)))
    counts = class_counts(data, weighted=not sklearn.__version__.startswith("1.6"))
    fit = LinearFit(
        *_coefficients(model),
        link=Logit(),
        l2=strength * (1 - ratio),
        l1=strength * ratio,
        constant=model.fit_intercept * (model.intercept_scaling if liblinear else 1.0),
        intercept_penalised=liblinear,
        class_weights=class_weights(model.class_weight, model, counts),
        converged=_converged(model) and getattr(model, "refit", True) and model.tol <= 1e-4,
        omits=_CROSS_VALIDATED if tuned else (),
    )
    return Linear(fit, data)


def _penalty(model: Estimator, inverse_strength: float) -> tuple[float, float]:
    """The strength and the L1 share. From scikit-learn 1.8, `l1_ratio` replaces `penalty`."""
    named = getattr(model, "penalty", "deprecated")
    if named is None:
        return 0.0, 0.0
    ratio = np.ravel(getattr(model, "l1_ratio_", getattr(model, "l1_ratio", 0.0)))[0] or 0.0
    return 1 / inverse_strength, {"l1": 1.0, "l2": 0.0}.get(named, float(ratio))


def tweedie(model: Estimator, data: FitData) -> Linear:
    """Poisson, Gamma and Tweedie regression: the mean deviance, with a ridge penalty."""
    loss = model._base_loss
    logged = type(loss.link).__name__ == "LogLink"
    fixed = {"HalfPoissonLoss": 1.0, "HalfGammaLoss": 2.0}
    power = fixed.get(type(loss).__name__, getattr(model, "power", 0.0))
    if power and not logged:
        raise Unsupported("it pairs a Tweedie loss with the identity link")
    fit = LinearFit(
        *_coefficients(model),
        link=Log() if logged else Link(),
        l2=model.alpha * data.weights.sum(),
        constant=float(model.fit_intercept),
        power=float(power),
        converged=_converged(model) and model.n_iter_ > 1,
    )
    return Linear(fit, data)
