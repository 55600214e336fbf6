"""Approximate nearest neighbours, by a random projection tree (Dasgupta and Freund 2008).

A large table is halved again and again along random directions, and an input is compared only with
the rows of its own cell and of the one beyond its nearest border. The few near rows that lie in a
third cell are missed, which costs a vote little.
"""

import math

import numpy as np
from scipy import sparse

from modelblame.arrays import Floats, Ints, Matrix, blocks, dense
from modelblame.pieces import batches, by_rows, map_rows, mapped, width_of

_MOST_ROWS_UNSPLIT = 50_000
_MOST_NARROW_COLUMNS = 32
_NARROW_CELL, _WIDE_CELL = 2048, 25_000
_BLOCK_CELLS = 4_000_000


class RandomProjectionTree:
    def __init__(self, points: Matrix) -> None:
        rows, width = points.shape
        size = _NARROW_CELL if width <= _MOST_NARROW_COLUMNS else _WIDE_CELL
        self.depth = 0 if rows <= _MOST_ROWS_UNSPLIT else math.ceil(math.log2(rows / size))
        random, order = np.random.default_rng(0), np.arange(rows, dtype=np.int32)
        #: The splits of a complete binary tree, level by level.
        self.cuts = np.zeros(2**self.depth - 1, points.dtype)
        ends = np.zeros((2, len(self.cuts)), np.intp)
        # Depth first, so that a branch's points stay in the caches while it is split.
        waiting, sizes = [(0, order)], [0]
        while waiting:
            node, group = waiting.pop()
            if node >= len(self.cuts):
                sizes.append(len(group))
                continue
            ends[:, node] = random.choice(group, 2, replace=False)
            one, other = dense(points[ends[:, node]])
            self.cuts[node], middle = _halve(points, group, one - other), len(group) // 2
            waiting += [(2 * node + 2, group[middle:]), (2 * node + 1, group[:middle])]
        self.directions = points[ends[0]] - points[ends[1]]
        self.rows, self.starts = mapped(order), np.cumsum(sizes)
        self.points = by_rows(lambda own: _take(points, order[own]), rows, width_of(points))
        self.lengths = map_rows(_squared_lengths, self.points)

    def nearest(self, points: Matrix, count: int) -> tuple[Ints, Floats]:
        """(inputs, count) places in `rows`, and squared distances, nearest first."""
        count, cells = min(count, np.diff(self.starts).min()), self._cells_of(points)
        places: Ints = np.empty((*cells.shape, count), dtype=np.intp)
        distances: Floats = np.empty(places.shape, dtype=np.float32)
        for cell in np.unique(cells):
            own, (inputs, turns) = slice(*self.starts[cell : cell + 2]), np.nonzero(cells == cell)
            members = self.points[own] if self.depth else self.points
            for block in blocks(len(inputs), _BLOCK_CELLS // members.shape[0]):
                found = self.lengths[own] - 2 * dense(members @ points[inputs[block]].T).T
                best = np.argpartition(found, count - 1, axis=1)[:, :count]
                places[inputs[block], turns[block]] = own.start + best
                distances[inputs[block], turns[block]] = np.take_along_axis(found, best, axis=1)
        places, distances = places.reshape(len(cells), -1), distances.reshape(len(cells), -1)
        order = np.arange(len(places))[:, None], np.argsort(distances, axis=1)[:, :count]
        return places[order], np.maximum(distances[order] + _squared_lengths(points)[:, None], 0)

    def _cells_of(self, points: Matrix) -> Ints:
        """(inputs, 2): the cell that each point falls in, and the one beyond its nearest border.

        A table that was not split has only the first.
        """
        if not self.depth:
            return np.zeros((points.shape[0], 1), dtype=np.intp)
        lengths = np.sqrt(np.maximum(_squared_lengths(self.directions), 1e-30))
        beyond = (dense(points @ self.directions.T) - self.cuts) / lengths
        inputs = np.arange(len(beyond))

        def descend(crossed: Ints | int) -> Ints:
            """(levels + 1, inputs) nodes, going the wrong way at the `crossed` level."""
            path = [np.zeros(len(inputs), dtype=np.intp)]
            for level in range(self.depth):
                right = (beyond[inputs, path[-1]] >= 0) ^ (level == crossed)
                path.append(2 * path[-1] + 1 + right)
            return np.array(path)

        own = descend(-1)
        other = descend(np.abs(beyond[inputs, own[:-1]]).argmin(axis=0))
        return np.asarray(np.column_stack([own[-1], other[-1]]) - len(self.cuts))


def _halve(points: Matrix, group: Ints, direction: Floats) -> float:
    """Move to the group's front the half that lies lower along a direction. Gives the cut."""

    def project(batch: slice) -> Floats:
        own = _take(points, group[batch])
        # Unlike BLAS, einsum rounds a row in the same way wherever it stands in its batch.
        return np.asarray(
            own @ direction if sparse.issparse(own) else np.einsum("ij,j", own, direction)
        )

    along = np.concatenate([project(batch) for batch in batches(len(group), width_of(points))])
    cut = np.partition(along, middle := len(group) // 2)[middle]
    lower = along < cut
    lower[np.flatnonzero(along == cut)[: middle - np.count_nonzero(lower)]] = True
    group[:middle], group[middle:] = group.compress(lower), group.compress(~lower)
    return float(cut)


def _take(points: Matrix, rows: Ints) -> Matrix:
    """`take` is several times faster than indexing."""
    return points[rows] if sparse.issparse(points) else points.take(rows, axis=0)


def _squared_lengths(points: Matrix) -> Floats:
    """(rows,): squared Euclidean norms."""
    if sparse.issparse(points):
        return np.ravel(points.power(2).sum(axis=1))
    return np.asarray(np.einsum("ij,ij->i", points, points))
