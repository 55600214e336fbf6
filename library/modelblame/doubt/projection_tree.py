"""Approximate nearest neighbours, by a random projection tree (Dasgupta and Freund 2008).

A large table is halved again and again along random directions, and an input is compared only with
the rows of its own cell. Near rows across a border are missed, which costs a vote little.
"""

import math

import numpy as np
from scipy import sparse

from modelblame.arrays import Floats, Ints, Matrix, blocks, dense

_MOST_ROWS_UNSPLIT = 50_000
_MOST_NARROW_COLUMNS = 32
_NARROW_CELL, _WIDE_CELL = 2048, 25_000
_BLOCK_CELLS = 4_000_000


class RandomProjectionTree:
    def __init__(self, points: Matrix) -> None:
        rows, width = points.shape
        size = _NARROW_CELL if width <= _MOST_NARROW_COLUMNS else _WIDE_CELL
        self.depth = 0 if rows <= _MOST_ROWS_UNSPLIT else math.ceil(math.log2(rows / size))
        random, groups = np.random.default_rng(0), [np.arange(rows, dtype=np.int32)]
        directions, cuts = [points[:0]], []
        for _ in range(self.depth):
            halves = []
            for group in groups:
                one, other = random.choice(group, (2, 1), replace=False)
                directions.append(points[one] - points[other])
                along = points[group] @ dense(directions[-1])[0]
                order = np.argpartition(along, middle := len(group) // 2)
                cuts.append(along[order[middle]])
                halves += [np.sort(group[order[:middle]]), np.sort(group[order[middle:]])]
            groups = halves
        stack = sparse.vstack if sparse.issparse(points) else np.vstack
        #: The splits of a complete binary tree, level by level.
        self.directions, self.cuts = stack(directions), np.array(cuts)
        self.rows, self.starts = np.concatenate(groups), np.cumsum([0, *map(len, groups)])
        self.points = points[self.rows]
        self.lengths = _squared_lengths(self.points)

    def nearest(self, points: Matrix, count: int) -> tuple[Ints, Floats]:
        """(inputs, count) places in `rows`, and squared distances, nearest first."""
        count, cells = min(count, np.diff(self.starts).min()), self._cells_of(points)
        places = np.empty((points.shape[0], count), dtype=np.intp)
        distances = np.empty(places.shape, dtype=np.float32)
        for cell in np.unique(cells):
            own, inside = slice(*self.starts[cell : cell + 2]), np.flatnonzero(cells == cell)
            members = self.points[own] if self.depth else self.points
            for block in blocks(len(inside), _BLOCK_CELLS // members.shape[0]):
                found = self.lengths[own] - 2 * dense(members @ points[inside[block]].T).T
                best = np.argpartition(found, count - 1, axis=1)[:, :count]
                places[inside[block]] = own.start + best
                distances[inside[block]] = found[np.arange(len(best))[:, None], best]
        order = np.arange(len(places))[:, None], np.argsort(distances, axis=1)
        return places[order], np.maximum(distances[order] + _squared_lengths(points)[:, None], 0)

    def _cells_of(self, points: Matrix) -> Ints:
        """(inputs,): the leaf of the tree that each point falls in."""
        along, nodes = dense(points @ self.directions.T), np.zeros(points.shape[0], dtype=np.intp)
        for _ in range(self.depth):
            nodes = 2 * nodes + 1 + (along[np.arange(len(nodes)), nodes] >= self.cuts[nodes])
        return nodes - len(self.cuts)


def _squared_lengths(points: Matrix) -> Floats:
    """(rows,): squared Euclidean norms."""
    if sparse.issparse(points):
        return np.ravel(points.power(2).sum(axis=1))
    return np.asarray(np.einsum("ij,ij->i", points, points))
