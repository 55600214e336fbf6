"""An embedder with a memory, so that no row is embedded twice."""

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from modelblame.arrays import Array, Estimator, Features, Floats, Ints, blocks, take
from modelblame.contract.progress import Progress, silent
from modelblame.data.cells.values import is_compound, unpacked
from modelblame.data.tables.frames import in_pandas

_ROWS_AT_ONCE = 256
_RECENT_BATCHES = 16


@dataclass(frozen=True)
class _Batch:
    """Embedded rows in their own order, with their keys sorted."""

    keys: Array
    rows: Ints
    vectors: Floats

    @classmethod
    def of(cls, keys: Array, vectors: Floats) -> "_Batch":
        order = np.argsort(keys, kind="stable")
        return cls(keys[order], order, vectors)

    def find(self, keys: Array) -> Ints:
        """The row of each key, or -1."""
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.rows[places], -1)


class Remembered:
    """Stands in for a fitted `step` that turns each row into a vector, whatever the other rows."""

    def __init__(self, step: Estimator, stateless: bool = True) -> None:
        """A `stateless` step learns nothing in `fit`, so its vectors serve a refit too."""
        self.step, self.stateless = step, stateless
        self._kept: list[_Batch] = []
        self._recent: list[_Batch] = []
        #: The names of its output's columns, if it gives a frame.
        self._columns: Any = None

    def transform(self, inputs: Features) -> Features:
        vectors, new = self._vectors(inputs, keys := row_keys(inputs), silent)
        if len(new):
            self._recent = [*self._recent[-_RECENT_BATCHES:], _Batch.of(keys[new], vectors[new])]
        if self._columns is None:
            return vectors
        return pd.DataFrame(vectors, getattr(in_pandas(inputs), "axes", [None])[0], self._columns)

    def remember(self, inputs: Features, progress: Progress = silent) -> Floats:
        """Embed these rows for good. Those that pass through `transform` stay only a while."""
        vectors, _ = self._vectors(inputs, keys := row_keys(inputs), progress)
        self.keep(keys, vectors)
        return vectors

    def keep(self, keys: Array, vectors: Floats) -> None:
        """Keep for good the vectors of the rows that have these `row_keys`."""
        self._kept.append(kept := _Batch.of(keys, vectors))
        self._recent = [own for own in self._recent if (kept.find(own.keys) < 0).any()]

    @property
    def latest(self) -> object:
        """What `remember` last kept, for a copy of this one to `adopt`."""
        return self._kept[-1]

    def adopt(self, batch: Any) -> None:
        if not any(np.array_equal(batch.keys, own.keys) for own in self._kept):
            self._kept.append(batch)

    def _vectors(self, inputs: Features, keys: Array, progress: Progress) -> tuple[Floats, Ints]:
        """Every row's vector, and the rows that had to be embedded."""
        vectors = None
        distinct, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        missing = np.ones(len(distinct), dtype=bool)

        def fill(places: Ints, found: Floats) -> Floats:
            whole = (
                np.empty((len(keys), found.shape[1]), found.dtype) if vectors is None else vectors
            )
            whole[first[places]], missing[places] = found, False
            return whole

        for batch in (*self._kept, *self._recent):
            rows = batch.find(distinct)
            for block in blocks(len(known := np.flatnonzero(missing & (rows >= 0))), 10_000):
                vectors = fill(known[block], batch.vectors[rows[known[block]]])
        new = np.flatnonzero(missing)
        # Texts of like length are embedded together, which saves padding.
        new = new[np.lexsort((first[new], _lengths(inputs)[first[new]]))]
        for block in blocks(len(new), _ROWS_AT_ONCE):
            progress(block.start / len(new), f"embedding: {block.start:,} of {len(new):,} rows")
            vectors = fill(new[block], self._embed(take(inputs, first[new[block]])))
        if vectors is None:
            return self._embed(inputs), new
        repeats = np.flatnonzero(first[inverse] != np.arange(len(keys)))
        vectors[repeats] = vectors[first[inverse[repeats]]]
        return vectors, first[new]

    def _embed(self, inputs: Features) -> Floats:
        found = in_pandas(self.step.transform(inputs))
        self._columns = found.columns if isinstance(found, pd.DataFrame) else None
        return np.asarray(found)

    def fit(self, inputs: Features, labels: Any = None) -> "Remembered":
        return self

    def fit_transform(self, inputs: Features, labels: Any = None) -> Features:
        return self.transform(inputs)

    def __sklearn_clone__(self) -> Estimator:
        return self if self.stateless else clone(self.step, safe=False)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __getattr__(self, name: str) -> Any:
        if name == "step" or (name.startswith("__") and name != "__sklearn_tags__"):
            raise AttributeError(name)
        return getattr(self.step, name)


def row_keys(inputs: Features) -> Array:
    """(rows,): a hash of each row's content. Raises `TypeError` for cells that have none."""
    inputs = in_pandas(inputs)
    if isinstance(inputs, pd.DataFrame):
        inputs = unpacked(inputs).itertuples(index=False, name=None)
    elif isinstance(inputs, pd.Series):
        inputs = unpacked(inputs.to_frame()).iloc[:, 0]  # An image's digest needs no reading.
    return np.array([blake2b(_content(row), digest_size=16).digest() for row in inputs], "S16")


def _content(cell: Any) -> bytes:
    if isinstance(cell, str):
        return b"s" + cell.encode(errors="surrogatepass")
    if isinstance(content := getattr(cell, "digest", cell), bytes):
        return b"b" + content
    if isinstance(cell, np.ndarray) and cell.dtype != object:
        return f"a{cell.dtype}{cell.shape}".encode() + cell.tobytes()
    if isinstance(cell, Mapping | list | tuple | np.ndarray):
        parts = cell.items() if isinstance(cell, Mapping) else cell
        return b"l" + b"".join(blake2b(_content(part), digest_size=16).digest() for part in parts)
    if not pd.api.types.is_scalar(cell):
        raise TypeError(f"a {type(cell).__name__} cannot be compared by its content")
    return b"v" + repr(cell).encode()


def _lengths(inputs: Features) -> Ints:
    if getattr(inputs, "ndim", 1) > 1 or is_compound(getattr(inputs, "dtype", None)):
        return np.zeros(len(inputs), np.intp)
    return np.array([len(cell) if isinstance(cell, str) else 0 for cell in inputs], np.intp)
