"""The 2-norm fix. The paper's norm is not squared.

Its solution is a ridge solution, at the strength where `2 * strength * |d|` equals the penalty.
"""

import numpy as np
from scipy.optimize import brentq

from modelblame.arrays import Floats

# Ridge strengths, relative to the largest squared singular value.
_WEAKEST, _STRONGEST = 1e-12, 1e12


def solve(
    columns: Floats, residuals: Floats, low: Floats, high: Floats, penalty: float, most: int
) -> Floats:
    """(rows,) d within `low` and `high` that minimises `|r - A d|^2 + penalty |d|_2`.

    `columns` is the (bugs, rows) A. The solution is dense, so `most` saves no work.
    """
    left, values, right = np.linalg.svd(columns, full_matrices=False)
    if not values.size or not values[0]:
        return np.zeros(columns.shape[1])
    kept = values > 1e-12 * values[0]
    matrix = values[kept, None] / values[0] * right[kept]
    target = left[:, kept].T @ residuals / values[0]

    def excess(log_strength: float) -> float:
        moves = _ridge(matrix, target, low, high, np.exp(log_strength))
        return float(2 * np.exp(log_strength) * values[0] ** 2 * np.linalg.norm(moves) - penalty)

    weakest, strongest = np.log(_WEAKEST), np.log(_STRONGEST)
    if excess(strongest) <= 0:
        return np.zeros(columns.shape[1])
    root = weakest if not penalty or excess(weakest) >= 0 else brentq(excess, weakest, strongest)
    return _ridge(matrix, target, low, high, np.exp(root))


def _ridge(matrix: Floats, target: Floats, low: Floats, high: Floats, strength: float) -> Floats:
    """(rows,): bounded ridge regression, by a semismooth Newton method on the dual.

    The dual has only one unknown for each bug.
    """
    dual = np.zeros(len(target))

    def gradient(point: Floats) -> Floats:
        return np.asarray(target - strength * point - matrix @ np.clip(point @ matrix, low, high))

    for _ in range(200):
        free = (dual @ matrix >= low) & (dual @ matrix <= high)
        hessian = matrix[:, free] @ matrix[:, free].T + strength * np.eye(len(dual))
        step = np.linalg.solve(hessian, gradient(dual))

        def slope(length: float, start: Floats = dual, step: Floats = step) -> float:
            return float(gradient(start + length * step) @ step)

        if slope(0.0) <= 0:
            break
        dual = dual + step * (
            1.0 if slope(1.0) >= 0 else brentq(slope, 0, 1, xtol=1e-30, disp=False)
        )
        if np.linalg.norm(gradient(dual)) <= 1e-10 * np.linalg.norm(target):
            break
    return np.clip(dual @ matrix, low, high)
