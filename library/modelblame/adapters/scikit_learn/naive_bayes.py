"""MultinomialNB, ComplementNB, BernoulliNB and GaussianNB."""

import numpy as np

from modelblame.arrays import Estimator, Floats
from modelblame.errors import Unsupported
from modelblame.influence.naive_bayes import Bernoulli, Complement, Gaussian, Multinomial
from modelblame.model.fit_data import FitData


def multinomial(model: Estimator, data: FitData) -> Multinomial:
    return Multinomial(data, _sizes(model), _fixed_prior(model), *_counts(model))


def complement(model: Estimator, data: FitData) -> Complement:
    return Complement(data, _sizes(model), *_counts(model), model.norm)


def bernoulli(model: Estimator, data: FitData) -> Bernoulli:
    return Bernoulli(data, _sizes(model), _fixed_prior(model), *_counts(model), model.binarize)


def gaussian(model: Estimator, data: FitData) -> Gaussian:
    means, variances = (np.asarray(a, dtype=np.float64) for a in (model.theta_, model.var_))
    with np.errstate(divide="ignore"):
        prior = None if model.priors is None else np.log(model.class_prior_)
    return Gaussian(data, _sizes(model), prior, means, variances, float(model.epsilon_))


def _sizes(model: Estimator) -> Floats:
    if not model.class_count_.all():
        raise Unsupported("one of its classes has no weight")
    return np.asarray(model.class_count_, dtype=np.float64)


def _fixed_prior(model: Estimator) -> Floats | None:
    learned = model.class_prior is None and model.fit_prior
    return None if learned else np.asarray(model.class_log_prior_)


def _counts(model: Estimator) -> tuple[Floats, Floats]:
    """(classes, features) counts, and the (features,) smoothing."""
    counts = np.asarray(model.feature_count_, dtype=np.float64)
    alpha = np.zeros(counts.shape[1]) + model._check_alpha()
    if not alpha.all():
        raise Unsupported("its counts are not smoothed")
    return counts, alpha
