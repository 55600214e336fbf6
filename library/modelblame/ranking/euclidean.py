"""`euclidean`: closeness in the features that the final estimator sees. It suits any model."""

import numpy as np
from scipy import sparse

from modelblame.arrays import Floats, Ints, top
from modelblame.doubt.feature_space import FeatureSpace
from modelblame.ranking.nearness import NEIGHBOURHOOD, nearness
from modelblame.ranking.query import Query


class Euclidean:
    local = True

    def __init__(self, query: Query, space: FeatureSpace) -> None:
        points = space.place(query.features[0])
        size = max(NEIGHBOURHOOD, 4 * query.options.ranked, 4 * query.options.budget)
        rows, values = [], []
        for bug in range(len(query.complaint.rows)):
            distances = space.squared_distances(points, bug)
            rows.append(top(1 / (1 + distances), size))
            # Equal distances must tie, though sparse products round differently for each row.
            values.append(nearness(distances[rows[-1]].astype(np.float32)))
        starts = np.cumsum([0, *map(len, rows)])
        shape = (len(rows), len(query.training))
        self.matrix = sparse.csr_matrix(
            (np.concatenate(values), np.concatenate(rows), starts), shape
        )

    def pooled(self, weights: Floats) -> Floats:
        """(columns, n): nearness to the bugs, summed under (bugs, columns) weights."""
        return np.asarray((sparse.csr_matrix(weights.T) @ self.matrix).toarray())

    def between(self, rows: Ints) -> Floats:
        """(rows, bugs): nearness."""
        return np.asarray(self.matrix[:, rows].toarray().T)
