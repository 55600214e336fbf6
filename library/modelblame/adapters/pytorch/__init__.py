"""PyTorch modules, bare or inside skorch."""

from copy import copy, deepcopy
from typing import Any

from modelblame.adapters.pytorch.encoder import Encoder, Runner
from modelblame.arrays import Estimator, Features, Floats
from modelblame.errors import Unsupported
from modelblame.model.lineage import PREDICTING, is_a, lookup, overrides
from modelblame.model.tasks.losses import loss_named, unknown_objective
from modelblame.model.tasks.regression import Regression

#: For each criterion: our name for it, and the attribute that holds its parameter.
_LOSSES = {
    "torch.MSELoss": ("squared_error", None),
    "torch.L1Loss": ("absolute_error", None),
    "torch.HuberLoss": ("huber", "delta"),
    "torch.SmoothL1Loss": ("huber", "beta"),
}


class PyTorch:
    def encoder(self, model: Any, like: Encoder | None) -> Encoder:
        if hasattr(model, "fit") and hasattr(model, "predict"):
            raise Unsupported("it predicts in its own way")
        if not hasattr(model, "named_modules"):
            raise Unsupported("it is not a torch.nn.Module, and weights alone cannot be run")
        if type(model).__module__.startswith(("torch.jit", "torch.export")):
            raise Unsupported("it was scripted or exported, which hides its layers")
        return Encoder(deepcopy(model))

    def base_encoder(self, model: Any, like: Encoder, sample: Features) -> Runner:
        """What reaches its last linear layer, or if it ends otherwise, its output."""
        encoder = self.encoder(model, like)
        try:
            encoder.last_layer(sample)
        except Unsupported:
            return Runner(encoder.module)
        return encoder


class Skorch:
    def encoder(self, model: Any, like: Encoder | None) -> Encoder:
        own = overrides(model, ["skorch"]) & {*PREDICTING, "infer", "forward", "evaluation_step"}
        if own or model.predict_nonlinearity != "auto" or getattr(model, "threshold", 0.5) != 0.5:
            raise Unsupported("it predicts in its own way")
        return _SkorchEncoder(deepcopy(model))

    def base_encoder(self, model: Any, like: Encoder, sample: Features) -> Runner:
        return PyTorch().base_encoder(model.module_, like, sample)

    def loss(self, estimator: Estimator, inner: object) -> Regression:
        return _loss_of(estimator)


class _SkorchEncoder(Encoder):
    def __init__(self, net: Any) -> None:
        super().__init__(net.module_)
        # skorch would pickle these by itself, as a second copy of the weights.
        net.cuda_dependent_attributes_ = []
        self._net = net
        self.is_regressor = is_a(net, "skorch.NeuralNetRegressor")

    def loss(self) -> Regression:
        return _loss_of(self._net)

    def shifted(self, coef: Floats, intercept: Floats) -> Any:
        net = copy(self._net)
        net.module_ = super().shifted(coef, intercept)
        return net.initialize_optimizer()


def _loss_of(net: Any) -> Regression:
    if overrides(net, ["skorch"]) & {"get_loss"}:
        raise unknown_objective(net.get_loss)
    criterion = net.criterion_
    if (known := lookup(_LOSSES, criterion)) is None or overrides(criterion, ["torch"]):
        raise unknown_objective(criterion)
    name, attribute = known
    return loss_named(name, None if attribute is None else getattr(criterion, attribute))
