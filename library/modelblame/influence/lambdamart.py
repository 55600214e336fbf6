"""LambdaMART (Burges 2010) with the trees' shapes held fixed, in reverse mode as in `boosting`.

A leaf's value is again `-rate * G / (H + l2)`, but a row's gradient and Hessian are sums over its
pairs within its query. So a grade reaches the leaves of every row of that query. Grades are steps,
with a kink wherever two tie, so a row's slope is a secant between two grades.
"""

from dataclasses import dataclass
from itertools import product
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
from modelblame.pieces import batches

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


@dataclass(frozen=True)
class _Steps:
    #: (n, 3): each row's gain, and its query's scale, at its own grade and at a secant's two ends.
    gains: Floats
    scales: Floats
    #: (n,): the first end less the second.
    spans: Floats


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
            "how changed scores reweigh the pairs of later rounds",
            *parameters.omits,
        )
        self.rules, self.order = rules, data.query_order()
        self.ends, self.weights = np.cumsum(data.query_sizes()), data.weights[self.order]
        self.task, self.grades = cast(Ranking, data.task), data.targets[self.order]
        self.values = np.round(parameters.values / _GRAIN) * _GRAIN
        self.scores = self.trees.look_up(self.values[:, None])[self.order, 0]
        penalised = parameters.recorded_hessians + parameters.l2
        live = self.trees.topology.is_leaf & (parameters.values != 0) & (penalised > 1e-12)
        self.inverse_hessian = np.divide(1, penalised, np.zeros(len(penalised)), where=live)

        last, steps = self._leaves(len(self.trees) - 1), self._steps(self._neighbouring())
        sums = self._round(self.scores - self.values[last], steps, np.zeros((len(last), 2)))
        #: (n,), in the table's order: how fast a row's own gradient falls as its grade rises.
        self.own_slopes = self._by_row(-self.weights * sums[:, pairs.OWN_SLOPE] / steps.spans)
        if self._follows(last, self.weights * sums[:, pairs.GRADIENT]):
            self.table_check = "verified"

    def _neighbouring(self) -> Floats:
        """(n, 2): the grades a step above and below each row's, within those of the table."""
        grades = self.grades
        step = 1.0 if (grades % 1 == 0).all() else grades.std() / 2
        return np.asarray(np.clip(np.add.outer(grades, [step, -step]), grades.min(), grades.max()))

    def _steps(self, ends: Floats) -> _Steps:
        """For the secants between each row's two grades in the (n, 2) `ends`."""
        grades, spans = np.column_stack([self.grades, ends]), ends[:, 0] - ends[:, 1]
        gains = self.task.gains(grades) if self.rules.by_ndcg else grades
        return _Steps(gains, self._scales(gains), np.where(spans == 0, np.inf, spans))

    def _scales(self, gains: Floats) -> Floats:
        """(n, 3): one over the best DCG of a row's query, with the row at each of its `gains`."""
        if not self.rules.by_ndcg:
            return np.ones(gains.shape)
        sizes = np.diff(self.ends, prepend=0)
        queries, depth = np.repeat(np.arange(len(sizes)), sizes), min(self.rules.depth, sizes.max())
        places = np.argsort(np.lexsort((-gains[:, 0], queries))) - (self.ends - sizes)[queries]
        # Each query's best gains, with one to spare. The last column is for any other row.
        places, leading = np.minimum(places, depth + 1), np.zeros((len(sizes), depth + 2))
        leading[queries, places] = gains[:, 0]
        best, discounts = np.empty(gains.shape), 1 / np.log2(2 + np.arange(depth))
        for batch, step in product(batches(len(queries), depth + 2), range(3)):
            own = leading[queries[batch]]
            own[np.arange(len(own)), places[batch]] = gains[batch, step]
            best[batch, step] = -np.sort(-own)[:, :depth] @ discounts
        return np.asarray(np.divide(1, best, np.zeros(best.shape), where=best > 0))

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

    def _round(self, scores: Floats, steps: _Steps, adjoints: Floats) -> Floats:
        rules, sums = self.rules, np.zeros((len(scores), 4))
        pairs.over_pairs(
            self.ends, scores, steps.gains, steps.scales, adjoints, rules.depth, rules.by_ndcg,
            rules.by_score, rules.by_total, rules.sigmoid, self.parameters.hessian_scale, sums,
        )  # fmt: skip
        return sums

    def vjp(self, prepared: Ints, cotangents: Floats) -> Floats:
        """(inputs, 1) to (n, 1): the secants from a step below each grade to a step above."""
        return self._backpropagate(prepared, cotangents, self._steps(self._neighbouring()))[:, None]

    def secants(self, prepared: Ints, cotangents: Floats, aims: Floats) -> Floats:
        """(n,): as `vjp`, but from each row's grade to its own of the (n,) `aims`.

        Gains may double with each grade, so the slope at 0 says little of a move from 0 to 4.
        """
        ends = np.column_stack([aims[self.order], self.grades])
        return self._backpropagate(prepared, cotangents, self._steps(ends))

    def _backpropagate(self, prepared: Ints, cotangents: Floats, steps: _Steps) -> Floats:
        """(n,) secants, by one pass from the last tree to the first, in O(pairs x trees)."""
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
            sums = self._round(scores, steps, slopes[leaves] * (reach * self.weights)[:, None])
            by_label += sums[:, pairs.BY_LABEL]
            by_score += sums[:, pairs.BY_SCORE]
        return self._by_row(by_label / steps.spans)

    def jvp(self, prepared: Ints, rows: Ints, tangents: Floats) -> Floats:
        """(rows, inputs, 1): only a row's direct effect, through the leaves that it shares."""
        nodes = self.trees.nodes_of_rows(rows)
        shares = (self.parameters.rate * self.inverse_hessian)[nodes] * self.own_slopes[rows]
        return (self.trees.shared(nodes, prepared, shares) * tangents)[:, :, None]

    def estimates_jvp(self, inputs: int) -> bool:
        return True
