"""`euclidean`: closeness in the features that the final estimator sees. It suits any model."""

import numpy as np
from scipy import sparse

from modelblame.arrays import Floats, Ints, top
from modelblame.methods.heuristic import NEIGHBOURHOOD, nearness
from modelblame.question import Question


class Euclidean:
    local = True

    def __init__(self, question: Question) -> None:
        space = question.index.space
        points = space.place(question.features[0])
        size = max(NEIGHBOURHOOD, 4 * question.options.ranked, 4 * question.options.budget)
        rows, values = [], []
        for bug in range(len(question.bugs)):
            distances = space.squared_distances(points, bug)
            rows.append(top(1 / (1 + distances), size))
            # Equal distances must tie, though sparse products round differently for each row.
            values.append(nearness(distances[rows[-1]].astype(np.float32)))
        starts = np.cumsum([0, *map(len, rows)])
        shape = (len(rows), len(question.index.training))
        self.matrix = sparse.csr_matrix(
            (np.concatenate(values), np.concatenate(rows), starts), shape
        )

    def pooled(self, weights: Floats) -> Floats:
        return np.asarray(self.matrix.T @ weights).T

    def between(self, rows: Ints) -> Floats:
        return np.asarray(self.matrix[:, rows].toarray().T)
