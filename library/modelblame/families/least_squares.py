"""LinearRegression, Ridge, Lasso and ElasticNet, and their cross-validated variants."""

import numpy as np
from scipy import sparse

from modelblame.arrays import Estimator, Floats
from modelblame.families.linear import Fitted, Linear
from modelblame.model.links import Link
from modelblame.sample import Sample

CROSS_VALIDATED = ("the cross-validated penalty, which is held fixed",)


def coefficients(estimator: Estimator) -> tuple[Floats, Floats]:
    coef = estimator.coef_.toarray() if sparse.issparse(estimator.coef_) else estimator.coef_
    coef = np.array(np.atleast_2d(coef).T, dtype=np.float64, order="C")
    return coef, np.zeros(coef.shape[1]) + estimator.intercept_


def converged(estimator: Estimator) -> bool:
    steps, most = getattr(estimator, "n_iter_", None), getattr(estimator, "max_iter", None)
    return steps is None or most is None or bool(np.max(steps) < most)


class LeastSquares(Linear):
    def describe(self, sample: Sample) -> Fitted:
        model = self.estimator
        direct = getattr(model, "solver_", "cholesky") in ("cholesky", "svd")
        direct &= not sparse.issparse(sample.features) and model.coef_.dtype == np.float64
        rank, singular = getattr(model, "rank_", None), getattr(model, "singular_", [0.0])
        # The solver drops directions that it finds faint, and leaves their gradient unsolved.
        direct &= rank is None or not np.any(np.asarray(singular)[rank:] > 1e-10 * singular[0])
        return Fitted(
            *coefficients(model),
            link=Link(),
            l2=float(np.ravel(getattr(model, "alpha_", getattr(model, "alpha", 0.0)))[0]),
            constant=float(model.fit_intercept),
            non_negative=getattr(model, "positive", False),
            rank=rank,
            precision=1e-7 if direct else 1e-2,
            converged=converged(model),
            omits=CROSS_VALIDATED if hasattr(model, "alpha_") else (),
        )


class ElasticNet(Linear):
    def describe(self, sample: Sample) -> Fitted:
        model = self.estimator
        tuned = hasattr(model, "alpha_")
        strength = float(model.alpha_ if tuned else model.alpha) * sample.weights.sum()
        ratio = float(getattr(model, "l1_ratio_", getattr(model, "l1_ratio", 1.0)))
        return Fitted(
            *coefficients(model),
            link=Link(),
            l2=strength * (1 - ratio),
            l1=strength * ratio,
            constant=float(model.fit_intercept),
            non_negative=model.positive,
            converged=converged(model),
            omits=CROSS_VALIDATED if tuned else (),
        )
