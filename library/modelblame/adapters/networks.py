"""A network as a fitted estimator: an encoder that remembers its embeddings, and then a `Head`."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from modelblame.adapters import adapter_of
from modelblame.adapters.inspection import as_estimator, is_network, submodels_of
from modelblame.adapters.protocols import Embeds
from modelblame.adapters.pytorch.encoder import Encoder, Task
from modelblame.adapters.transformers.folders import load_base_folder, load_folder
from modelblame.arrays import Array, Estimator, Features, Floats, Ints, count_rows, take
from modelblame.contract.options import Label
from modelblame.contract.progress import Progress
from modelblame.contract.spelling import find_value
from modelblame.data.cells.values import plain
from modelblame.errors import ModelblameError, ModelError, Unsupported, cause
from modelblame.model.embedding import Remembered, row_keys
from modelblame.model.head import Head, Layer
from modelblame.model.lineage import name_of
from modelblame.model.submodel import Chain, Submodel
from modelblame.pieces import require_memory


class Network(Chain):
    def __init__(self, steps: tuple[Estimator, ...], encoder: Encoder, head: Head) -> None:
        """`steps` prepare the inputs, and are held fixed like the encoder."""
        super().__init__((*steps, Remembered(encoder)), head)

    @property
    def encoder(self) -> Encoder:
        encoder: Encoder = self.submodel.steps[-1].step
        return encoder

    @property
    def head(self) -> Head:
        head: Head = self.submodel.estimator
        return head

    def with_head(self, head: Head) -> "Network":
        other = copy(self)
        other.submodel = replace(self.submodel, estimator=head)
        return other

    def check(self, inputs: Features, targets: Array) -> None:
        """Raise `ModelError` unless its own library predicts these rows as we do."""
        task: Task = "classes"
        if self.head.classes is None:
            task = "shares" if 0 <= targets.min() <= targets.max() <= 1 else "values"

        def predict(rows: Ints) -> Floats:
            if task == "classes":
                return np.asarray(self.predict_proba(take(inputs, rows)))
            return np.asarray(self.predict(take(inputs, rows)))[:, None]

        self.encoder.check(inputs, predict, task)

    def shipped(self) -> Any:
        """As the kind of model that the user gave."""
        layer, start = self.head.layer, self.head.start
        # Two outputs share the shift of their difference.
        shares = np.array([-0.5, 0.5]) if self.encoder.outputs == 2 else 1.0
        model = self.encoder.shifted(
            (layer.coef - start.coef) * shares, (layer.intercept - start.intercept) * shares
        )
        return make_pipeline(*steps, model) if (steps := self.submodel.steps[:-1]) else model

    def sibling(self, model: Any, sample: Features) -> Estimator:
        """Another network for the same inputs and classes, such as one trained again."""
        return _or_as_it_is(model, lambda: self._sibling(opened(model), sample))

    def _sibling(self, model: Any, sample: Features) -> "Network":
        steps, encoder, layer = _take_apart(model, sample, self.encoder.device, self.encoder)
        if encoder.outputs != self.encoder.outputs or encoder.labels != self.encoder.labels:
            raise Unsupported("it has other classes than the model")
        head = Head(layer, self.head.classes)
        head.damping = self.head.damping
        return Network(steps, encoder, head)

    def remember_with_early_states(self, inputs: Features, progress: Progress) -> Floats | None:
        """Embed these rows for good. Gives their (rows, width) early states, if it has any."""
        *steps, memory = self.submodel.steps
        inputs = Submodel(None, tuple(steps)).transform(inputs)
        both, width = self.encoder.with_early_states(inputs), len(self.head.layer.coef)
        # Each row's float32 numbers are held twice: side by side, and apart.
        require_memory(2 * 4 * (width + both.width) * count_rows(inputs), "A network")
        embeddings, states = np.hsplit(Remembered(both).remember(inputs, progress), [width])
        memory.keep(row_keys(inputs), embeddings.copy())
        return states.copy() if states.size else None

    def base_embeddings(self, base: Any, inputs: Features, progress: Progress) -> Floats:
        """(rows, width), by the network as it was before it saw their labels."""
        base = load_base_folder(Path(base)) if isinstance(base, str | PathLike) else base
        inputs = Submodel(None, self.submodel.steps[:-1]).transform(inputs)
        try:
            if not isinstance(adapter := adapter_of(base), Embeds):
                raise Unsupported("it is not a network")
            runner = adapter.base_encoder(base, self.encoder, take(inputs, slice(2)))
            runner.device = self.encoder.device
            return Remembered(runner).remember(inputs, progress)
        except (MemoryError, ModelblameError):
            raise
        except Exception as error:
            raise ModelError(f"base_model cannot be used: {_why(error)}.", "base_model") from error


def opened(model: Any) -> Any:
    """A model, or the one in the folder at this path."""
    return load_folder(Path(model)) if isinstance(model, str | PathLike) else model


def has_network(model: Any) -> bool:
    """Whether a model is a network or ends in one, with nothing around it but earlier steps."""
    if is_network(model):
        return True
    first, *others = submodels_of(as_estimator(model))
    wrapped = others or first.calibration or first.threshold or first.target_transformer
    return not wrapped and first.replayable and isinstance(adapter_of(first.estimator), Embeds)


def as_network(
    model: Any,
    sample: Features,
    labels: pd.Series,
    classes: Sequence[Label] | None,
    device: str | None,
) -> Estimator:
    """One that cannot be taken apart stays as it is, provided that it can predict by itself."""

    def build() -> Network:
        steps, encoder, layer = _take_apart(model, sample, device, None)
        return Network(steps, encoder, Head(layer, _classes(encoder, labels, classes is not None)))

    return _or_as_it_is(model, build)


def _or_as_it_is(model: Any, build: Callable[[], Network]) -> Estimator:
    try:
        return build()
    except (MemoryError, ModelblameError):
        raise
    except Exception as error:
        if hasattr(model, "fit") and hasattr(model, "predict"):
            return as_estimator(model)
        raise ModelError(f"This {name_of(model)} cannot be used: {_why(error)}.") from error


def _why(error: Exception) -> str:
    if isinstance(error, Unsupported):
        return str(error)
    return f"it fails on the table's first rows ({cause(error)})"


def _take_apart(
    model: Any, sample: Features, device: str | None, like: Encoder | None
) -> tuple[tuple[Estimator, ...], Encoder, Layer]:
    inner = Submodel(model) if is_network(model) else submodels_of(model)[0]
    if not isinstance(adapter := adapter_of(inner.estimator), Embeds):
        raise Unsupported("it is not a network")
    encoder = adapter.encoder(inner.estimator, like)
    encoder.device = device
    layer = encoder.last_layer(inner.transform(sample))
    if encoder.activation == "sigmoid" and encoder.outputs > 1:
        raise Unsupported("it gives a row several labels")
    if encoder.is_regressor and (encoder.outputs > 1 or encoder.activation != "none"):
        raise Unsupported("its value is not the output of its last linear layer")
    if encoder.outputs == 2:
        coef, intercept = np.diff(layer.coef), np.diff(layer.intercept)
        layer = replace(layer, coef=coef, intercept=intercept)
    return inner.steps, encoder, layer


def _classes(encoder: Encoder, labels: pd.Series, are_named: bool) -> Array | None:
    """Its own names if the table uses them, and else 0, 1, 2 and so on. None for regression."""
    seen = [plain(label) for label in labels.dropna().unique()[:10_000]]
    if encoder.is_regressor:
        return None
    if encoder.outputs == 1:
        if are_named or encoder.activation == "sigmoid" or set(seen) <= {0, 1}:
            return np.arange(2)
        return None
    if encoder.labels and not are_named and len(set(encoder.labels)) == encoder.outputs:
        places = [find_value(name, seen) for name in encoder.labels]
        found = [seen[place] for place in places if place is not None]
        if len(found) == len(places):
            return np.array(found, dtype=object)
        if any(isinstance(label, str) for label in found):
            return np.array(encoder.labels, dtype=object)
        if len(found) == len(seen) and all(name.isdecimal() for name in encoder.labels):
            # Such as 1 to 5 stars, with no row of 5. Read as places, they would be off by one.
            return np.array([int(name) for name in encoder.labels], dtype=object)
    return np.arange(encoder.outputs)
