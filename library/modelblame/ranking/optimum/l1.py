"""The 1-norm fix, by the lasso's homotopy (Osborne et al. 2000), with bounds added.

As the penalty falls the solution moves along straight lines, and turns only where a row joins,
returns to zero, reaches a bound or leaves one. It is exact, and its limit is the least loss with
the least norm.
"""

import numpy as np

from modelblame.arrays import Floats, Mask

# A column that tracks the moving ones this closely depends on them, and must not join them.
_DEPENDENT = 1e-7
_LAST_LEVEL = 1e-10


def solve(
    columns: Floats, residuals: Floats, low: Floats, high: Floats, penalty: float, most: int
) -> Floats:
    """(rows,) d within `low` and `high` that minimises `|r - A d|^2 + penalty |d|_1`.

    `columns` is the (bugs, rows) A. It stops early, off the optimum, past `most` changed rows.
    """
    moves, signs = np.zeros((2, columns.shape[1]))
    moving = np.zeros(len(moves), dtype=bool)
    correlations = columns.T @ residuals
    level = float(
        np.abs(correlations[np.where(correlations > 0, high > 0, low < 0)]).max(initial=0)
    )
    goal = max(penalty / 2, _LAST_LEVEL * level)
    # Often the bugs want more than all these rows can give, and there is no path to follow.
    utmost = np.where(correlations > 0, high, low)
    fits = len(moves) <= most and np.isfinite(utmost).all()
    if fits and (np.sign(correlations) * (correlations - columns @ utmost @ columns) >= goal).all():
        return utmost
    for _ in range(20 * (most + 5)):
        if level <= goal or np.count_nonzero(moves) > most:
            break
        speeds, rates = np.zeros((2, len(moves)))
        if moving.any():
            inverse = np.linalg.pinv(columns[:, moving], 1e-13)
            heading = signs[moving] @ inverse
            speeds[moving], rates = inverse @ heading, heading @ columns
        idle, outward = ~moving & (moves == 0), speeds * signs > 0
        stops = np.where(outward, np.where(signs > 0, high, low), 0.0)
        events = np.array(
            [
                _when(level - correlations, 1 - rates, idle & (high > 0)),
                _when(level + correlations, 1 + rates, idle & (low < 0)),
                _when(signs * correlations - level, signs * rates - 1, ~moving & ~idle),
                np.divide(stops - moves, speeds, np.full_like(moves, np.inf), where=speeds != 0),
            ]
        ).clip(min=0)
        kind, row = np.unravel_index(events.argmin(), events.shape)
        step = min(events[kind, row], level - goal)
        moves += step * speeds
        correlations -= step * rates
        if step == level - goal:
            break
        level -= step
        moving[row] = kind != 3
        if kind == 3:
            moves[row] = stops[row]
        elif kind != 2:
            signs[row] = 1.0 if kind == 0 else -1.0
    return np.clip(moves, low, high)


def _when(gap: Floats, closing: Floats, possible: Mask) -> Floats:
    """(rows,): the step at which each gap closes, or infinity."""
    where = possible & (closing > _DEPENDENT)
    return np.divide(gap, closing, np.full_like(gap, np.inf), where=where)
