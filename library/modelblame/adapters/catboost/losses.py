"""CatBoost's regression losses, which are spelt as in `Quantile:alpha=0.9;delta=0.001`."""

from modelblame.arrays import Estimator
from modelblame.errors import Unsupported
from modelblame.model.lineage import is_a
from modelblame.model.tasks.losses import loss_named, unknown_objective
from modelblame.model.tasks.regression import Regression

#: For each loss: our name for it, and the setting that holds its parameter.
_LOSSES = {
    "RMSE": ("squared_error", None),
    "MAE": ("absolute_error", None),
    "MAPE": ("percentage_error", None),
    "Quantile": ("quantile", "alpha"),
    "Huber": ("huber", "delta"),
    "Poisson": ("poisson", None),
    "Tweedie": ("tweedie", "variance_power"),
}
_DEFAULTS = {"alpha": "0.5"}


def loss_of(model: Estimator) -> Regression:
    given = model.get_params().get("loss_function")
    if not isinstance(given, str | None):
        raise unknown_objective(given)
    # A sum of models records no loss.
    spelt = model.get_all_params().get("loss_function") or given or "RMSE"
    loss, _, rest = spelt.partition(":")
    if loss not in _LOSSES:
        raise unknown_objective(loss)
    name, setting = _LOSSES[loss]
    if name in ("poisson", "tweedie") and not is_a(model, "catboost.CatBoostRegressor"):
        raise Unsupported(f"the {loss} loss outside CatBoostRegressor")
    settings = _DEFAULTS | dict(pair.split("=") for pair in rest.split(";") if pair)
    return loss_named(name, None if setting is None else float(settings[setting]))
