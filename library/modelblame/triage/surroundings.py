"""What triage knows of the training data. It is built once, at registration."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

from modelblame.arrays import Features, Floats, Ints, Matrix, spaced
from modelblame.doubt import Beliefs
from modelblame.space import Space
from modelblame.training import Examples
from modelblame.triage.coverage import Coverage
from modelblame.triage.nearby import Cells

_CLOSEST, _NEAR, _WIDER = 10, 25, 300
_JUDGE_ROWS, _CALIBRATION_ROWS = 20_000, 1000
# The judge halves the effect of a value that only this share of the rows have.
_STIFFNESS = 0.05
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


class Surroundings:
    def __init__(self, training: Examples, space: Space, beliefs: Beliefs) -> None:
        self.space, self.scale, self.coverage = space, beliefs.scale, Coverage(training)
        self.centre, self.scales = space.numbers.mean(axis=0), np.sqrt(space.weights)
        for column, values in enumerate(space.numbers.T):
            low, high = values.min(), values.max()
            if low < high and ((values == low) | (values == high)).all():
                self.scales[column] = 1 / (high - low)  # Else a rare flag would outweigh the rest.
        points = self._points(space.numbers, space.words)
        self.cells = Cells(points)
        #: In the cells' order, so that near rows lie near each other in memory.
        self.believed = beliefs.outputs[self.cells.rows]
        self.size = int(np.clip(np.sqrt(len(training)), min(3, len(training)), _NEAR))
        _, distances = self.cells.nearest(points[spaced(len(training), _CALIBRATION_ROWS)], 4)
        self.usual = float(np.quantile(distances[:, 1:].mean(axis=1), 0.995))
        self.judge = self._fit_judge(points, training)

    def around(self, features: Features, outputs: Floats) -> Neighbourhoods:
        """Among rows of like features, the near ones are those that the model treats alike."""
        points = self._points(*self.space.place(features))
        places, distances = self.cells.nearest(points, _WIDER * self.size // _NEAR)
        unlike = self.believed.take(places, axis=0) - outputs[:, None]
        unlike /= 1.0 if self.scale is None else 4 * self.scale
        apart = 4 * np.einsum("irk,irk->ir", unlike, unlike)
        apart += distances / np.maximum(distances[:, -1:], 1e-30)
        near = np.take_along_axis(places, np.argsort(apart)[:, : self.size], axis=1)
        closest = places[:, : min(self.size, _CLOSEST)]
        remoteness = np.sqrt(distances[:, :3].mean(axis=1) / max(self.usual, 1e-3))
        rows = self.cells.rows
        return Neighbourhoods(rows[near], rows[closest], remoteness, self._trend(points))

    def training_trend(self) -> Floats:
        """(n, K): what the straight-line fit expects of each training row."""
        return self._trend(self.cells.points)[np.argsort(self.cells.rows)]

    def _points(self, numbers: Floats, words: Matrix) -> Matrix:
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

    def _fit_judge(self, points: Matrix, training: Examples) -> LogisticRegression | Ridge:
        """Too stiff to bend around one region's labels, which is its use."""
        chosen, targets = spaced(len(training), _JUDGE_ROWS), training.targets
        if self.scale is None:
            chosen = np.union1d(chosen, np.unique(targets, return_index=True)[1])
        rows = points[chosen].astype(np.float64)
        variances = StandardScaler(with_mean=False).fit(rows).var_
        penalty = _STIFFNESS * len(chosen) * max(variances.max(), 1e-9)
        if self.scale is not None:
            return Ridge(penalty).fit(rows, targets[chosen])
        # Log loss curves about a fifth as much as squared error.
        return LogisticRegression(C=5 / penalty, tol=1e-3, max_iter=200).fit(rows, targets[chosen])

    def _trend(self, points: Matrix) -> Floats:
        if self.scale is not None:
            return np.asarray(self.judge.predict(points))[:, None]
        return np.asarray(self.judge.predict_proba(points))
