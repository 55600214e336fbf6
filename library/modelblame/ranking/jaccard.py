"""`jaccard` and `weighted_jaccard` (Cadamuro et al. 2016): the paths that rows share with bugs.

In a tree, the similarity is the overlap of the two root-to-leaf node sets over their union. The
weighted form weighs a node by one over the training rows that pass through it. A query is one small
table for each tree and one pass of look-ups, whatever the number of bugs.
"""

from typing import cast

import numpy as np

from modelblame.arrays import Floats, Ints, blocks
from modelblame.influence.family import HasTrees
from modelblame.influence.whole_model import Influence
from modelblame.ranking.query import Query

# Boosting has trees for each class, so a table of all classes by all nodes would be quadratic.
_COLUMNS = 8


class Jaccard:
    local = False

    def __init__(self, query: Query, influence: Influence, weighted: bool) -> None:
        self.rows, self.members = len(query.training), influence.members
        self.trees = [cast(HasTrees, member.family).trees for member in self.members]
        self.paths = [t.weighted_depths if weighted else t.depths for t in self.trees]
        self.reached = [t.nodes_of(f) for t, f in zip(self.trees, query.features, strict=True)]

    def pooled(self, weights: Floats) -> Floats:
        """(columns, n): Jaccard indices, summed over trees and under (bugs, columns) weights."""
        alone = len(self.members) == 1 and isinstance(self.members[0].rows, slice)
        if alone and weights.shape[1] <= _COLUMNS:
            return self._sums(0, weights)
        pooled = np.zeros((weights.shape[1], self.rows))
        used = np.flatnonzero(weights.any(axis=0))
        for place, member in enumerate(self.members):
            for own in (used[block] for block in blocks(len(used), _COLUMNS)):
                for column, sums in zip(own, self._sums(place, weights[:, own]), strict=True):
                    pooled[column, member.rows] += sums
        return pooled

    def _sums(self, place: int, weights: Floats) -> Floats:
        trees = self.trees[place]
        return trees.look_up(trees.overlaps(self.reached[place], weights, self.paths[place])).T

    def between(self, rows: Ints) -> Floats:
        """(rows, bugs): the leaves that both reach, each counting one over its rows."""
        shared = np.zeros((len(rows), self.reached[0].shape[1]))
        for member, trees, reached in zip(self.members, self.trees, self.reached, strict=True):
            found, own = member.locate(rows)
            nodes = trees.nodes_of_rows(own)
            shared[found] += trees.shared(nodes, reached, 1 / trees.counts[nodes])
        return shared
