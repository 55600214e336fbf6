"""Judge a table by the copy of its rows that a model keeps, as neighbours and kernels do."""

import numpy as np

from modelblame.arrays import Floats, Matrix, dense
from modelblame.contract.results import TableCheck


def in_same_order(stored: Matrix, given: Matrix) -> bool:
    """Whether two (n, features) matrices are equal, but for rounding to single precision."""
    if stored.shape != given.shape:
        return False
    gaps, sizes = (dense(abs(matrix).max(axis=0)) for matrix in (stored - given, given))
    return bool((gaps <= 1e-6 * sizes).all())


def check_stored_rows(
    stored: Matrix, stored_labels: Floats, given: Matrix, labels: Floats, rounding: float = 0.0
) -> TableCheck:
    """Whether both hold the same rows with the same (n, K) labels, in whatever order.

    `rounding` bounds the error of stored labels that were computed.
    """
    if stored.shape != given.shape:
        return "mismatch"
    spread = float(labels.std())
    slack = 1e-6 * spread + 2e-7 * float(np.abs(labels).max()) + rounding
    if not spread or slack > 1e-2 * spread:
        return "unverifiable"
    ordered = in_same_order(stored, given)
    if ordered and np.abs(stored_labels - labels).max() <= slack:
        return "verified"
    # A random projection of features and labels names each row; the sorted names must agree.
    rng = np.random.default_rng(0)
    sizes = np.ravel(dense(abs(given).max(axis=0)))
    direction = np.divide(rng.normal(size=len(sizes)), sizes, np.zeros(len(sizes)), where=sizes > 0)
    code = rng.uniform(1, 2, labels.shape[1]) / spread
    ours, theirs = (
        np.sort(rows @ direction + own @ code)
        for rows, own in ((given, labels), (stored, stored_labels))
    )
    error = np.abs(ours - theirs).max()
    slack = 2 * slack / spread + 2e-7 * np.sqrt(len(sizes))
    if error <= slack:
        return "verified"
    # Features that were saved with few digits would explain a small error.
    return "mismatch" if ordered or error > 1e-2 + slack else "unverifiable"
