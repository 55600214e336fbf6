"""Each training row's leaf in each tree, stored once, and the queries that read it."""

from functools import cached_property

import numpy as np
from scipy import sparse

from modelblame.arrays import Array, Features, Floats, Ints, Matrix, blocks, count_rows, dense, take
from modelblame.errors import ModelError
from modelblame.influence.trees import kernels
from modelblame.influence.trees.source import TreeSource
from modelblame.influence.trees.threads import RowSplit
from modelblame.pieces import allocate, batches, width_of

_EVERY_ROW_ONCE = np.empty((0, 0), dtype=np.uint8)


class TreeIndex:
    """A *node* is a position in `topology`; tables by node are (nodes, columns)."""

    def __init__(self, source: TreeSource, features: Features) -> None:
        self.source, self.topology = source, source.topology
        sizes, rows = np.diff(self.topology.starts), count_rows(features)
        self.leaves = allocate((len(sizes), rows), np.min_scalar_type(sizes.max() - 1))
        # The libraries return leaves as 4 or 8 bytes each, and some copy them several times.
        for batch in batches(rows, 2 * len(sizes) + width_of(features)):
            found = self._leaves(take(features, batch))
            for strip in blocks(found.shape[1], 512):  # So few are transposed within the cache.
                self.leaves[:, batch][:, strip] = found[:, strip]
        #: The training rows that pass through each node.
        self.counts = np.ascontiguousarray(self.totals(np.ones((rows, 1)))[:, 0])
        kernels.gather_up(self.topology.parents, self.counts)

    def __len__(self) -> int:
        return len(self.leaves)

    def _leaves(self, features: Features) -> Ints:
        leaves = self.source.leaves(features)
        # The kernels check no bounds, so nothing unchecked may reach them.
        if leaves.min() < 0 or (leaves.max(axis=1) >= np.diff(self.topology.starts)).any():
            raise ModelError("The model's leaves do not match its trees. Save it again.")
        return leaves

    def nodes_of(self, features: Features) -> Ints:
        """(trees, inputs): the leaves that some inputs reach."""
        return np.ascontiguousarray(self._leaves(features) + self.topology.starts[:-1, None])

    def nodes_of_rows(self, rows: Ints) -> Ints:
        """(trees, rows): the leaves of some training rows."""
        return self.leaves[:, rows] + self.topology.starts[:-1, None]

    def look_up(self, table: Floats, draws: Array | None = None) -> Floats:
        """(n, columns): for each row, the sum of its leaves' entries, times its `draws`."""
        leaves, starts, columns = self.leaves, self.topology.starts, np.ascontiguousarray(table.T)
        out = np.zeros((len(columns), leaves.shape[1]))
        counts = _EVERY_ROW_ONCE if draws is None else draws
        used = np.flatnonzero(columns.any(axis=1))

        def work(part: int, low: int, high: int) -> None:
            for column in used:
                kernels.look_up(leaves, starts, columns[column], counts, out[column], low, high)

        with RowSplit(leaves.shape[1]) as split:
            split.run(work)
        return out.T

    def totals(self, values: Floats, draws: Array | None = None) -> Floats:
        """(nodes, columns): for each leaf, the sum of its rows' values, times their `draws`."""
        out = np.zeros((values.shape[1], len(self.topology.parents)))
        counts = _EVERY_ROW_ONCE if draws is None else draws
        kernels.total(self.leaves, self.topology.starts, np.array(values.T, order="C"), counts, out)
        return out.T

    def shared(self, nodes: Ints, reached: Ints, shares: Floats) -> Floats:
        """(rows, inputs): the sum of a row's `shares` over the trees where both reach one leaf."""
        inputs = self._incidence(reached, np.ones(reached.shape))
        return dense(self._incidence(nodes, shares) @ inputs.T)

    def sum_by_leaf(self, nodes: Ints, shares: Floats, values: Floats) -> Floats:
        """(nodes, columns): rows' values, summed by their leaves under (trees, rows) shares."""
        return np.asarray(self._incidence(nodes, shares).T @ values)

    def _incidence(self, nodes: Ints, values: Floats) -> Matrix:
        """Sparse (rows, nodes), from (trees, rows) leaves and what each holds."""
        starts = np.arange(nodes.shape[1] + 1) * len(nodes)
        shape = nodes.shape[1], len(self.counts)
        return sparse.csr_matrix((values.T.ravel(), nodes.T.ravel(), starts), shape)

    @cached_property
    def depths(self) -> Floats:
        """By node: the weight of the path from the root, where each node weighs 1."""
        return self._path_weights(np.ones(len(self.counts)))

    @cached_property
    def weighted_depths(self) -> Floats:
        """The same, where a node weighs 1 over its rows."""
        return self._path_weights(1 / np.maximum(self.counts, 1))

    def _path_weights(self, weights: Floats) -> Floats:
        kernels.gather_down(self.topology.parents, weights)
        return weights

    def overlaps(self, reached: Ints, weights: Floats, paths: Floats) -> Floats:
        """(nodes, columns): each node's Jaccard overlap with the inputs, summed under `weights`."""
        out, room = np.zeros((weights.shape[1], len(paths))), np.empty(len(paths))
        for column, sums in zip(weights.T, out, strict=True):
            if len(own := np.flatnonzero(column)):
                each = np.tile(column[own], len(reached))
                by_leaf: Array = np.bincount(reached[:, own].ravel(), each, len(paths))
                kernels.overlaps(
                    self.topology.starts, self.topology.parents, paths, by_leaf, room, sums
                )
        return out.T
