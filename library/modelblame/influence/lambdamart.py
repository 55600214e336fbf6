"""LambdaMART (Burges 2010) with the trees' shapes held fixed, in reverse mode as in `boosting`.

A leaf's value is again `-rate * G / (H + l2)`, but a row's gradient and Hessian are sums over its
pairs within its query. So a grade reaches the leaves of every row of that query. Grades are steps,
with a kink wherever two tie, so a row's slope is the secant from one grade lower to one higher.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np

from modelblame.arrays import Floats, Ints
from modelblame.errors import Unsupported
from modelblame.influence.ensemble import Ensemble
from modelblame.influence.family import Differentiable
from modelblame.influence.trees import pairs
from modelblame.influence.trees.source import EnsembleParameters, TreeSource
from modelblame.model.fit_data import FitData
from modelblame.model.links import Link
from modelblame.model.tasks.ranking import Ranking

# Sums of multiples of this are exact, so rows that tied in training tie again as trees are undone.
_GRAIN = 2.0**-36


@dataclass(frozen=True)
class PairRules:
    """How a library weighs the pairs of a query."""

    #: A pair counts if one of its rows is scored among the first so many.
    depth: int
    #: Whether a pair weighs what swapping it does to NDCG. Otherwise all weigh the same.
    by_ndcg: bool
    #: Whether a pair's weight is divided by the distance between its scores.
    by_score: bool
    #: Whether a query's gradients are scaled to the logarithm of their total.
    by_total: bool
    sigmoid: float = 1.0


class LambdaMart(Ensemble, Differentiable):
    """What it keeps by row is in the order of training: query by query."""

    def __init__(
        self, source: TreeSource, data: FitData, parameters: EnsembleParameters, rules: PairRules
    ) -> None:
        if parameters.obstacle or parameters.recorded_hessians is None:
            raise Unsupported(parameters.obstacle)
        super().__init__(source, data, parameters, Link())
        self.omits = (
            "the trees' splits, which are held fixed",
            "how a grade changes the weights of other pairs, through ranks and normalisation",
            *parameters.omits,
        )
        self.rules, self.order = rules, data.query_order()
        self.ends, self.weights = np.cumsum(data.query_sizes()), data.weights[self.order]
        grades = data.targets[self.order]
        step = 1.0 if (grades % 1 == 0).all() else grades.std() / 2
        steps = np.clip(grades[:, None] + [0, step, -step], grades.min(), grades.max())
        self.spans = np.maximum(steps[:, 1] - steps[:, 2], 1e-300)
        self.gains = cast(Ranking, data.task).gains(steps) if rules.by_ndcg else steps
        self.scales = self._scales()
        self.values = np.round(parameters.values / _GRAIN) * _GRAIN
        self.scores = self.trees.look_up(self.values[:, None])[self.order, 0]
        penalised = parameters.recorded_hessians + parameters.l2
        live = self.trees.topology.is_leaf & (parameters.values != 0) & (penalised > 1e-12)
        self.inverse_hessian = np.divide(1, penalised, np.zeros(len(penalised)), where=live)

        last = self._leaves(len(self.trees) - 1)
        sums = self._round(self.scores - self.values[last], np.zeros((len(last), 2)))
        #: (n,), in the table's order: how fast a row's own gradient falls as its grade rises.
        self.own_slopes = self._by_row(-self.weights * sums[:, pairs.OWN_SLOPE] / self.spans)
        if self._follows(last, self.weights * sums[:, pairs.GRADIENT]):
            self.table_check = "verified"

    def _scales(self) -> Floats:
        """(queries,): for NDCG, one over the best DCG that the first `depth` rows could have."""
        if not self.rules.by_ndcg:
            return np.ones(len(self.ends))
        queries = np.repeat(np.arange(len(self.ends)), np.diff(self.ends, prepend=0))
        places = np.arange(len(queries)) - np.searchsorted(queries, queries)
        gains = self.gains[np.lexsort((-self.gains[:, 0], queries)), 0]
        best = np.bincount(queries, gains * (places < self.rules.depth) / np.log2(2 + places))
        # A query with no relevant row would get this scale from a first one, of the next grade.
        return np.asarray(1 / np.where(best > 0, best, self.gains[:, 1].min() or np.inf))

    def _follows(self, leaves: Ints, gradients: Floats) -> bool:
        """Whether the last tree's values are those that this table's gradients give."""
        sums = np.bincount(leaves, gradients, len(self.values))
        ours = (-self.parameters.rate * sums * self.inverse_hessian)[leaves]
        theirs = self.parameters.values[leaves]
        return bool(np.ptp(theirs) and np.abs(ours - theirs).max() <= 1e-2 * theirs.std())

    def _leaves(self, tree: int) -> Ints:
        return np.asarray(self.trees.leaves[tree][self.order] + self.trees.topology.starts[tree])

    def _by_row(self, values: Floats) -> Floats:
        """(n,) values, from the order of training to that of the table."""
        return values[np.argsort(self.order)]

    def _round(self, scores: Floats, adjoints: Floats) -> Floats:
        rules, sums = self.rules, np.zeros((len(scores), 5))
        pairs.over_pairs(
            self.ends, scores, self.gains, self.scales, adjoints, rules.depth, rules.by_ndcg,
            rules.by_score, rules.by_total, rules.sigmoid, self.parameters.hessian_scale, sums,
        )  # fmt: skip
        return sums

    def vjp(self, prepared: Ints, cotangents: Floats) -> Floats:
        """(inputs, 1) to (n, 1), by backpropagation through the rounds, in O(pairs x trees)."""
        parameters, nodes = self.parameters, len(self.values)
        by_value = np.bincount(prepared.ravel(), np.tile(cotangents[:, 0], len(prepared)), nodes)
        # By leaf: the value's derivatives by G and by H.
        slopes = -self.inverse_hessian[:, None] * np.column_stack(
            [np.broadcast_to(parameters.rate, nodes), parameters.values]
        )
        scores, (by_score, by_label) = np.array(self.scores), np.zeros((2, len(self.order)))
        for tree in reversed(range(len(self.trees))):
            leaves = self._leaves(tree)
            scores -= self.values[leaves]
            reach = by_value[leaves] + np.bincount(leaves, by_score, nodes)[leaves]
            sums = self._round(scores, slopes[leaves] * (reach * self.weights)[:, None])
            by_label += sums[:, pairs.BY_LABEL]
            by_score += sums[:, pairs.BY_SCORE]
        return self._by_row(by_label / self.spans)[:, None]

    def jvp(self, prepared: Ints, rows: Ints, tangents: Floats) -> Floats:
        """(rows, inputs, 1): only a row's direct effect, through the leaves that it shares."""
        nodes = self.trees.nodes_of_rows(rows)
        shares = (self.parameters.rate * self.inverse_hessian)[nodes] * self.own_slopes[rows]
        return (self.trees.shared(nodes, prepared, shares) * tangents)[:, :, None]

    def estimates_jvp(self, inputs: int) -> bool:
        return True
