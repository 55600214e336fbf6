"""Decision trees, random forests and extra trees, with their splits held fixed.

A leaf predicts the weighted mean of its rows' labels, so a forest is a weighted nearest-neighbour
rule (Lin and Jeon 2006), and those weights are the derivative.
"""

import numpy as np

from modelblame.arrays import Array, Features, Floats, Ints, blocks
from modelblame.contract.results import TableCheck
from modelblame.influence.family import Differentiable, Family, compare
from modelblame.influence.trees.leaf_index import TreeIndex
from modelblame.model.fit_data import FitData
from modelblame.model.links import Link
from modelblame.pieces import allocate

_BLOCK_CELLS = 2**20
_FEWEST_TREES_FOR_OUT_OF_BAG = 30
# A row that is drawn more often than this, as a rare class's are under weights, is seldom left out.
_MOST_MEAN_DRAWS = 3


class Forest(Family, Differentiable):
    def __init__(
        self, trees: TreeIndex, values: Floats, weights: Floats, draws: Array | None, link: Link
    ) -> None:
        """`values` is (nodes, K), `weights` (n,), and `draws` (trees, n) bootstrap counts."""
        self.trees, self.values, self.link = trees, values, link
        self.weights, self.draws = weights, draws
        self.omits = ("the trees' splits, which are held fixed",)
        totals = trees.totals(weights[:, None], draws)[:, 0]
        #: A unit of weight's share in the forest's prediction, by leaf.
        self.shares = np.divide(1 / len(trees), totals, np.zeros_like(totals), where=totals > 0)

    def check_leaves(self, encoded: Floats) -> TableCheck:
        """Whether each leaf's value is the weighted mean of its rows' (n, K) encoded labels."""
        sums = self.trees.totals(self.weights[:, None] * encoded, self.draws)
        ours, leaves = sums * self.shares[:, None] * len(self.trees), self.trees.topology.is_leaf
        return compare(ours[leaves], self.values[leaves], encoded)

    def prepare(self, features: Features) -> Ints:
        """(trees, inputs): the leaves that the inputs reach."""
        return self.trees.nodes_of(features)

    def margins(self, prepared: Ints) -> Floats:
        """(inputs, K): the mean over the trees of the leaves' values."""
        return np.asarray(self.values[prepared].mean(axis=0))

    def vjp(self, prepared: Ints, cotangents: Floats) -> Floats:
        """(n, K): each row's weight in each input's prediction, summed under the cotangents."""
        table = self.trees.sum_by_leaf(prepared, self.shares[prepared], cotangents)
        table = np.asfortranarray(table)  # As `look_up` reads it, so that only one copy stays.
        gradients = self.trees.look_up(table, self.draws)
        gradients *= self.weights[:, None]
        return gradients

    def jvp(self, prepared: Ints, rows: Ints, tangents: Floats) -> Floats:
        """(rows, inputs, K): each row's weight in each input's prediction, times its tangent."""
        return self._weights(prepared, rows)[:, :, None] * tangents[:, None, :]

    def summed_jvp(self, prepared: Ints, rows: Ints, tangents: Floats, along: Floats) -> Floats:
        """(inputs, K)."""
        each = blocks(len(rows), _BLOCK_CELLS // max(prepared.shape))
        return np.asarray(sum(self._weights(prepared, rows[b]).T @ tangents[b] for b in each))

    def _weights(self, prepared: Ints, rows: Ints) -> Floats:
        """(rows, inputs): each row's weight in each input's prediction."""
        nodes = self.trees.nodes_of_rows(rows)
        shares = self.shares[nodes] * (1 if self.draws is None else self.draws[:, rows])
        return self.trees.shared(nodes, prepared, shares) * self.weights[rows, None]

    def out_of_sample(self, data: FitData) -> Floats | None:
        """(n, K) out-of-bag predictions (Breiman 2001): the trees that never drew the row."""
        if self.draws is None or len(self.trees) < _FEWEST_TREES_FOR_OUT_OF_BAG:
            return None
        if self.draws.mean(axis=0).max() > _MOST_MEAN_DRAWS:
            return None
        absent = np.equal(self.draws, 0, out=allocate(self.draws.shape, bool)).view(np.uint8)
        # One imagined vote for the mean keeps a row that every tree drew from dividing by zero.
        votes = self.trees.look_up(self.values, absent) + data.encoded.mean(axis=0)
        return np.asarray(votes / (absent.sum(axis=0)[:, None] + 1))
