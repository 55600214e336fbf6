"""The compiled passes over the leaf index. They run without the GIL.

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
from numba.extending import register_jitable

from modelblame.arrays import Array, Floats, Ints
from modelblame.influence.trees import atomics
from modelblame.influence.trees.vector_step import PADDING, undo_tree

F = TypeVar("F", bound=Callable[..., Any])
# Rows whose running totals fit the first-level cache together.
_BLOCK = 1024
# So few rows that the processor overlaps one loop over them with the next.
_STRIP = 128
_LANES = 8
# So many looks at another thread's progress take about a tenth of a millisecond.
_PATIENCE = 300_000
_USUAL: dict[Any, tuple[Any, ...]] = {}
#: For a function that only kernels call.
_helper = cast(Callable[[F], F], register_jitable(error_model="numpy"))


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
        for first in range(0, leaves.shape[0], _LANES):
            trees = range(np.uint64(first), np.uint64(min(first + _LANES, leaves.shape[0])))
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
    "u1[:, ::1], i8[::1], f8[::1], f8[::1], f8[:, ::1], f8[::1], b1, b1, f8[:, ::1], f8[:, ::1], "
    "i8, i8",
)
def replay(
    leaves: Ints,
    starts: Ints,
    values: Floats,
    growth: Floats,
    labels: Floats,
    weights: Floats,
    logistic: bool,
    may_overflow: bool,
    margins: Floats,
    sums: Floats,
    low: int,
    high: int,
) -> None:
    """Boost forward with known leaf values, adding each row's gradient and Hessian to its leaf.

    One weight stands for all rows'. Unless the odds may overflow, they are multiplied by `growth`,
    which is `exp(values)`. That spares an exponential for each row and tree.
    """
    width = margins.shape[1]
    shape = width, _STRIP
    scores, targets, odds = np.empty(shape), np.empty(shape), np.empty(shape)
    totals, row_weights, steps = np.empty(_STRIP), np.empty(_STRIP), np.empty((2, _STRIP))
    for begin in range(low, high, _STRIP):
        at, size = np.uint64(begin), np.uint64(min(_STRIP, high - begin))
        for i in range(size):
            row_weights[i] = weights[at + i] if weights.size > 1 else weights[0]
        for k in range(width):
            for i in range(size):
                scores[k, i], targets[k, i] = margins[at + i, k], labels[at + i, k]
                odds[k, i] = 1.0
        for first in range(0, leaves.shape[0], width):
            if logistic:
                for i in range(size):
                    totals[i] = width == 1
                for k in range(width):
                    if first == 0 or may_overflow:
                        for i in range(size):
                            odds[k, i] = np.exp(min(scores[k, i], 600.0))
                    for i in range(size):
                        totals[i] += odds[k, i]
            for k in range(width):
                own, own_odds, own_targets = scores[k], odds[k], targets[k]
                for i in range(size):
                    mean = own_odds[i] / totals[i] if logistic else own[i]
                    steps[0, i] = row_weights[i] * (mean - own_targets[i])
                    steps[1, i] = row_weights[i] * (mean * (1 - mean) if logistic else 1.0)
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


@_helper
def _step_back(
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

    Multiplying the running `odds` by `undo` keeps exponentials out of the loop. Empty `odds` mean
    squared error. The rows' state is float32.
    """
    start, lanes = starts[tree], np.uint64(_LANES)
    nodes = starts[tree + 1] - start
    table = np.zeros((3, nodes + -nodes % PADDING), np.float32)
    for node in range(nodes):
        table[0, node], table[1, node] = slopes[start + node, 0], slopes[start + node, 1]
        table[2, node] = undo[start + node]
    # Neighbouring rows often share a leaf, and adding them to one number would make each wait.
    sums = np.zeros(len(earlier) * _LANES, np.float32)
    own, previous = leaves[tree], leaves[max(tree - 1, 0)]
    for begin in range(low, high, _BLOCK):
        at, size = np.uint64(begin), np.uint64(min(_BLOCK, high - begin))
        undo_tree(table, own, weights, odds, adjoints, by_gradient, at, at + size)
        for group in range(size // lanes):
            for lane in range(lanes):
                row = at + group * lanes + lane
                sums[previous[row] * lanes + lane] += adjoints[row]
        for last in range(at + size // lanes * lanes, at + size):
            sums[previous[last] * lanes] += adjoints[last]
    for place in range(len(sums)):
        earlier[place // _LANES] += sums[place]


@_helper
def _step_back_softmax(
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
    """Like `_step_back`, for the round of one tree a class that begins at tree `first`."""
    width = adjoints.shape[1]
    chances, by_chance = np.empty(width), np.empty(width)
    for i in range(low, high):
        total = mean = 0.0
        weight = weights[i if weights.size > 1 else 0]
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
            adjoints[i, k] += weight * chances[k] * (by_chance[k] - mean)
            if first:
                tree = first - width + k
                earlier[starts[tree] - starts[first - width] + leaves[tree, i]] += adjoints[i, k]


@kernel(
    "slopes odds adjoints by_gradient by_value sums turns",
    "u1[:, ::1], i8[::1], i8, f8[:, ::1], f4[:, ::1], f4[::1], f4[::1], f4[::1], f4[::1], f4[::1], "
    "f8[::1], f8[:, ::1], i8[::1], i8",
)
def walk_back(
    leaves: Ints,
    starts: Ints,
    width: int,
    own: Floats,
    slopes: Floats,
    undo: Floats,
    weights: Floats,
    odds: Floats,
    adjoints: Floats,
    by_gradient: Floats,
    by_value: Floats,
    sums: Floats,
    turns: Ints,
    home: int,
) -> None:
    """Undo every round of `width` trees, from the last to the first. Threads may call it together.

    By leaf, `own` holds the value's derivatives by G and H, `by_value` the loss's derivative by the
    value, `slopes` their product, and `undo` is `exp(-value)`. By row, `by_gradient` sums the
    derivatives by G. One weight stands for all rows'.

    A round needs sums over all rows from the round after it. So the rows are cut into blocks, and a
    thread takes any block that is free, starting at `home`, whose rows its cache still holds.
    `sums` is (blocks, nodes of a round). Whoever ends a round's last block adds them up in their
    order, so the result does not depend on the threads.

    `turns` counts the rounds done, the blocks done, and each block's rounds begun. A thread that
    has waited for long returns before the end, to sleep and call again.
    """
    rounds, blocks, rows = leaves.shape[0] // width, len(sums), leaves.shape[1]
    done, waited = -1, 0
    while waited < _PATIENCE:
        now = atomics.load(turns, 0)
        if now >= rounds:
            return
        if now == done:
            waited += 1
            continue
        done, waited, first = now, 0, (rounds - 1 - now) * width
        for step in range(blocks):
            block = (home + step) % blocks
            if atomics.fetch_max(turns, 2 + block, done + 1) > done:
                continue
            low, high = rows * block // blocks, rows * (block + 1) // blocks
            if adjoints.ndim == 1:
                _step_back(
                    leaves, starts, first, slopes, undo, weights, odds, adjoints, by_gradient,
                    sums[block], low, high,
                )  # fmt: skip
            else:
                _step_back_softmax(
                    leaves, starts, first, slopes, undo, weights, odds, adjoints, by_gradient,
                    sums[block], low, high,
                )  # fmt: skip
            if atomics.fetch_add(turns, 1, 1) + 1 == (done + 1) * blocks:
                before = starts[max(first - width, 0)]
                for node in range(before, starts[first]):
                    for each in range(blocks):
                        by_value[node] += sums[each, node - before]
                        sums[each, node - before] = 0.0
                    for side in range(2):
                        slopes[node, side] = own[node, side] * by_value[node]
                atomics.fetch_add(turns, 0, 1)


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
