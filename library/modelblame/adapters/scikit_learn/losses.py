"""The loss that each of scikit-learn's regressors lowers."""

from collections.abc import Callable
from dataclasses import replace
from statistics import median

from modelblame.adapters.protocols import LossReader
from modelblame.arrays import Estimator
from modelblame.errors import Unsupported, listing
from modelblame.model.lineage import is_a, lookup
from modelblame.model.tasks.losses import loss_named, unknown_objective
from modelblame.model.tasks.quantile import Quantile
from modelblame.model.tasks.regression import Regression
from modelblame.model.tasks.squared_error import SquaredError

_SQUARED = ("squared_error", "friedman_mse", "squared_epsilon_insensitive")
# Their models follow scikit-learn's conventions, but predict a risk or a curve.
_SURVIVAL_LIBRARIES = ("sksurv", "lifelines")


def loss_of(model: Estimator, inner: LossReader) -> Regression:
    if any(kind.__module__.startswith(_SURVIVAL_LIBRARIES) for kind in type(model).__mro__):
        raise Unsupported("a survival objective")
    if is_a(model, "sklearn.VotingRegressor", "sklearn.BaggingRegressor"):
        return _shared([inner(part) for part in model.estimators_])
    if is_a(model, "sklearn.AdaBoostRegressor"):  # Its own `loss` only weighs the rows.
        return inner(model.estimators_[0])
    if is_a(model, "sklearn.StackingRegressor"):
        return inner(model.final_estimator_)
    if is_a(model, "sklearn.RANSACRegressor"):
        return inner(model.estimator_)
    read = lookup(_LOSSES, model)
    return SquaredError() if read is None else read(model)


def _shared(tasks: list[Regression]) -> Regression:
    """The loss of a mean of models. If they aim at the centre in several ways, squared error."""
    if len(set(tasks)) > 1 and any(isinstance(task, Quantile) for task in tasks):
        raise Unsupported(f"a mixture of the losses {listing(sorted({t.spelt for t in tasks}))}")
    if len({task.loss for task in tasks}) > 1:
        return SquaredError()
    return replace(tasks[0], loss_parameter=median(task.loss_parameter for task in tasks))


def _named(loss: object, parameter: float | None = None) -> Regression:
    if not isinstance(loss, str):
        raise unknown_objective(loss)
    return loss_named("squared_error" if loss in _SQUARED else loss, parameter)


def _boosting(model: Estimator) -> Regression:
    """Its Huber loss bends at a quantile of the errors, which it keeps from the last round."""
    return _named(model.loss, model._loss.closs.delta if model.loss == "huber" else model.alpha)


def _dummy(model: Estimator) -> Regression:
    losses = {"median": "absolute_error", "quantile": "quantile"}
    return _named(losses.get(model.strategy, "squared_error"), model.quantile)


_LOSSES: dict[str, Callable[[Estimator], Regression]] = {
    "sklearn.QuantileRegressor": lambda m: _named("quantile", m.quantile),
    "sklearn.HuberRegressor": lambda m: _named("huber", m.epsilon * m.scale_),
    "sklearn.PoissonRegressor": lambda m: _named("poisson"),
    "sklearn.GammaRegressor": lambda m: _named("gamma"),
    "sklearn.TweedieRegressor": lambda m: _named("tweedie", m.power),
    "sklearn.BaseSGDRegressor": lambda m: _named(m.loss, m.epsilon),
    "sklearn.LinearSVR": lambda m: _named(m.loss, m.epsilon),
    "sklearn.SVR": lambda m: _named("epsilon_insensitive", m.epsilon),
    "sklearn.NuSVR": lambda m: _named("absolute_error"),  # It does not keep the epsilon it found.
    "sklearn.MLPRegressor": lambda m: _named(getattr(m, "loss", "squared_error")),
    "sklearn.BaseDecisionTree": lambda m: _named(m.criterion),
    "sklearn.BaseForest": lambda m: _named(m.criterion),
    "sklearn.GradientBoostingRegressor": _boosting,
    "sklearn.HistGradientBoostingRegressor": lambda m: _named(m.loss, m.quantile),
    "sklearn.DummyRegressor": _dummy,
}
