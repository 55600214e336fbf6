"""The compiled pass over the pairs of rows that LambdaMART trains on (Burges 2010)."""

import math

import numpy as np

from modelblame.arrays import Floats, Ints
from modelblame.influence.trees.kernels import kernel

#: The columns that `over_pairs` adds to.
GRADIENT, HESSIAN, OWN_SLOPE, BY_LABEL, BY_SCORE = range(5)


@kernel(writes="out")
def over_pairs(
    ends: Ints,
    scores: Floats,
    gains: Floats,
    scales: Floats,
    adjoints: Floats,
    depth: int,
    by_ndcg: bool,
    by_score: bool,
    by_total: bool,
    sigmoid: float,
    hessian_scale: float,
    out: Floats,
) -> None:
    """One round, for rows that stand query by query. The queries stop before `ends`.

    `gains` is (n, 3): a row's gain at its own grade, a step higher and a step lower. `scales` has
    a factor for each query's pairs. `adjoints` is (n, 2): the derivatives of what is being
    differentiated by each row's gradient and Hessian. The other settings are `PairRules`.

    Adds to the (n, 5) `out` each row's gradient and Hessian; the change in its own gradient and
    in what is being differentiated, from a step lower to a step higher; and the derivative of the
    latter by its score.
    """

    def pull(own: float, other: float, behind: float) -> tuple[float, float]:
        """A pair's share in the first row's gradient, and its weight."""
        weight = abs(own - other) if by_ndcg else float(own != other)
        return weight * (-behind if own > other else 1 - behind), weight

    start = 0
    for query in range(len(ends)):
        size = ends[query] - start
        order = np.argsort(-scores[start : ends[query]], kind="mergesort") + start
        discounts = 1 / np.log2(2.0 + np.arange(size))
        spread = scores[order[0]] != scores[order[-1]]
        sums, total = np.zeros((size, 5)), 0.0
        for first in range(min(size - 1, depth)):
            for second in range(first + 1, size):
                i, j = order[first], order[second]
                lead = scores[i] - scores[j]
                unit = sigmoid * scales[query]
                if by_ndcg:
                    unit *= discounts[first] - discounts[second]
                if by_score and spread:
                    unit /= 0.01 + lead
                behind = 1 / (1 + math.exp(sigmoid * lead))
                curvature = unit * sigmoid * behind * (1 - behind)
                share, weight = pull(gains[i, 0], gains[j, 0], behind)
                total += 2 * abs(unit * share)
                on_gradient = adjoints[i, 0] - adjoints[j, 0]
                on_hessian = (adjoints[i, 1] + adjoints[j, 1]) * curvature * hessian_scale
                for place, own, other, chance, sign in (
                    (first, i, j, behind, 1.0),
                    (second, j, i, 1 - behind, -1.0),
                ):
                    up, up_weight = pull(gains[own, 1], gains[other, 0], chance)
                    down, down_weight = pull(gains[own, 2], gains[other, 0], chance)
                    sums[place, GRADIENT] += sign * unit * share
                    sums[place, HESSIAN] += curvature * weight * hessian_scale
                    sums[place, OWN_SLOPE] += unit * (up - down)
                    sums[place, BY_LABEL] += sign * on_gradient * unit * (up - down)
                    sums[place, BY_LABEL] += on_hessian * (up_weight - down_weight)
                    sums[place, BY_SCORE] += sign * on_gradient * curvature * weight
        factor = math.log2(1 + total) / total if by_total and total > 0 else 1.0
        for place in range(size):
            for column in range(5):
                out[order[place], column] += factor * sums[place, column]
        start = ends[query]
