"""The compiled passes over the leaf index. Each works on rows `low` to `high`, without the GIL.

`leaves` is (trees, n), tree-major, and holds each row's node counted from its tree's entry in
`starts`. Unsigned indices spare numba a test for negative ones in the inner loops.
"""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.sigutils import normalize_signature

from modelblame.arrays import Array, Floats, Ints

F = TypeVar("F", bound=Callable[..., Any])
# Rows whose running totals fit the first-level cache together.
_BLOCK = 1024
# So few rows that the processor overlaps one loop over them with the next.
_STRIP = 128
LANES = 8
_USUAL: dict[Any, tuple[Any, ...]] = {}


def kernel(writes: str, usual: str | None = None) -> Callable[[F], F]:
    """Compile on first use, or in `compile_all` for the `usual` types of the arguments.

    Arrays that `writes` does not name are passed read-only. So no kernel can change an index, and
    one variant serves whether or not the index was mapped from a file.
    """

    def wrap(function: F) -> F:
        compiled = numba.njit(nogil=True, cache=True, error_model="numpy", no_cfunc_wrapper=True)(
            function
        )
        written = [name in writes.split() for name in inspect.signature(function).parameters]
        if usual:
            _USUAL[compiled] = tuple(
                kind.copy(readonly=not out) if isinstance(kind, numba.types.Array) else kind
                for kind, out in zip(normalize_signature(f"({usual})")[0], written, strict=True)
            )

        @wraps(function)
        def call(*arguments: Any) -> None:
            each = zip(arguments, written, strict=True)
            compiled(*(argument if out else _read_only(argument) for argument, out in each))

        return cast(F, call)

    return wrap


def _read_only(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        (argument := argument.view(np.ndarray)).setflags(write=False)
    return argument


def compile_all() -> None:
    """Compile or load what most boosted models need: one margin, and up to 256 nodes a tree."""
    for compiled, signature in _USUAL.items():
        compiled.compile(signature)


@kernel("out", "u1[:, ::1], i8[::1], f8[::1], u1[:, ::1], f8[::1], i8, i8")
def look_up(
    leaves: Ints, starts: Ints, table: Floats, draws: Array, out: Floats, low: int, high: int
) -> None:
    """`out[i] += table[leaf]` over the trees, times `draws[tree, i]` unless that is empty."""
    fours = 0 if draws.size else leaves.shape[0] // 4 * 4
    for begin in range(low, high, _BLOCK):
        rows = range(np.uint64(begin), np.uint64(min(begin + _BLOCK, high)))
        for p in range(0, fours, 4):  # Four trees for each load and store of a total.
            q, r, s = p + 1, p + 2, p + 3
            a, b = np.uint64(starts[p]), np.uint64(starts[q])
            c, d = np.uint64(starts[r]), np.uint64(starts[s])
            for i in rows:
                out[i] += (table[a + leaves[p, i]] + table[b + leaves[q, i]]) + (
                    table[c + leaves[r, i]] + table[d + leaves[s, i]]
                )
        for p in range(fours, leaves.shape[0]):
            a = np.uint64(starts[p])
            for i in rows:
                out[i] += table[a + leaves[p, i]] * (draws[p, i] if draws.size else 1)


@kernel("out", "u1[:, ::1], i8[::1], f8[:, ::1], u1[:, ::1], f8[:, ::1]")
def total(leaves: Ints, starts: Ints, values: Floats, draws: Array, out: Floats) -> None:
    """The transpose of `look_up`: `out[g, leaf] += values[g, i]` over the rows."""
    for group in range(values.shape[0]):
        row_values, totals = values[group], out[group]
        # Neighbouring rows often share a leaf, and would wait for each other. Trees share none.
        for first in range(0, leaves.shape[0], LANES):
            trees = range(np.uint64(first), np.uint64(min(first + LANES, leaves.shape[0])))
            for i in range(np.uint64(leaves.shape[1])):
                for tree in trees:
                    value = row_values[i] * (draws[tree, i] if draws.size else 1)
                    totals[np.uint64(starts[tree]) + leaves[tree, i]] += value


@kernel("values", "i8[::1], f8[::1]")
def gather_up(parents: Ints, values: Floats) -> None:
    """Add every node's value to its ancestors'."""
    for node in range(len(parents) - 1, -1, -1):
        if parents[node] >= 0:
            values[parents[node]] += values[node]


@kernel("values", "i8[::1], f8[::1]")
def gather_down(parents: Ints, values: Floats) -> None:
    """Add to every node's value its ancestors'."""
    for node in range(len(parents)):
        if parents[node] >= 0:
            values[node] += values[parents[node]]


@kernel("shared out", "i8[::1], i8[::1], f8[::1], f8[::1], f8[::1], f8[::1]")
def overlaps(
    starts: Ints, parents: Ints, paths: Floats, weights: Floats, shared: Floats, out: Floats
) -> None:
    """`out[node] += weights[leaf] * Jaccard(path to node, path to leaf)`, within each tree.

    `paths` is the weight of the path from the root to each node. Two paths share exactly the path
    to their lowest common ancestor. `shared` is room for that, by node.
    """
    for tree in range(len(starts) - 1):
        nodes = range(starts[tree], starts[tree + 1])
        for leaf in nodes:
            if weights[leaf] == 0:
                continue
            for node in nodes:
                shared[node] = -1.0
            node = leaf
            while node >= 0:
                shared[node] = paths[node]
                node = parents[node]
            for node in nodes:
                if shared[node] < 0:
                    shared[node] = shared[parents[node]] if parents[node] >= 0 else 0.0
                overlap = shared[node] / (paths[node] + paths[leaf] - shared[node])
                out[node] += weights[leaf] * overlap


@kernel(
    "margins sums",
    "u1[:, ::1], i8[::1], f8[::1], f8[:, ::1], f8[::1], b1, f8[:, ::1], f8[:, ::1], i8, i8",
)
def replay(
    leaves: Ints,
    starts: Ints,
    values: Floats,
    labels: Floats,
    weights: Floats,
    logistic: bool,
    margins: Floats,
    sums: Floats,
    low: int,
    high: int,
) -> None:
    """Boost forward with known leaf values, adding each row's gradient and Hessian to its leaf.

    Every row starts from the same margins.
    """
    width = margins.shape[1]
    growth, odds = np.exp(values * logistic), np.empty((width, _STRIP))
    # Multiplying the odds spares an exponential for each row and tree, unless they could overflow.
    reach = np.abs(margins[low]).max()
    for tree in range(leaves.shape[0]):
        reach += np.abs(values[starts[tree] : starts[tree + 1]]).max()
    scores, targets = np.zeros((width, _STRIP)), np.zeros((width, _STRIP))
    totals, steps = np.empty(_STRIP), np.empty((2, _STRIP))
    for begin in range(low, high, _STRIP):
        at, size = np.uint64(begin), np.uint64(min(_STRIP, high - begin))
        for k in range(width):
            for i in range(size):
                scores[k, i], targets[k, i] = margins[at + i, k], labels[at + i, k]
        for first in range(0, leaves.shape[0], width):
            if logistic:
                totals[:] = width == 1
                for k in range(width):
                    if first == 0 or reach > 600:
                        for i in range(size):
                            odds[k, i] = np.exp(min(scores[k, i], 600.0))
                    for i in range(size):
                        totals[i] += odds[k, i]
            for k in range(width):
                own, own_odds, own_targets = scores[k], odds[k], targets[k]
                for i in range(size):
                    mean = own_odds[i] / totals[i] if logistic else own[i]
                    steps[0, i] = weights[at + i] * (mean - own_targets[i])
                    steps[1, i] = weights[at + i] * (mean * (1 - mean) if logistic else 1.0)
                start, nodes = np.uint64(starts[first + k]), leaves[first + k]
                for i in range(size):
                    node = start + nodes[at + i]
                    sums[node, 0] += steps[0, i]
                    sums[node, 1] += steps[1, i]
                    own[i] += values[node]
                    own_odds[i] *= growth[node]
        for k in range(width):
            for i in range(size):
                margins[at + i, k] = scores[k, i]


@kernel(
    "odds adjoints by_gradient earlier",
    "u1[:, ::1], i8[::1], i8, f4[:, ::1], f4[::1], f4[::1], f4[::1], f4[::1], f4[::1], f8[::1], "
    "i8, i8",
)
def step_back(
    leaves: Ints,
    starts: Ints,
    tree: int,
    slopes: Floats,
    undo: Floats,
    weights: Floats,
    odds: Floats,
    adjoints: Floats,
    by_gradient: Floats,
    earlier: Floats,
    low: int,
    high: int,
) -> None:
    """Undo one tree of a model with one margin, and sum the adjoints by the previous tree's leaves.

    `slopes[leaf]` holds the derivatives by the leaf's G and H, and `undo[leaf]` is `exp(-value)`.
    Multiplying the running `odds` by that keeps exponentials out of the loop. Empty `odds` mean
    squared error. `by_gradient` sums each row's derivatives by G.

    The rows' state is float32. Look-ups, arithmetic and sums have a loop each, which lets the
    arithmetic vectorise. `earlier` has LANES entries for each node of the previous tree, because
    adding neighbouring rows, which often share a leaf, to one number would make each wait.
    """
    start, one, lanes = np.uint64(starts[tree]), np.float32(1), np.uint64(LANES)
    # A leaf's two derivatives travel as one 64-bit word, which saves a load and a store a row.
    words, row_words = slopes.view(np.uint64), np.empty(_STRIP, np.uint64)
    row_slopes, row_undo = row_words.view(np.float32), np.empty(_STRIP, np.float32)
    for begin in range(low, high, _STRIP):
        at, size = np.uint64(begin), np.uint64(min(_STRIP, high - begin))
        if odds.size:
            for i in range(size):
                node = start + leaves[tree, at + i]
                row_words[i], row_undo[i] = words[node, 0], undo[node]
            for i in range(size):
                odds[at + i] = running = odds[at + i] * row_undo[i]
                q = one / (one + running)
                by_g, by_h = row_slopes[i + i], row_slopes[i + i + np.uint64(1)]
                adjoints[at + i] += weights[at + i] * q * (one - q) * (by_g + by_h * (q + q - one))
                by_gradient[at + i] += by_g
        else:
            for i in range(at, at + size):
                by_gradient[i] = summed = by_gradient[i] + slopes[start + leaves[tree, i], 0]
                adjoints[i] = weights[i] * summed
        if tree:
            for group in range(size // lanes):
                for lane in range(lanes):
                    row = at + group * lanes + lane
                    earlier[leaves[tree - 1, row] * lanes + lane] += adjoints[row]
            for i in range(at + size // lanes * lanes, at + size):
                earlier[leaves[tree - 1, i] * lanes] += adjoints[i]


@kernel("odds adjoints by_gradient earlier")
def step_back_softmax(
    leaves: Ints,
    starts: Ints,
    first: int,
    slopes: Floats,
    undo: Floats,
    weights: Floats,
    odds: Floats,
    adjoints: Floats,
    by_gradient: Floats,
    earlier: Floats,
    low: int,
    high: int,
) -> None:
    """Like `step_back`, for the round of one tree a class that begins at tree `first`.

    `earlier` has one entry for each node of the previous round.
    """
    width = adjoints.shape[1]
    chances, by_chance = np.empty(width), np.empty(width)
    for i in range(low, high):
        total = mean = 0.0
        for k in range(width):
            odds[i, k] *= undo[starts[first + k] + leaves[first + k, i]]
            total += odds[i, k]
        for k in range(width):
            node = starts[first + k] + leaves[first + k, i]
            chances[k] = odds[i, k] / total
            by_chance[k] = slopes[node, 0] + slopes[node, 1] * (1 - 2 * chances[k])
            by_gradient[i, k] += slopes[node, 0]
            mean += chances[k] * by_chance[k]
        for k in range(width):
            adjoints[i, k] += weights[i] * chances[k] * (by_chance[k] - mean)
            if first:
                tree = first - width + k
                earlier[starts[tree] - starts[first - width] + leaves[tree, i]] += adjoints[i, k]


@kernel("scores gradients hessians")
def replay_vectors(
    leaves: Ints,
    starts: Ints,
    values: Floats,
    labels: Floats,
    weights: Floats,
    scores: Floats,
    gradients: Floats,
    hessians: Floats,
) -> None:
    """Like `replay`, over all rows, for leaves that hold a value for each class."""
    width = scores.shape[1]
    chances = np.empty(width)
    for tree in range(leaves.shape[0]):
        for i in range(leaves.shape[1]):
            node, total = starts[tree] + leaves[tree, i], 0.0
            for k in range(width):
                chances[k] = np.exp(min(scores[i, k], 600.0))
                total += chances[k]
            for k in range(width):
                share = weights[i] * chances[k] / total
                gradients[node, k] += share - weights[i] * labels[i, k]
                hessians[node, k, k] += share
                for other in range(width):
                    hessians[node, k, other] -= share / total * chances[other]
                scores[i, k] += values[node, k]


@kernel("odds by_value by_label")
def step_back_vectors(
    leaves: Ints,
    starts: Ints,
    values: Floats,
    inverses: Floats,
    rate: float,
    weights: Floats,
    odds: Floats,
    by_value: Floats,
    by_label: Floats,
) -> None:
    """Undo every tree of such a model, adding the derivative by each label to `by_label`.

    `by_value` starts as the loss's direct derivative by each leaf's value v, and gains what passes
    through later trees. With `u = (H + l2 I)^-1 by_value`, the loss moves by `-rate u'dG - u'dH v`.
    """
    width = odds.shape[1]
    adjoints, solved, undo = np.zeros_like(odds), np.zeros_like(values), np.exp(-values)
    chances, by_chance = np.empty(width), np.empty(width)
    for tree in range(leaves.shape[0] - 1, -1, -1):
        for node in range(starts[tree], starts[tree + 1]):
            for k in range(width):
                for other in range(width):
                    solved[node, k] += inverses[node, k, other] * by_value[node, other]
        for i in range(leaves.shape[1]):
            node = starts[tree] + leaves[tree, i]
            total = mean_u = mean_v = mean = 0.0
            for k in range(width):
                odds[i, k] *= undo[node, k]
                total += odds[i, k]
            for k in range(width):
                chances[k] = odds[i, k] / total
                mean_u += chances[k] * solved[node, k]
                mean_v += chances[k] * values[node, k]
            for k in range(width):
                u, v = solved[node, k], values[node, k]
                by_chance[k] = u * (mean_v - v - rate) + v * mean_u
                mean += chances[k] * by_chance[k]
                by_label[i, k] += weights[i] * rate * u
            for k in range(width):
                adjoints[i, k] += weights[i] * chances[k] * (by_chance[k] - mean)
                if tree:
                    by_value[starts[tree - 1] + leaves[tree - 1, i], k] += adjoints[i, k]
