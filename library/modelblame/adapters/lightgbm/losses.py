"""LightGBM's regression objectives. Its text has their main names, whichever alias was given."""

from modelblame.adapters.lightgbm.booster import booster_of, settings_in
from modelblame.arrays import Estimator
from modelblame.model.tasks.losses import loss_named, unknown_objective
from modelblame.model.tasks.regression import Regression

#: For each objective: our name for it, and the setting that holds its parameter.
_LOSSES = {
    "regression": ("squared_error", None),
    "regression_l1": ("absolute_error", None),
    "quantile": ("quantile", "alpha"),
    "huber": ("huber", "alpha"),
    "fair": ("fair", "fair_c"),
    "mape": ("percentage_error", None),
    "poisson": ("poisson", None),
    "gamma": ("gamma", None),
    "tweedie": ("tweedie", "tweedie_variance_power"),
    "cross_entropy": ("cross_entropy", None),
    "binary": ("cross_entropy", None),
}


def loss_of(model: Estimator) -> Regression:
    if callable(given := getattr(model, "objective", None)):
        raise unknown_objective(given)
    settings = settings_in(booster_of(model).model_to_string(num_iteration=1))
    if (objective := settings.get("objective", given)) not in _LOSSES:
        raise unknown_objective(objective)
    name, setting = _LOSSES[objective]
    return loss_named(name, None if setting is None else float(settings[setting]))
