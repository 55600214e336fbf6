"""Array types, and the few array operations that every stage shares."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]
Features: TypeAlias = Any
"""Rows as an estimator takes them: a data frame, an array, a sparse matrix or a list."""
Matrix: TypeAlias = Any
"""A float64 array, or a CSR matrix."""
Estimator: TypeAlias = Any


def top(scores: Floats, count: int) -> Ints:
    """Positions of the `count` largest positive scores: best first, ties in position order."""
    rows = largest(scores, count)
    return rows[np.argsort(-scores[rows], kind="stable")]


def largest(scores: Floats, count: int) -> Ints:
    """The same positions, but not sorted by score."""
    # A sample's cut leaves few rows to select from. The second is sure to leave enough.
    for rank in (count // 12 + 8, count):
        floor = _cut(scores[::16], rank)
        rows = np.flatnonzero(scores >= floor if floor > 0 else scores > 0)
        if len(rows) >= count or floor <= 0:
            break
    near = scores[rows]
    if (cut := _cut(near, count)) > 0:
        above = rows[near > cut]
        rows = np.concatenate([above, rows[near == cut][: count - len(above)]])
    return rows


def _cut(scores: Floats, count: int) -> float:
    positive = scores[scores > 0]  # Selecting among many equal zeros is slow.
    return float(np.partition(positive, -count)[-count]) if count <= len(positive) else 0.0


def spaced(total: int, most: int) -> Ints:
    """Up to `most` positions, spread evenly over `total` rows."""
    return np.linspace(0, total - 1, min(total, most)).astype(np.intp)


def count_rows(features: Features) -> int:
    return len(features) if isinstance(features, list) else int(features.shape[0])


def take(features: Features, rows: Ints | slice) -> Features:
    """Select rows by position, whatever holds them."""
    if isinstance(features, list):
        return features[rows] if isinstance(rows, slice) else [features[row] for row in rows]
    return features.iloc[rows] if hasattr(features, "iloc") else features[rows]


def as_matrix(features: Features) -> Matrix:
    if sparse.issparse(features):
        return sparse.csr_matrix(features, dtype=np.float64)
    return np.ascontiguousarray(features, dtype=np.float64)


def dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def blocks(total: int, size: int) -> list[slice]:
    """Consecutive slices that cover `total` rows, to bound the memory of a pass."""
    return [slice(start, min(start + size, total)) for start in range(0, total, max(size, 1))]
