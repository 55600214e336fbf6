"""Run a PyTorch module, and catch what reaches its last linear layer."""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from typing import Any, Literal, TypeAlias

import numpy as np

from modelblame.adapters.pytorch.early_states import WithEarlyStates
from modelblame.arrays import Features, Floats, Ints, blocks, count_rows, take
from modelblame.errors import ModelError, Unsupported, cause, show
from modelblame.model.head import Layer
from modelblame.model.tasks.regression import Regression
from modelblame.model.tasks.squared_error import SquaredError

#: What a table's labels are: classes, values that all lie from 0 to 1, or any other values.
Task: TypeAlias = Literal["classes", "shares", "values"]
#: What may follow the last layer.
_ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "none": lambda margins: margins,
    "softmax": lambda margins: margins.softmax(-1),
    "log_softmax": lambda margins: margins.log_softmax(-1),
    "sigmoid": lambda margins: margins.sigmoid(),
}


class Runner:
    """Runs a module in batches. This one takes arrays, and gives the module's own output."""

    batch_size = 256

    def __init__(self, module: Any) -> None:
        """The module becomes this one's own."""
        import torch

        self.module = module.eval()
        if any(p.dtype in (torch.float16, torch.bfloat16) for p in module.parameters()):
            module.float()
        #: None leaves the module where it is.
        self.device: str | None = None
        #: Where the user had it.
        self._home = _device_of(module)

    def transform(self, inputs: Features, then: Callable[[Any], Any] = lambda own: own) -> Floats:
        """(rows, width). `then` may add to each batch's tensor of vectors."""
        import torch

        self._move()
        with torch.no_grad():
            found = [
                (rows, then(self._embed(batch)).cpu().numpy())
                for rows, batch in self._batches(inputs)
            ]
        places, vectors = (np.concatenate(arrays) for arrays in zip(*found, strict=True))
        return np.asarray(vectors[np.argsort(places)])

    def _batches(self, inputs: Features) -> Iterator[tuple[Ints, Features]]:
        """Each batch's places among the inputs, and what `_embed` takes for it."""
        for rows in blocks(count_rows(inputs), self.batch_size):
            yield np.arange(rows.start, rows.stop), take(inputs, rows)

    def _move(self) -> None:
        try:
            if self.device is not None:
                self.module.to(self.device)
        except (RuntimeError, AssertionError, ImportError) as error:
            raise ModelError(
                f"PyTorch cannot use the device {show(self.device)} ({cause(error)}).", "device"
            ) from error

    def _embed(self, batch: Features) -> Any:
        return _output(self._forward(batch)).flatten(1)

    def _forward(self, batch: Features) -> Any:
        import torch

        values, weights = torch.tensor(np.asarray(batch)), next(self.module.parameters())
        lookups = (torch.nn.Embedding, torch.nn.EmbeddingBag)
        are_tokens = not values.is_floating_point() and any(
            isinstance(layer, lookups) for layer in self.module.modules()
        )
        return self.module(values.to(weights.device, torch.long if are_tokens else weights.dtype))


class Encoder(Runner):
    """All of a module but its last layer. Each batch proves that the two give its output."""

    #: The names that the model gives its classes.
    labels: list[str] | None = None
    #: True if the model says that it predicts a value, even where the labels are all 0 or 1.
    is_regressor = False

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self.name = type(module).__name__
        self._layer_name: str | None = None
        self.activation = "none"

    @property
    def outputs(self) -> int:
        return int(self.module.get_submodule(self._layer_name).out_features)

    def with_early_states(self, inputs: Features) -> WithEarlyStates:
        return WithEarlyStates(self.module, self.transform, inputs)

    def settings(self) -> dict[str, Any]:
        """Its architecture. A module does not record how it was trained."""
        return {
            name: f"{type(layer).__name__}({layer.extra_repr()})"
            for name, layer in self.module.named_modules()
            if name
        }

    def loss(self) -> Regression:
        """A regressor's. A bare module does not record it, and is taken to have squared error."""
        return SquaredError()

    def last_layer(self, sample: Features) -> Layer:
        """With a column for each output. Raises `Unsupported` unless the module ends in it."""
        self.transform(sample)
        layer = self.module.get_submodule(self._layer_name)
        coef = layer.weight.detach().cpu().double().numpy().T
        if layer.bias is None:
            return Layer(coef, np.zeros(coef.shape[1]), has_intercept=False)
        return Layer(coef, layer.bias.detach().cpu().double().numpy())

    def check(self, inputs: Features, predict: Callable[[Ints], Floats], task: Task) -> None:
        """Raise `ModelError` if its library predicts for some rows otherwise than `predict` does.

        A bare module has no other way to predict than the one that every batch is checked against.
        """

    def shifted(self, coef: Floats, intercept: Floats) -> Any:
        """A model of the kind that this was made from, with these added to its last layer.

        It is on the device where the user's model was, as that is where their code sends inputs.
        """
        import torch

        layer = (module := deepcopy(self.module)).get_submodule(self._layer_name)
        for name, shift in (("weight", coef.T), ("bias", intercept)):
            if (own := getattr(layer, name)) is not None:
                # A new parameter, since the old one may be tied to another layer's.
                setattr(layer, name, torch.nn.Parameter(own.detach() + own.new_tensor(shift)))
        return module if _device_of(module) == self._home else module.to(self._home)

    def _embed(self, batch: Features) -> Any:
        name, embeddings, output = self._trace(batch)
        layer, rows = self.module.get_submodule(name), len(output)
        # A layer that is applied to every token has one whose result is the output.
        tokens = embeddings.reshape(rows, -1, layer.in_features)
        margins = tokens @ layer.weight.T + (0 if layer.bias is None else layer.bias)
        if self._layer_name in (None, name) and output.numel() == rows * layer.out_features:
            output = output.reshape(rows, 1, -1)
            for activation in _ACTIVATIONS if self._layer_name is None else [self.activation]:
                errors, places = (_ACTIVATIONS[activation](margins) - output).abs().amax(2).min(1)
                # An output that is not finite is refused later, by its row.
                if not (errors > 1e-3 * output.abs().max()).any():
                    self._layer_name, self.activation = name, activation
                    return tokens[range(rows), places]
        raise Unsupported(
            f"its output is not that of its last linear layer, {show(name)}, nor the softmax, "
            "log-softmax or sigmoid of that"
        )

    def _trace(self, batch: Features) -> tuple[str, Any, Any]:
        """The name of the last linear layer that ran, its input, and the module's output."""
        import torch

        last: list[Any] = []

        def note(name: str) -> Callable[..., None]:
            def hook(layer: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> None:
                last[:] = name, (*arguments, *named.values())[0]

            return hook

        hooks = [
            layer.register_forward_pre_hook(note(name), with_kwargs=True)
            for name, layer in self.module.named_modules()
            if isinstance(layer, torch.nn.Linear)
        ]
        try:
            output = _output(self._forward(batch))
        finally:
            for hook in hooks:
                hook.remove()
        output = output.reshape(count_rows(batch), -1)
        if not last or last[1].shape[:-1].numel() % len(output):
            raise Unsupported("it does not end in a torch.nn.Linear")
        return last[0], last[1], output


def _device_of(module: Any) -> Any:
    return next((weights.device for weights in module.parameters()), None)


def _output(result: Any) -> Any:
    if isinstance(result, Mapping):
        return result["logits"] if "logits" in result else next(iter(result.values()))
    return result[0] if isinstance(result, tuple | list) else result
