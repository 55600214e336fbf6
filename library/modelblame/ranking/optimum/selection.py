"""Choose the rows of a regression fix.

A has a column for every training row, so the convex problem is solved on a small pool, and one
product with A' finds the rows outside it that could do better. When that optimum needs more rows
than the budget, choosing the best subset is NP-hard: two heuristics each pick one, the problem is
solved again on each, and the better wins.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from modelblame.arrays import Floats, Ints, top
from modelblame.contract.options import FixOptions
from modelblame.ranking.optimum import l1, l2

_SOLVERS = {"l1": l1.solve, "l2": l2.solve}
# Once the budget binds, later rounds seldom find much.
_ROUNDS_AT_BUDGET = 2


@dataclass(frozen=True)
class Problem:
    """Minimise `|r - A d|^2 + penalty |d|` over changes d to the (n,) labels (Cadamuro et al.
    2016).
    """

    residuals: Floats
    #: The (bugs, rows) columns of A.
    columns: Callable[[Ints], Floats]
    #: `A' r` for all rows, with 0 for those that must not change.
    correlations: Callable[[Floats], Floats]
    labels: Floats
    lowest: float
    highest: float
    options: FixOptions


def optimal_fix(problem: Problem, correlations: Floats, rounds: int) -> tuple[Ints, Floats]:
    """The rows to change, among all, and how far, by a working set. `correlations` is `A' r`."""
    options = problem.options
    rows: Ints = np.empty(0, dtype=np.intp)
    moves: Floats = np.empty(0)
    pool, at_budget = rows, 0
    for number in range(rounds):
        if number:
            correlations = problem.correlations(problem.residuals - problem.columns(rows) @ moves)
        entrants = np.setdiff1d(_promising(problem, correlations, rows), pool)
        if not len(entrants):
            break
        pool = np.union1d(pool, entrants)
        found = optimal_fix_among(problem, pool)
        if number and not _better(problem, found, (rows, moves)):
            break
        rows, moves = found
        at_budget += len(rows) == options.budget
        # For one bug the order of the rows never changes, so the first pool holds the best.
        if at_budget == _ROUNDS_AT_BUDGET or len(problem.residuals) == 1:
            break
    return rows, moves


def optimal_fix_among(problem: Problem, pool: Ints) -> tuple[Ints, Floats]:
    """The rows of `pool` to change, within the budget, and how far."""
    budget = problem.options.budget
    rows, moves = _solve(problem, pool, budget + 5)
    if len(rows) <= budget:
        return rows, moves
    largest = rows[top(np.abs(moves), budget)]
    cut, greedy = (_solve(problem, kept, budget) for kept in (largest, _greedy(problem, pool)))
    return greedy if _better(problem, greedy, cut) else cut


def _promising(problem: Problem, correlations: Floats, changed: Ints) -> Ints:
    """Unchanged rows that lower the loss fastest, and those that have the room to lower it most."""
    count = 2 * max(problem.options.budget, min(len(problem.residuals), 100), 10)
    speeds = np.abs(correlations)
    speeds[changed] = 0
    if np.isinf(problem.lowest) and np.isinf(problem.highest):
        return top(speeds, count)
    room = np.where(correlations > 0, min(problem.highest, 1e150), problem.lowest)
    room -= problem.labels
    speeds *= room != 0
    return np.union1d(top(speeds, count), top(np.abs(room, out=room) * speeds, count))


def _bounds(problem: Problem, rows: Ints) -> tuple[Floats, Floats]:
    """(rows,) and (rows,): how far each label may fall and rise."""
    return problem.lowest - problem.labels[rows], problem.highest - problem.labels[rows]


def _solve(problem: Problem, rows: Ints, most: int) -> tuple[Ints, Floats]:
    """The convex problem on `rows` alone: those that change, and how far."""
    options = problem.options
    moves = _SOLVERS[options.norm](
        problem.columns(rows),
        problem.residuals,
        *_bounds(problem, rows),
        options.penalty or 0,
        most,
    )
    kept = np.flatnonzero(np.abs(moves) > 1e-12 * np.abs(moves).max(initial=0))
    kept = kept[problem.labels[rows[kept]] + moves[kept] != problem.labels[rows[kept]]]
    return rows[kept], moves[kept]


def _greedy(problem: Problem, pool: Ints) -> Ints:
    """Forward selection: take the row that lowers the loss most, within its bounds."""
    columns, residuals = problem.columns(pool).copy(), problem.residuals.copy()
    low, high = _bounds(problem, pool)
    negligible = 1e-14 * (columns**2).sum(axis=0)
    chosen: list[int] = []
    while len(chosen) < problem.options.budget:
        correlations, sizes = residuals @ columns, (columns**2).sum(axis=0)
        wanted = np.divide(
            correlations, sizes, np.zeros_like(correlations), where=sizes > negligible
        )
        steps = np.clip(wanted, low, high)
        drops = steps * (2 * correlations - steps * sizes)
        drops[chosen] = 0
        if drops[best := int(drops.argmax())] <= 0:
            break
        chosen.append(best)
        column = columns[:, best].copy()
        residuals -= steps[best] * column
        if steps[best] == wanted[best]:  # This row can still adjust to the later ones.
            columns -= np.outer(column, column @ columns) / sizes[best]
    # Spare places go to the strongest rows, which can shrink the norm at the same loss.
    strongest = pool[top(np.abs(problem.residuals @ problem.columns(pool)), problem.options.budget)]
    spare = strongest[~np.isin(strongest, pool[chosen])]
    return np.concatenate([pool[chosen], spare])[: problem.options.budget]


def _better(problem: Problem, fix: tuple[Ints, Floats], other: tuple[Ints, Floats]) -> bool:
    """By the objective and, where that ties, by the norm."""

    def measure(rows: Ints, moves: Floats) -> tuple[float, float]:
        norm = float(np.linalg.norm(moves, 1 if problem.options.norm == "l1" else 2))
        loss = float(((problem.residuals - problem.columns(rows) @ moves) ** 2).sum())
        return loss + (problem.options.penalty or 0) * norm, norm

    (value, norm), (other_value, other_norm) = measure(*fix), measure(*other)
    if abs(value - other_value) > 1e-12 * float(problem.residuals @ problem.residuals):
        return value < other_value
    return norm < other_norm
