"""The training rows around an input, and the trend of the whole table."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from modelblame.arrays import Features, Floats, Ints, Matrix, spaced
from modelblame.data.tables.dataset import Dataset
from modelblame.doubt.beliefs import Beliefs
from modelblame.doubt.coverage import Coverage
from modelblame.doubt.feature_space import FeatureSpace
from modelblame.doubt.projection_tree import RandomProjectionTree
from modelblame.doubt.trend import Trend
from modelblame.model.tasks import Task
from modelblame.pieces import allocate, batches, width_of

_CLOSEST, _NEAR, _WIDER = 10, 25, 300
_CALIBRATION_ROWS = 1000
# Float32 must hold the square of a coordinate.
_FARTHEST = 1e6


@dataclass(frozen=True)
class Neighbourhoods:
    #: (inputs, near) training rows, nearest first.
    rows: Ints
    #: Fewer rows, chosen by their features alone.
    closest: Ints
    #: Each input's distance to the rows around it, where 1 is more than 99.5% of training rows'.
    remoteness: Floats
    #: (inputs, K): what a straight-line fit to the whole table expects of each input.
    trend: Floats
    #: (inputs, near, K): the same for the near rows.
    near_trends: Floats


class NeighbourIndex:
    def __init__(self, training: Dataset, space: FeatureSpace, task: Task) -> None:
        self.space, self.coverage = space, Coverage(training)
        self.scales, lows, highs = np.sqrt(space.weights), space.lows[:, None], space.highs[:, None]
        flags = space.lows < space.highs
        for own in space.columns():
            flags &= ((own == lows) | (own == highs)).all(axis=1)
            if not flags.any():
                break
        # Else a rare flag would outweigh the rest.
        self.scales[flags] = 1 / (space.highs - space.lows)[flags]
        points = space.map_rows(self._points)
        self.tree = RandomProjectionTree(points)
        self.size = int(np.clip(np.sqrt(len(training)), min(3, len(training)), _NEAR))
        _, distances = self.tree.nearest(points[spaced(len(training), _CALIBRATION_ROWS)], 4)
        self.usual = float(np.quantile(distances[:, 1:].mean(axis=1), 0.995))
        self.trend = Trend(points, training.targets, task)

    def around(self, points: Matrix, outputs: Floats, beliefs: Beliefs) -> Neighbourhoods:
        """Among rows of like features, the near ones are those that the model treats alike."""
        places, distances = self.tree.nearest(points, _WIDER * self.size // _NEAR)
        unlike = beliefs.outputs.take(self.tree.rows[places], axis=0) - outputs[:, None]
        if beliefs.noise is not None:
            unlike /= 4 * beliefs.noise.scale_at(outputs)[:, None]
        apart = 4 * np.einsum("irk,irk->ir", unlike, unlike)
        apart += distances / np.maximum(distances[:, -1:], 1e-30)
        near = np.take_along_axis(places, np.argsort(apart)[:, : self.size], axis=1)
        closest = places[:, : min(self.size, _CLOSEST)]
        remoteness = np.sqrt(distances[:, :3].mean(axis=1) / max(self.usual, 1e-3))
        rows, near_trends = self.tree.rows, self.trend.at(self.tree.points[near.ravel()])
        return Neighbourhoods(
            rows[near],
            rows[closest],
            remoteness,
            self.trend.at(points),
            near_trends.reshape(*near.shape, -1),
        )

    def points_of(self, features: Features) -> Matrix:
        """(rows, columns) coordinates of inputs, as the final estimator sees them."""
        return self._points(*self.space.place(features))

    def training_trend(self) -> Floats:
        """(n, K): what the straight-line fit expects of each training row."""
        rows, points = self.tree.rows, self.tree.points
        expected = allocate((len(rows), self.trend.task.width))
        for batch in batches(len(rows), width_of(points)):
            expected[rows[batch]] = self.trend.at(points[batch])
        return expected

    def _points(self, numbers: Floats, words: Matrix) -> Matrix:
        """(rows, columns) float32 coordinates, in which plain Euclidean distance applies."""
        scaled = (numbers - self.space.centre) * self.scales
        points = np.clip(scaled, -_FARTHEST, _FARTHEST, out=scaled).astype(np.float32)
        if self.space.lengths is None:
            return points if points.size else np.zeros((len(points), 1), dtype=np.float32)
        words = sparse.csr_matrix(words, copy=True)
        scaled = words.data * np.sqrt(self.space.word_weights[words.indices])
        words.data = np.clip(scaled, -_FARTHEST, _FARTHEST)
        both = sparse.hstack([sparse.csr_matrix(points), words], "csr") if points.size else words
        return both.astype(np.float32)
