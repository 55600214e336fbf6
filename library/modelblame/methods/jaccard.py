"""`jaccard` and `weighted_jaccard`: how much of each tree's path a row shares with the bugs.

In a tree, the similarity is the overlap of the two root-to-leaf node sets over their union. The
weighted form weighs a node by one over the training rows that pass through it. A query is one
small table for each tree and one pass of look-ups, whatever the number of bugs.
"""

from typing import cast

import numpy as np

from modelblame.arrays import Floats, Ints
from modelblame.question import Question
from modelblame.trees.index import TreeIndex


class Jaccard:
    local = False

    def __init__(self, question: Question, weighted: bool) -> None:
        self.weighted, self.rows = weighted, len(question.index.training)
        self.members = question.index.view.members
        self.trees = [cast(TreeIndex, member.family.trees) for member in self.members]
        self.probes = [t.nodes_of(f) for t, f in zip(self.trees, question.features, strict=True)]

    def pooled(self, weights: Floats) -> Floats:
        used = weights.any(axis=0)
        pooled = np.zeros((weights.shape[1], self.rows))
        for member, trees, probe in zip(self.members, self.trees, self.probes, strict=True):
            table = trees.overlaps(probe, weights[:, used], trees.path_weights(self.weighted))
            for column, sums in zip(np.flatnonzero(used), trees.look_up(table).T, strict=True):
                pooled[column, member.rows] += sums
        return pooled

    def between(self, rows: Ints) -> Floats:
        shared = np.zeros((len(rows), self.probes[0].shape[1]))
        for member, trees, probe in zip(self.members, self.trees, self.probes, strict=True):
            found, own = member.locate(rows)
            nodes = trees.nodes_of_rows(own)
            shared[found] += trees.shared(nodes, probe, 1 / trees.counts[nodes])
        return shared
