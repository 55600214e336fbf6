"""What a network sees in each row a third of the way through its layers.

Training learns wrong labels by heart mostly in the later layers (Stephenson et al. 2021). So in an
early one, a mislabelled row still lies among the rows of its true class.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from math import isqrt
from typing import Any

import numpy as np

from modelblame.arrays import Features, Floats, take

# A feature map is averaged over a grid that leaves about this many numbers, or one for a channel.
_GRID_NUMBERS = 512
# In a wider state, neighbouring numbers are averaged.
_MOST_NUMBERS = 1024


class WithEarlyStates:
    """An encoder's embedding of each row, followed by the row's early state from the same pass.

    The state is the input of a linear or convolutional layer, averaged over tokens or pixels. A
    network with no such layer before its last gives only the embedding.
    """

    def __init__(self, module: Any, embed: Callable[..., Floats], inputs: Features) -> None:
        """`embed` is the encoder's `transform`. The first of `inputs` shows the layers' order."""
        from torch import nn

        self._embed, widths = embed, {}

        def note(layer: Any, given: Any) -> None:
            # One row must give one state. Experts, windows and tokens-first layouts do not.
            if len(given) == 1:
                widths[layer] = _pooled(layer, given).shape[1]

        kinds = nn.Linear, nn.Conv1d, nn.Conv2d, nn.Conv3d
        with _watching([own for own in module.modules() if isinstance(own, kinds)], note):
            embed(take(inputs, slice(1)))
        hidden = list(widths)[:-1]
        self._layer = hidden[len(hidden) // 3] if hidden else None
        self.width = widths.get(self._layer, 0)

    def transform(self, inputs: Features) -> Floats:
        """(rows, embedding + state). The state is NaN where the layer did not get every row."""
        import torch

        states: list[Any] = []

        def beside(embeddings: Any) -> Any:
            shape = len(embeddings), self.width
            state = next((own for own in states if own.shape == shape), None)
            states.clear()
            missing = embeddings.new_full(shape, np.nan)
            return torch.cat([embeddings, missing if state is None else state.to(missing)], dim=1)

        layers = [] if self._layer is None else [self._layer]
        with _watching(layers, lambda layer, given: states.append(_pooled(layer, given))):
            return self._embed(inputs, beside)


@contextmanager
def _watching(layers: list[Any], note: Callable[[Any, Any], None]) -> Iterator[None]:
    """Call `note` with a layer and its input, each time that one of `layers` runs."""

    def hook(layer: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> None:
        given = (*arguments, *named.values())[0]
        if not (given.is_nested or given.is_sparse) and given.ndim > 1:
            note(layer, given)

    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.register_forward_pre_hook(hook, with_kwargs=True))
        yield


def _pooled(layer: Any, given: Any) -> Any:
    """(rows, width), from (rows, tokens..., width) or from (rows, channels, places...)."""
    from torch import nn

    if isinstance(layer, nn.Linear):
        state = given.unsqueeze(1).flatten(1, -2).mean(1)
    elif given.ndim == 4:
        side = max(isqrt(_GRID_NUMBERS // given.shape[1]), 1)
        state = nn.functional.adaptive_avg_pool2d(given, side).flatten(1)
    else:
        state = given.unsqueeze(2).flatten(2).mean(2)
    return nn.functional.adaptive_avg_pool1d(state, min(state.shape[1], _MOST_NUMBERS))
