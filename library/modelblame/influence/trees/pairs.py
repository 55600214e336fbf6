"""The compiled pass over the pairs of rows that LambdaMART trains on (Burges 2010)."""

import math

import numba
import numpy as np

from modelblame.arrays import Floats, Ints
from modelblame.influence.trees.kernels import kernel

#: The columns that `over_pairs` adds to.
GRADIENT, OWN_SLOPE, BY_LABEL, BY_SCORE = range(4)


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _pull(own: float, other: float, behind: float, by_ndcg: bool) -> tuple[float, float]:
    """A pair's share in its first row's gradient, and its weight, from the two rows' gains.

    `behind` is the chance that the scores give to the other row being the better one.
    """
    weight = abs(own - other) if by_ndcg else (1.0 if own != other else 0.0)
    return weight * (-behind if own > other else 1 - behind), weight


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

    `gains` is (n, 3): a row's gain at its own grade and at two other steps. `scales` is
    the factor of its query's pairs at each of those. `adjoints` is (n, 2): the derivatives of the
    objective by each row's gradient and Hessian. The other settings are `PairRules`.

    Adds to the (n, 4) `out` each row's gradient; the change in that, and in the objective, from the
    last step to the middle one; and the objective's derivative by its score.
    """
    start = 0
    for end in ends:
        size = end - start
        order = np.argsort(-scores[start:end], kind="mergesort") + start
        discounts = 1 / np.log2(2.0 + np.arange(size))
        spread = scores[order[0]] != scores[order[-1]]
        # By place and step, sums over the row's pairs: its gradient, and their shares of the
        # objective and of the query's total gradient.
        sums, by_own_score = np.zeros((size, 3, 3)), np.zeros(size)
        for first in range(min(size - 1, depth)):
            for second in range(first + 1, size):
                i, j = order[first], order[second]
                lead = scores[i] - scores[j]
                unit = sigmoid * (discounts[first] - discounts[second] if by_ndcg else 1.0)
                if by_score and spread:
                    unit /= 0.01 + lead
                behind = 1 / (1 + math.exp(sigmoid * lead))
                curvature = unit * sigmoid * behind * (1 - behind)
                on_hessian = (adjoints[i, 1] + adjoints[j, 1]) * curvature * hessian_scale
                for place, own, other, chance in (
                    (first, i, j, behind),
                    (second, j, i, 1 - behind),
                ):
                    on_gradient = adjoints[own, 0] - adjoints[other, 0]
                    for step in range(3):
                        pull, weight = _pull(gains[own, step], gains[other, 0], chance, by_ndcg)
                        sums[place, step, 0] += unit * pull
                        sums[place, step, 1] += on_gradient * unit * pull + on_hessian * weight
                        sums[place, step, 2] += 2 * unit * abs(pull)
                        if step == 0:
                            by_own_score[place] += on_gradient * curvature * weight
        objective, total = sums[:, 0, 1].sum() / 2, sums[:, 0, 2].sum() / 2
        for place in range(size):
            row, own_sums = order[place], sums[place]
            for step in range(3):
                factor = scales[row, step]
                scaled = factor * (total + own_sums[step, 2] - own_sums[0, 2])
                if by_total and scaled > 1e-12:
                    factor *= math.log2(1 + scaled) / scaled
                if step == 0:
                    out[row, GRADIENT] += factor * own_sums[0, 0]
                    out[row, BY_SCORE] += factor * by_own_score[place]
                else:
                    factor *= 1 if step == 1 else -1
                    out[row, OWN_SLOPE] += factor * own_sums[step, 0]
                    out[row, BY_LABEL] += factor * (objective + own_sums[step, 1] - own_sums[0, 1])
        start = end
