"""Each training row's leaf in each tree, stored once, and the queries that read it."""

import numpy as np

from modelblame.arrays import Array, Features, Floats, Ints, blocks, count_rows, take
from modelblame.errors import ModelError
from modelblame.influence.trees import kernels
from modelblame.influence.trees.source import TreeSource
from modelblame.influence.trees.threads import RowSplit

# The libraries return leaves as 4 or 8 bytes each; this many at a time bounds that copy.
_BLOCK_CELLS = 4_000_000
_EVERY_ROW_ONCE = np.empty((0, 0), dtype=np.uint8)


class TreeIndex:
    """A *node* is a position in `topology`; tables by node are (nodes, columns)."""

    def __init__(self, source: TreeSource, features: Features) -> None:
        self.source, self.topology = source, source.topology
        sizes, rows = np.diff(self.topology.starts), count_rows(features)
        self.leaves = np.empty((len(sizes), rows), dtype=np.min_scalar_type(sizes.max() - 1))
        for block in blocks(rows, max(_BLOCK_CELLS // len(sizes), 1000)):
            self.leaves[:, block] = self._leaves(take(features, block))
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
        by_column = np.ascontiguousarray(table.T)
        out = np.zeros((len(by_column), self.leaves.shape[1]))
        _look_up(self.leaves, self.topology.starts, by_column, draws, out)
        return out.T

    def look_up_by_margin(self, values: Floats, width: int) -> Floats:
        """(n, K): like `look_up`, with tree t adding only to column `t % K`."""
        out = np.zeros((width, 1, self.leaves.shape[1]))
        for margin in range(width):
            leaves, starts = (
                np.ascontiguousarray(a[margin::width]) for a in (self.leaves, self.topology.starts)
            )
            _look_up(leaves, starts, values[None], None, out[margin])
        return out[:, 0].T

    def totals(self, values: Floats, draws: Array | None = None) -> Floats:
        """(nodes, columns): for each leaf, the sum of its rows' values, times their `draws`."""
        out = np.zeros((values.shape[1], len(self.topology.parents)))
        counts = _EVERY_ROW_ONCE if draws is None else draws
        kernels.total(self.leaves, self.topology.starts, np.array(values.T, order="C"), counts, out)
        return out.T

    @staticmethod
    def shared(nodes: Ints, reached: Ints, shares: Floats) -> Floats:
        """(rows, inputs): the sum of a row's `shares` over the trees where both reach one leaf."""
        out = np.zeros((nodes.shape[1], reached.shape[1]))
        for own, theirs, share in zip(nodes, reached, shares, strict=True):
            out += (own[:, None] == theirs) * share[:, None]
        return out

    def path_weights(self, weighted: bool) -> Floats:
        """By node: the weight of the path from the root, a node weighing 1 or 1 / its rows."""
        paths = 1 / np.maximum(self.counts, 1) if weighted else np.ones(len(self.counts))
        kernels.gather_down(self.topology.parents, paths)
        return paths

    def overlaps(self, reached: Ints, weights: Floats, paths: Floats) -> Floats:
        """(nodes, columns): each node's Jaccard overlap with the inputs, summed under `weights`."""
        out = np.zeros((weights.shape[1], len(paths)))
        topology, weights = self.topology, np.array(weights, order="C")
        kernels.overlaps(
            topology.starts, topology.parents, paths, np.array(reached, order="C"), weights, out
        )
        return out.T


def _look_up(leaves: Ints, starts: Ints, table: Floats, draws: Array | None, out: Floats) -> None:
    counts = _EVERY_ROW_ONCE if draws is None else draws
    with RowSplit(out.shape[1]) as split:
        split.run(
            lambda _, low, high: kernels.look_up(leaves, starts, table, counts, out, low, high)
        )
