"""Find the steps of a pipeline that embed texts or images, and give each a memory."""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import _safe_indexing

from modelblame.adapters.inspection import submodels_of
from modelblame.adapters.networks import Network
from modelblame.adapters.scikit_learn.wrappers import learns_from_labels, learns_nothing
from modelblame.arrays import Estimator, Features, count_rows, spaced, take
from modelblame.contract.progress import Progress, silent
from modelblame.data.cells.images import ImageDtype
from modelblame.data.cells.vectors import shape_of
from modelblame.data.tables.frames import in_pandas
from modelblame.model.embedding import Remembered, row_keys
from modelblame.model.lineage import is_a

_NARROWEST = 8
_PROBED_ROWS = 2


def has_content(frame: pd.DataFrame) -> bool:
    """Whether a column may hold what people embed: prose, images or the names of files."""

    def is_content(cells: list[Any]) -> bool:
        if not all(isinstance(cell, str) for cell in cells):
            return all(isinstance(cell, bytes | Mapping) for cell in cells)
        return len(set(cells)) > len(cells) / 2 or sum(map(len, cells)) > 20 * len(cells)

    sample = frame.iloc[spaced(len(frame), 200)]
    return any(
        isinstance(c.dtype, ImageDtype) or is_content(c.dropna().tolist())
        for _, c in sample.items()
        if c.dtype.kind in "OSU" and not shape_of(c.dtype)
    )


def with_memory(fitted: Estimator, sample: Features) -> Estimator:
    """A copy in which every embedder is `Remembered`, or `fitted` itself if it has none.

    `sample` is some of the model's inputs.
    """
    found: dict[int, Any] = {}
    try:
        for submodel in submodels_of(fitted):
            _find(submodel.steps, sample, found)
        return deepcopy(fitted, found) if found else fitted
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001 - a model that fails here is run as it is, and says why.
        return fitted


def embeds(fitted: Estimator) -> bool:
    return bool(_all_memories(fitted))


def remember(fitted: Estimator, inputs: Features, progress: Progress = silent) -> None:
    """Embed these rows now, and keep their vectors with the model."""
    for submodel in submodels_of(fitted):
        _feed(submodel.steps, inputs, progress)


def recall(
    fitted: Estimator,
    inputs: Features,
    fetch: Callable[[Callable[[], Any]], Any],
    progress: Progress = silent,
) -> None:
    """As `remember`, unless `fetch` has kept what the function that it is given once made."""
    memories = _all_memories(fitted)

    def embed() -> list[object]:
        remember(fitted, inputs, progress)
        return [memory.latest for memory in memories]

    for memory, batch in zip(memories, fetch(embed), strict=True):
        memory.adopt(batch)


def run_on(fitted: Estimator, device: str | None) -> None:
    if isinstance(fitted, Network):
        fitted.encoder.device = device


def as_shipped(fitted: Estimator) -> Any:
    """Undo `with_memory` and `as_network`."""
    if isinstance(fitted, Network):
        return fitted.shipped()
    own = {id(memory): memory.step for memory in _all_memories(fitted)}
    return deepcopy(fitted, own) if own else fitted


def _find(steps: tuple[Estimator, ...], inputs: Features, found: dict[int, Any]) -> None:
    """Add memories to `found`, by the ids of the steps that they stand in for."""
    before = len(found)
    for step in steps:
        if isinstance(step, Remembered):
            return
        if branches := _branches(step, inputs):
            for inner, own in branches:
                _find(inner, own, found)
            found |= _unfitted_twins(step, found)
        elif _embeds(step, inputs):
            found[id(step)] = Remembered(step, learns_nothing(step))
        if len(found) > before:
            return  # What follows an embedder takes numbers.
        inputs = step.transform(inputs)


def _embeds(step: Estimator, inputs: Features) -> bool:
    """Whether it gives each row a wide vector, and the same one in other company."""
    own = type(step).__module__.partition(".")[0] != "sklearn"
    if not (own or is_a(step, "sklearn.FunctionTransformer")):
        return False
    if learns_from_labels(step) or not has_content(pd.DataFrame(in_pandas(inputs))):
        return False
    row_keys(inputs := take(inputs, slice(_PROBED_ROWS)))
    vectors = np.asarray(step.transform(inputs))
    if vectors.ndim != 2 or vectors.dtype.kind != "f" or len(vectors) != count_rows(inputs):
        return False
    if vectors.shape[1] < max(_NARROWEST, 2 * np.size(take(inputs, slice(1)))):
        return False
    alone = np.asarray(step.transform(take(inputs, slice(1))))
    slack = 1e-3 * np.abs(vectors).max()
    return alone.shape == vectors[:1].shape and bool(np.abs(alone - vectors[:1]).max() <= slack)


def _feed(steps: tuple[Estimator, ...], inputs: Features, progress: Progress) -> None:
    for place, step in enumerate(steps):
        if isinstance(step, Remembered):
            step.remember(inputs, progress)
        elif any(_memories(step)):
            for inner, own in _branches(step, inputs):
                _feed(inner, own, progress)
        if not any(True for later in steps[place + 1 :] for _ in _memories(later)):
            return
        inputs = step.transform(inputs)


def _branches(step: Estimator, inputs: Features) -> list[tuple[tuple[Estimator, ...], Features]]:
    """The chains of steps inside one of scikit-learn's containers, each with its input."""
    if is_a(step, "sklearn.Pipeline"):
        return [(tuple(_members(step)), inputs)]
    if is_a(step, "sklearn.ColumnTransformer"):
        return [
            ((inner,), _safe_indexing(inputs, columns, axis=1))
            for _, inner, columns in step.transformers_
            if not isinstance(inner, str) and np.size(columns)
        ]
    return [((inner,), inputs) for inner in _members(step)]


def _members(step: Estimator) -> list[Estimator]:
    if not is_a(step, "sklearn.Pipeline", "sklearn.FeatureUnion", "sklearn.ColumnTransformer"):
        return []
    holder = next(n for n in ("steps", "transformer_list", "transformers_") if hasattr(step, n))
    return [own[1] for own in getattr(step, holder) if not isinstance(own[1], str | None)]


def _all_memories(fitted: Estimator) -> list[Remembered]:
    steps = (step for submodel in submodels_of(fitted) for step in submodel.steps)
    return [memory for step in steps for memory in _memories(step)]


def _memories(step: Estimator) -> Iterator[Remembered]:
    if isinstance(step, Remembered):
        yield step
    for inner in _members(step):
        yield from _memories(inner)


def _unfitted_twins(step: Estimator, found: Mapping[int, Any]) -> dict[int, Any]:
    """A ColumnTransformer fits copies, and its refit starts from the originals."""
    if not is_a(step, "sklearn.ColumnTransformer"):
        return {}

    def pairs(original: Any, fitted: Any) -> Iterator[tuple[int, Any]]:
        if (memory := found.get(id(fitted))) is not None and memory.stateless:
            yield id(original), memory
        elif not is_a(fitted, "sklearn.ColumnTransformer"):
            for pair in zip(_members(original), _members(fitted), strict=False):
                yield from pairs(*pair)

    named = step.named_transformers_
    return dict(p for name, own, _ in step.transformers for p in pairs(own, named.get(name)))
