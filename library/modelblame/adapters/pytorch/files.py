"""PyTorch's own files, and tensors in a pickle whose arrays are memory-mapped."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cloudpickle

from modelblame.arrays import Array
from modelblame.errors import ModelError


def load(path: Path) -> Any:
    """What `torch.save` wrote. It is a pickle, and runs code."""
    import torch

    model = torch.load(path, map_location="cpu", weights_only=False)
    if isinstance(model, Mapping):
        raise ModelError(
            "The file holds a state dict, and weights alone cannot be run. Save the whole module, "
            "or give it to Client.register as an object."
        )
    return model


def save(model: Any, path: Path) -> None:
    import torch

    with path.open("wb") as file:
        torch.save(model, file, pickle_module=cloudpickle)


def reduce_tensor(item: Any) -> Any:
    """For a pickler: a tensor as a NumPy array, which can be mapped. None for anything else.

    PyTorch's own way writes bytes that have to be read whole.
    """
    if (torch := sys.modules.get("torch")) is None or type(item) is not torch.Tensor or vars(item):
        return None
    try:
        return _tensor, (item.numpy(force=True), item.requires_grad)
    except (TypeError, RuntimeError):  # NumPy lacks its type or its layout.
        return None


def _tensor(array: Array, requires_grad: bool) -> Any:
    import torch

    return torch.from_numpy(array).requires_grad_(requires_grad)
