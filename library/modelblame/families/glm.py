"""Logistic and softmax regression, and Poisson, Gamma and Tweedie regression."""

import numpy as np
import sklearn

from modelblame.arrays import Estimator
from modelblame.errors import Unsupported
from modelblame.families.least_squares import CROSS_VALIDATED, coefficients, converged
from modelblame.families.linear import Fitted, Linear
from modelblame.model.links import Link, Log, Logit
from modelblame.sample import Sample, class_counts, class_weights


class Logistic(Linear):
    def describe(self, sample: Sample) -> Fitted:
        model = self.estimator
        scheme = getattr(model, "multi_class", "auto")
        liblinear = model.solver == "liblinear"
        if scheme == ("ovr" if sample.n_classes > 2 else "multinomial") or (
            sample.n_classes > 2 and liblinear
        ):
            raise Unsupported("it is neither binary logistic nor softmax regression")
        tuned = hasattr(model, "C_")
        strength, ratio = _penalty(model, float(np.mean(model.C_ if tuned else model.C)))
        counts = class_counts(sample, weighted=not sklearn.__version__.startswith("1.6"))
        return Fitted(
            *coefficients(model),
            link=Logit(),
            l2=strength * (1 - ratio),
            l1=strength * ratio,
            constant=model.fit_intercept * (model.intercept_scaling if liblinear else 1.0),
            intercept_penalised=liblinear,
            class_weights=class_weights(model.class_weight, model, counts),
            converged=converged(model) and getattr(model, "refit", True) and model.tol <= 1e-4,
            omits=CROSS_VALIDATED if tuned else (),
        )


def _penalty(model: Estimator, inverse_strength: float) -> tuple[float, float]:
    """The strength and the L1 share. From scikit-learn 1.8, `l1_ratio` replaces `penalty`."""
    named = getattr(model, "penalty", "deprecated")
    if named is None:
        return 0.0, 0.0
    ratio = np.ravel(getattr(model, "l1_ratio_", getattr(model, "l1_ratio", 0.0)))[0] or 0.0
    return 1 / inverse_strength, {"l1": 1.0, "l2": 0.0}.get(named, float(ratio))


class Tweedie(Linear):
    def describe(self, sample: Sample) -> Fitted:
        model = self.estimator
        loss = model._base_loss
        logged = type(loss.link).__name__ == "LogLink"
        fixed = {"HalfPoissonLoss": 1.0, "HalfGammaLoss": 2.0}
        power = fixed.get(type(loss).__name__, getattr(model, "power", 0.0))
        if power and not logged:
            raise Unsupported("it pairs a Tweedie loss with the identity link")
        return Fitted(
            *coefficients(model),
            link=Log() if logged else Link(),
            l2=model.alpha * sample.weights.sum(),
            constant=float(model.fit_intercept),
            power=float(power),
            converged=converged(model) and model.n_iter_ > 1,
        )
