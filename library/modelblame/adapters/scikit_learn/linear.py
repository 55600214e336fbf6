"""Each linear model's objective, in the one form that `LinearFit` describes."""

import warnings
from functools import cache

import numpy as np
import sklearn
from scipy import sparse
from sklearn.base import clone

from modelblame.adapters.scikit_learn.templates import SETTLERS
from modelblame.arrays import Estimator, Floats, as_matrix
from modelblame.errors import Unsupported
from modelblame.influence.linear import Linear, LinearFit
from modelblame.influence.stationarity import Solving, check_stationarity
from modelblame.model.fit_data import FitData, class_weights
from modelblame.model.lineage import lookup
from modelblame.model.links import Link, Log, Logit
from modelblame.pieces import fits_in_memory, width_of

CROSS_VALIDATED = ("the cross-validated penalty, which is held fixed",)
#: Whether "balanced" goes by the rows' weights. Before scikit-learn 1.7 it ignores them.
BALANCES_WEIGHTS = not sklearn.__version__.startswith("1.6")
# For each number of the table: its copy, and the solver's. A row's own count as four more.
_REFIT_BYTES = 32


def coefficients(estimator: Estimator) -> tuple[Floats, Floats]:
    """(features, K) slopes and (K,) intercepts."""
    coef = estimator.coef_.toarray() if sparse.issparse(estimator.coef_) else estimator.coef_
    coef = np.array(np.atleast_2d(coef).T, dtype=np.float64, order="C")
    return coef, np.zeros(coef.shape[1]) + estimator.intercept_


def solving_of(
    model: Estimator, data: FitData, tolerance: float = 0.0, direct: bool = False
) -> Solving:
    """How the model was solved, with a refit that runs at most once and only if it is asked for."""

    @cache
    def refit() -> tuple[Floats, Floats] | None:
        if not fits_in_memory(_REFIT_BYTES * (width_of(data.features) + 4) * len(data.targets)):
            return None
        plain, settle = _without_subclass(model), lookup(SETTLERS, model)
        again = clone(plain if settle is None else settle(plain, clone))
        if getattr(again, "random_state", 0) is None:
            again.set_params(random_state=0)
        labels = model.classes_[data.targets] if data.task.is_classifier else data.targets
        weights = {} if (data.weights == 1).all() else {"sample_weight": data.weights}
        features = as_matrix(data.features).astype(model.coef_.dtype)
        try:
            with warnings.catch_warnings(action="ignore"):
                return coefficients(again.fit(features, labels, **weights))
        except (TypeError, ValueError):  # These settings cannot be fitted to this table.
            return None

    steps, most = getattr(model, "n_iter_", None), getattr(model, "max_iter", None)
    iterations = 1 if steps is None else int(np.max(steps))
    converged = (most is None or iterations < most) and getattr(model, "refit", True)
    return Solving(refit, tolerance, direct, converged, iterations)


def _without_subclass(model: Estimator) -> Estimator:
    """The model as scikit-learn's own class, whose `fit` is the one that the derivative is of."""
    own = (kind for kind in type(model).__mro__ if kind.__module__.startswith("sklearn."))
    plain: Estimator = object.__new__(next(kind for kind in own if hasattr(kind, "fit")))
    plain.__dict__.update(vars(model))
    return plain


def _checked(fit: LinearFit, data: FitData, solving: Solving) -> Linear:
    family = Linear(fit, data)
    family.table_check = check_stationarity(family, data, solving)
    return family


def is_solved_directly(model: Estimator, data: FitData) -> bool:
    """Whether least squares was solved by a factorisation, in double precision."""
    direct = getattr(model, "solver_", "cholesky") in ("cholesky", "svd")
    direct &= not sparse.issparse(data.features) and model.coef_.dtype == np.float64
    rank, singular = getattr(model, "rank_", None), getattr(model, "singular_", [0.0])
    # The solver drops directions that it finds faint, and leaves their gradient unsolved.
    return direct and (rank is None or not np.any(singular[rank:] > 1e-10 * singular[0]))


def ridge_fit(model: Estimator, link: Link) -> LinearFit:
    """`sum(w (y - Xb)^2) + alpha |b|^2`."""
    return LinearFit(
        *coefficients(model),
        link=link,
        l2=float(np.ravel(getattr(model, "alpha_", getattr(model, "alpha", 0.0)))[0]),
        constant=float(model.fit_intercept),
        non_negative=getattr(model, "positive", False),
        rank=getattr(model, "rank_", None),
        omits=CROSS_VALIDATED if hasattr(model, "alpha_") else (),
    )


def least_squares(model: Estimator, data: FitData) -> Linear:
    """LinearRegression and Ridge."""
    solving = solving_of(model, data, direct=is_solved_directly(model, data))
    return _checked(ridge_fit(model, Link()), data, solving)


def elastic_net(model: Estimator, data: FitData) -> Linear:
    """Lasso and ElasticNet, whose `alpha` applies to the mean loss rather than the sum."""
    tuned = hasattr(model, "alpha_")
    strength = float(model.alpha_ if tuned else model.alpha) * data.weights.sum()
    ratio = float(getattr(model, "l1_ratio_", getattr(model, "l1_ratio", 1.0)))
    fit = LinearFit(
        *coefficients(model),
        link=Link(),
        l2=strength * (1 - ratio),
        l1=strength * ratio,
        constant=float(model.fit_intercept),
        non_negative=model.positive,
        omits=CROSS_VALIDATED if tuned else (),
    )
    return _checked(fit, data, solving_of(model, data))


def logistic(model: Estimator, data: FitData) -> Linear:
    """LogisticRegression: log loss, with a penalty of strength `1 / C`."""
    scheme = getattr(model, "multi_class", "auto")
    liblinear = model.solver == "liblinear"
    many = data.task.n_classes > 2
    if scheme == ("ovr" if many else "multinomial") or (many and liblinear):
        raise Unsupported("it is neither binary logistic nor softmax regression")
    tuned = hasattr(model, "C_")
    strength, ratio = _penalty(model, float(np.mean(model.C_ if tuned else model.C)))
    fit = LinearFit(
        *coefficients(model),
        link=Logit(),
        l2=strength * (1 - ratio),
        l1=strength * ratio,
        constant=model.fit_intercept * (model.intercept_scaling if liblinear else 1.0),
        intercept_penalised=liblinear,
        class_weights=class_weights(model, data, BALANCES_WEIGHTS),
        omits=CROSS_VALIDATED if tuned else (),
    )
    # These solvers stop on the largest entry of the mean loss's gradient.
    by_gradient = model.solver in ("lbfgs", "newton-cg", "newton-cholesky")
    tolerance = by_gradient * model.tol * data.weighted_by(fit.class_weights).sum()
    return _checked(fit, data, solving_of(model, data, tolerance))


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
        *coefficients(model),
        link=Log() if logged else Link(),
        l2=model.alpha * data.weights.sum(),
        constant=float(model.fit_intercept),
        power=float(power),
    )
    return _checked(fit, data, solving_of(model, data, model.tol * data.weights.sum()))
