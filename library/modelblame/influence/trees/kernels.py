"""The compiled passes over the leaf index. Each works on rows `low` to `high`, without the GIL.

`leaves` is (trees, n), tree-major, and holds each row's node counted from its tree's entry in
`starts`. Unsigned indices spare numba a test for negative ones in the inner loops.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from modelblame.arrays import Array, Floats, Ints

F = TypeVar("F", bound=Callable[..., Any])
# Rows whose running totals fit the first-level cache together.
_BLOCK = 1024
LANES = 4
_SIGNATURES: dict[Any, str] = {}


def _kernel(signature: str) -> Callable[[F], F]:
    def compile_lazily(function: F) -> F:
        kernel = numba.njit(nogil=True, cache=True, error_model="numpy")(function)
        _SIGNATURES[kernel] = signature
        return cast(F, kernel)

    return compile_lazily


def compile_all() -> None:
    """Compile or load the usual variants now. A forked child would otherwise do so for each job."""
    for kernel, signature in _SIGNATURES.items():
        for leaf in ("u1", "u2") if "{leaf}" in signature else ("",):
            kernel.compile(f"({signature.format(leaf=leaf)})")


@_kernel("{leaf}[:, ::1], i8[::1], f8[:, ::1], u1[:, ::1], f8[:, ::1], i8, i8")
def look_up(
    leaves: Ints, starts: Ints, table: Floats, draws: Array, out: Floats, low: int, high: int
) -> None:
    """`out[g, i] += table[g, leaf]` over the trees, times `draws[tree, i]` unless that is empty."""
    for begin in range(low, high, _BLOCK):
        end = min(begin + _BLOCK, high)
        for group in range(table.shape[0]):
            totals = out[group, begin:end]
            fours = 0 if draws.size else leaves.shape[0] // 4 * 4
            for tree in range(0, fours, 4):  # Four trees for each load and store of a total.
                a, b = table[group, starts[tree] :], table[group, starts[tree + 1] :]
                c, d = table[group, starts[tree + 2] :], table[group, starts[tree + 3] :]
                p, q = leaves[tree, begin:end], leaves[tree + 1, begin:end]
                r, s = leaves[tree + 2, begin:end], leaves[tree + 3, begin:end]
                for i in range(len(p)):
                    totals[i] += (a[p[i]] + b[q[i]]) + (c[r[i]] + d[s[i]])
            for tree in range(fours, leaves.shape[0]):
                a, p = table[group, starts[tree] :], leaves[tree, begin:end]
                for i in range(len(p)):
                    totals[i] += a[p[i]] * (draws[tree, begin + i] if draws.size else 1)


@_kernel("{leaf}[:, ::1], i8[::1], f8[:, ::1], u1[:, ::1], f8[:, ::1]")
def total(leaves: Ints, starts: Ints, values: Floats, draws: Array, out: Floats) -> None:
    """The transpose of `look_up`: `out[g, leaf] += values[g, i]` over the rows."""
    for group in range(values.shape[0]):
        row_values = values[group]
        for tree in range(leaves.shape[0]):
            totals, nodes = out[group, starts[tree] :], leaves[tree]
            for i in range(len(nodes)):
                totals[nodes[i]] += row_values[i] * (draws[tree, i] if draws.size else 1)


@_kernel("i8[::1], f8[::1]")
def gather_up(parents: Ints, values: Floats) -> None:
    """Add every node's value to its ancestors'."""
    for node in range(len(parents) - 1, -1, -1):
        if parents[node] >= 0:
            values[parents[node]] += values[node]


@_kernel("i8[::1], f8[::1]")
def gather_down(parents: Ints, values: Floats) -> None:
    """Add to every node's value its ancestors'."""
    for node in range(len(parents)):
        if parents[node] >= 0:
            values[node] += values[parents[node]]


@_kernel("i8[::1], i8[::1], f8[::1], i8[:, ::1], f8[:, ::1], f8[:, ::1]")
def overlaps(
    starts: Ints, parents: Ints, paths: Floats, reached: Ints, weights: Floats, out: Floats
) -> None:
    """`out[g, node] += weights[j, g] * Jaccard(path to node, path to input j's leaf)`.

    `paths` is the weight of the path from the root to each node. Two paths share exactly the path
    to their lowest common ancestor.
    """
    shared = np.empty(len(parents))
    for tree in range(reached.shape[0]):
        first, last = starts[tree], starts[tree + 1]
        for j in range(reached.shape[1]):
            shared[first:last] = -1.0
            node = leaf = reached[tree, j]
            while node >= 0:
                shared[node] = paths[node]
                node = parents[node]
            for node in range(first, last):
                if shared[node] < 0:
                    shared[node] = shared[parents[node]] if parents[node] >= 0 else 0.0
                overlap = shared[node] / (paths[node] + paths[leaf] - shared[node])
                for group in range(weights.shape[1]):
                    out[group, node] += weights[j, group] * overlap


@_kernel(
    "{leaf}[:, ::1], i8[::1], f8[::1], f8[:, ::1], f8[::1], b1, f8[:, ::1], f8[:, ::1], i8, i8"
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
    """Boost forward with known leaf values, adding each row's gradient and Hessian to its leaf."""
    width = margins.shape[1]
    means = np.empty(width)
    for begin in range(low, high, _BLOCK):
        for first in range(0, leaves.shape[0], width):
            for i in range(begin, min(begin + _BLOCK, high)):
                total = 1.0 if width == 1 else 0.0
                for k in range(width):
                    means[k] = np.exp(min(margins[i, k], 600.0)) if logistic else margins[i, k]
                    total += means[k]
                for k in range(width):
                    mean = means[k] / total if logistic else means[k]
                    node = starts[first + k] + leaves[first + k, i]
                    sums[node, 0] += weights[i] * (mean - labels[i, k])
                    sums[node, 1] += weights[i] * (mean * (1 - mean) if logistic else 1.0)
                    margins[i, k] += values[node]


@_kernel("{leaf}[:, ::1], i8[::1], i8, f8[:, ::1], f4[::1], f4[::1], f4[::1], f8[:, ::1], i8, i8")
def step_back(
    leaves: Ints,
    starts: Ints,
    tree: int,
    steps: Floats,
    weights: Floats,
    odds: Floats,
    adjoints: Floats,
    earlier: Floats,
    low: int,
    high: int,
) -> None:
    """Undo one tree of a model with one margin, and sum the adjoints by the previous tree's leaves.

    `steps[leaf]` holds the derivatives by the leaf's G and H, and `exp(-value)`. Multiplying the
    running `odds` by the last keeps exponentials out of the loop. Empty `odds` mean squared error.

    The pass is bound by memory, so the rows' state is float32. Look-ups, arithmetic and sums have
    a loop each, which lets the arithmetic vectorise. `earlier` has LANES columns, because adding
    neighbouring rows, which often share a leaf, to one number would make each wait for the last.
    """
    table = steps[starts[tree] : starts[tree + 1]].astype(np.float32)
    sums, one = earlier[starts[max(tree - 1, 0)] :].ravel(), np.float32(1)
    # A leaf's two derivatives travel as one 64-bit word, which saves a load and a store a row.
    words, undo = table[:, :2].copy().view(np.uint64).ravel(), table[:, 2].copy()
    row_words, row_undo = np.empty(_BLOCK, np.uint64), np.empty(_BLOCK, np.float32)
    slopes = row_words.view(np.float32)
    for begin in range(low, high, _BLOCK):
        rows = slice(begin, min(begin + _BLOCK, high))
        nodes, weight, adjoint, running = (
            leaves[tree, rows],
            weights[rows],
            adjoints[rows],
            odds[rows],
        )
        if odds.size:
            for i in range(len(nodes)):
                node = nodes[i]
                row_words[i], row_undo[i] = words[node], undo[node]
            for i in range(len(nodes)):
                running[i] *= row_undo[i]
                q, by_g, by_h = one / (one + running[i]), slopes[2 * i], slopes[2 * i + 1]
                adjoint[i] += weight[i] * q * (one - q) * (by_g + by_h * (q + q - one))
        else:
            for i in range(len(nodes)):
                adjoint[i] += weight[i] * table[nodes[i], 0]
        if tree:
            nodes = leaves[tree - 1, rows]
            for i in range(len(nodes)):
                sums[np.uint64(nodes[i] * LANES + (i & (LANES - 1)))] += adjoint[i]


@_kernel(
    "{leaf}[:, ::1], i8[::1], i8, f8[:, ::1], f4[::1], f8[:, ::1], f8[:, ::1], f8[:, ::1], i8, i8"
)
def step_back_softmax(
    leaves: Ints,
    starts: Ints,
    first: int,
    steps: Floats,
    weights: Floats,
    odds: Floats,
    adjoints: Floats,
    earlier: Floats,
    low: int,
    high: int,
) -> None:
    """Like `step_back`, for the round of one tree a class that begins at tree `first`."""
    width = adjoints.shape[1]
    chances, by_chance = np.empty(width), np.empty(width)
    for i in range(low, high):
        total = mean = 0.0
        for k in range(width):
            odds[i, k] *= steps[starts[first + k] + leaves[first + k, i], 2]
            total += odds[i, k]
        for k in range(width):
            node = starts[first + k] + leaves[first + k, i]
            chances[k] = odds[i, k] / total
            by_chance[k] = steps[node, 0] + steps[node, 1] * (1 - 2 * chances[k])
            mean += chances[k] * by_chance[k]
        for k in range(width):
            adjoints[i, k] += weights[i] * chances[k] * (by_chance[k] - mean)
            if first:
                tree = first - width + k
                earlier[starts[tree] + leaves[tree, i], 0] += adjoints[i, k]


@_kernel(
    "{leaf}[:, ::1], i8[::1], f8[:, ::1], f8[:, ::1], f8[::1], f8[:, ::1], f8[:, ::1], "
    "f8[:, :, ::1]"
)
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


@_kernel(
    "{leaf}[:, ::1], i8[::1], f8[:, ::1], f8[:, :, ::1], f8, f8[::1], f8[:, ::1], f8[:, ::1], "
    "f8[:, ::1]"
)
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
