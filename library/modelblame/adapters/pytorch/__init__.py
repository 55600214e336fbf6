"""PyTorch modules, bare or inside skorch."""

from copy import copy, deepcopy
from typing import Any

from modelblame.adapters.pytorch.encoder import Encoder, Runner
from modelblame.arrays import Features, Floats
from modelblame.errors import Unsupported
from modelblame.model.lineage import PREDICTING, is_a, overrides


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


class _SkorchEncoder(Encoder):
    def __init__(self, net: Any) -> None:
        super().__init__(net.module_)
        # skorch would pickle these by itself, as a second copy of the weights.
        net.cuda_dependent_attributes_ = []
        self._net = net
        self.is_regressor = is_a(net, "skorch.NeuralNetRegressor")

    def shifted(self, coef: Floats, intercept: Floats) -> Any:
        net = copy(self._net)
        net.module_ = super().shifted(coef, intercept)
        return net.initialize_optimizer()
