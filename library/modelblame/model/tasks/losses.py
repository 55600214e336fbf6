"""The losses of models that predict one value. Each is a `Regression`, and a row of `LOSSES`."""

from modelblame.errors import InputError, Unsupported, listing, show
from modelblame.model.tasks.absolute_error import AbsoluteError, EpsilonInsensitive, PercentageError
from modelblame.model.tasks.deviance import CrossEntropy, Gamma, Poisson, Tweedie
from modelblame.model.tasks.huber import Fair, Huber, PseudoHuber
from modelblame.model.tasks.quantile import Quantile
from modelblame.model.tasks.regression import Regression
from modelblame.model.tasks.squared_error import SquaredError, SquaredLogError

LOSSES: dict[str, type[Regression]] = {
    kind.loss: kind
    for kind in (
        *(SquaredError, SquaredLogError, Quantile, AbsoluteError, EpsilonInsensitive),
        *(PercentageError, Huber, PseudoHuber, Fair, Poisson, Gamma, Tweedie, CrossEntropy),
    )
}


def loss_named(name: str, parameter: float | None = None) -> Regression:
    """A loss without a parameter ignores it. Raises `Unsupported` for an unknown name."""
    if (kind := LOSSES.get(name)) is None:
        raise unknown_objective(name)
    if kind.parameter is None:
        return kind()
    if kind is Tweedie and not parameter:
        return SquaredError()
    if kind.parameter.is_amount and not parameter:
        return AbsoluteError()
    return kind(loss_parameter=float(f"{parameter:.7g}"))


def parse_loss(spelt: str) -> Regression:
    """The task for the field `loss`, such as `poisson` or `quantile:0.9`."""
    name, colon, number = spelt.partition(":")
    if (kind := LOSSES.get(name)) is None:
        raise InputError(f"loss is {show(spelt)}. Use one of {listing(LOSSES, 20)}.", "loss", spelt)
    if (parameter := kind.parameter) is None:
        if colon:
            raise InputError(f"loss is {show(spelt)}, but {name} takes no number.", "loss", spelt)
        return kind()
    try:
        value = float(number)
    except ValueError:
        value = parameter.lowest
    # No distribution has a variance power between 0 and 1.
    if not parameter.lowest < value < parameter.highest or (kind is Tweedie and 0 < value < 1):
        example = f"{name}:{parameter.example}"
        raise InputError(
            f"loss is {show(spelt)}. Give {parameter.meaning}, as in {example}.", "loss", spelt
        )
    return loss_named(name, value)


def unknown_objective(objective: object) -> Unsupported:
    """Its message names the objective, be it a library's name, a function or an object."""
    if isinstance(objective, str):
        return Unsupported(f"the objective {show(objective)}")
    name = getattr(objective, "__name__", type(objective).__name__)
    return Unsupported(f"the custom objective {show(name)}")
