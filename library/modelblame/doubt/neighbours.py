"""The training rows around an input, and the trend of the whole table."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

from modelblame.arrays import Features, Floats, Ints, Matrix, spaced
from modelblame.data.dataset import Dataset
from modelblame.doubt.beliefs import Beliefs
from modelblame.doubt.coverage import Coverage
from modelblame.doubt.feature_space import FeatureSpace
from modelblame.doubt.projection_tree import RandomProjectionTree

_CLOSEST, _NEAR, _WIDER = 10, 25, 300
_TREND_ROWS, _CALIBRATION_ROWS = 20_000, 1000
# The trend halves the effect of a value that only this share of the rows have.
_TREND_PENALTY = 0.05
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


class NeighbourIndex:
    def __init__(self, training: Dataset, space: FeatureSpace, n_classes: int) -> None:
        self.space, self.is_classifier, self.coverage = space, n_classes > 0, Coverage(training)
        self.centre, self.scales = space.numbers.mean(axis=0), np.sqrt(space.weights)
        for column, values in enumerate(space.numbers.T):
            low, high = values.min(), values.max()
            if low < high and ((values == low) | (values == high)).all():
                self.scales[column] = 1 / (high - low)  # Else a rare flag would outweigh the rest.
        points = self._points(space.numbers, space.words)
        self.tree = RandomProjectionTree(points)
        self.size = int(np.clip(np.sqrt(len(training)), min(3, len(training)), _NEAR))
        _, distances = self.tree.nearest(points[spaced(len(training), _CALIBRATION_ROWS)], 4)
        self.usual = float(np.quantile(distances[:, 1:].mean(axis=1), 0.995))
        self.trend_model = self._fit_trend(points, training)

    def around(self, features: Features, outputs: Floats, beliefs: Beliefs) -> Neighbourhoods:
        """Among rows of like features, the near ones are those that the model treats alike."""
        points = self._points(*self.space.place(features))
        places, distances = self.tree.nearest(points, _WIDER * self.size // _NEAR)
        unlike = beliefs.outputs.take(self.tree.rows[places], axis=0) - outputs[:, None]
        if beliefs.noise is not None:
            unlike /= 4 * beliefs.noise.scale_at(outputs)[:, None]
        apart = 4 * np.einsum("irk,irk->ir", unlike, unlike)
        apart += distances / np.maximum(distances[:, -1:], 1e-30)
        near = np.take_along_axis(places, np.argsort(apart)[:, : self.size], axis=1)
        closest = places[:, : min(self.size, _CLOSEST)]
        remoteness = np.sqrt(distances[:, :3].mean(axis=1) / max(self.usual, 1e-3))
        rows = self.tree.rows
        return Neighbourhoods(rows[near], rows[closest], remoteness, self._trend(points))

    def training_trend(self) -> Floats:
        """(n, K): what the straight-line fit expects of each training row."""
        return self._trend(self.tree.points)[np.argsort(self.tree.rows)]

    def _points(self, numbers: Floats, words: Matrix) -> Matrix:
        """(rows, columns) float32 coordinates, in which plain Euclidean distance applies."""
        points = np.empty(numbers.shape, dtype=np.float32)
        for column, values in enumerate(numbers.T):
            scaled = (values - self.centre[column]) * self.scales[column]
            points[:, column] = np.clip(scaled, -_FARTHEST, _FARTHEST)
        if self.space.lengths is None:
            return points if points.size else np.zeros((len(points), 1), dtype=np.float32)
        words = sparse.csr_matrix(words, copy=True)
        scaled = words.data * np.sqrt(self.space.word_weights[words.indices])
        words.data = np.clip(scaled, -_FARTHEST, _FARTHEST)
        both = sparse.hstack([sparse.csr_matrix(points), words], "csr") if points.size else words
        return both.astype(np.float32)

    def _fit_trend(self, points: Matrix, training: Dataset) -> LogisticRegression | Ridge:
        """A heavily penalised linear model: too stiff to bend around one region's labels."""
        chosen, targets = spaced(len(training), _TREND_ROWS), training.targets
        if self.is_classifier:
            chosen = np.union1d(chosen, np.unique(targets, return_index=True)[1])
        rows = points[chosen].astype(np.float64)
        variances = StandardScaler(with_mean=False).fit(rows).var_
        penalty = _TREND_PENALTY * len(chosen) * max(variances.max(), 1e-9)
        if not self.is_classifier:
            return Ridge(penalty).fit(rows, targets[chosen])
        # Log loss curves about a fifth as much as squared error.
        return LogisticRegression(C=5 / penalty, tol=1e-3, max_iter=200).fit(rows, targets[chosen])

    def _trend(self, points: Matrix) -> Floats:
        """(rows, classes) probabilities or (rows, 1) values."""
        if not self.is_classifier:
            return np.asarray(self.trend_model.predict(points))[:, None]
        return np.asarray(self.trend_model.predict_proba(points))
