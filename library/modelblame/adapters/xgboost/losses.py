"""XGBoost's regression objectives."""

import json

import numpy as np

from modelblame.adapters.xgboost.booster import booster_of, learner_of
from modelblame.arrays import Estimator
from modelblame.errors import Unsupported
from modelblame.model.tasks.losses import loss_named, unknown_objective
from modelblame.model.tasks.regression import Regression

#: For each objective: our name for it, and the setting that holds its parameter.
_LOSSES = {
    "reg:squarederror": ("squared_error", None),
    "reg:linear": ("squared_error", None),
    "reg:squaredlogerror": ("squared_log_error", None),
    "reg:absoluteerror": ("absolute_error", None),
    "reg:quantileerror": ("quantile", "quantile_alpha"),
    "reg:pseudohubererror": ("pseudo_huber", "huber_slope"),
    "count:poisson": ("poisson", None),
    "reg:gamma": ("gamma", None),
    "reg:tweedie": ("tweedie", "tweedie_variance_power"),
    "reg:logistic": ("cross_entropy", None),
    "binary:logistic": ("cross_entropy", None),
}


def loss_of(model: Estimator) -> Regression:
    if callable(model.objective):
        raise unknown_objective(model.objective)
    groups = dict(learner_of(booster_of(model))["objective"])
    if (objective := groups.pop("name")) not in _LOSSES:
        raise unknown_objective(objective)
    name, setting = _LOSSES[objective]
    if setting is None:
        return loss_named(name)
    [text] = (group[setting] for group in groups.values() if setting in group)
    values = np.ravel(json.loads(text.replace("(", "[").replace(")", "]")))
    if len(values) > 1:
        raise Unsupported("several quantiles at once")
    return loss_named(name, float(f"{values[0]:.7g}"))  # It keeps single precision.
