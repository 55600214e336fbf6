"""A quick model of our own that says what label a row's features lead one to expect."""

import numpy as np
from scipy.special import ndtri
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import normalize

from modelblame.arrays import Array, Floats, Matrix, dense, spaced

_MOST_FITTED_ROWS = 10_000
_MOST_NARROW_COLUMNS, _MOST_BOOSTED_CLASSES = 200, 12
# One sure and wrong prediction must not outweigh a group.
_LEAST_CHANCE, _LARGEST_ERROR = 0.01, 4.0
_TREES = {
    "max_iter": 40,
    "learning_rate": 0.2,
    "max_leaf_nodes": 12,
    "l2_regularization": 3.0,
    "max_bins": 63,
    "early_stopping": False,
    "random_state": 0,
}


class NormalScores:
    """The rank-based inverse normal transform, which no outlier can sway."""

    def __init__(self, values: Floats) -> None:
        self.knots, counts = np.unique(values, return_counts=True)
        self.scores = ndtri((np.cumsum(counts) - counts / 2) / len(values))

    def __call__(self, values: Floats) -> Floats:
        return np.asarray(np.interp(values, self.knots, self.scores))


class Reference:
    """Boosted trees for narrow data, and a linear model for wide. Values become normal scores."""

    def __init__(self, points: Matrix, targets: Array, n_classes: int) -> None:
        """`points` is (rows, columns). Only a sample of many rows is fitted."""
        rows = spaced(len(targets), _MOST_FITTED_ROWS)
        self.n_classes = n_classes
        self.narrow = points.shape[1] <= _MOST_NARROW_COLUMNS and n_classes <= _MOST_BOOSTED_CLASSES
        self.scores = None if n_classes else NormalScores(targets)
        if n_classes and not np.ptp(targets[rows]):
            self.model = DummyClassifier()
        elif self.narrow:
            kind = HistGradientBoostingClassifier if n_classes else HistGradientBoostingRegressor
            self.model = kind(**_TREES)
        else:
            self.model = LogisticRegression(C=5, tol=1e-3) if n_classes else Ridge()
        self.model.fit(self._inputs(points[rows]), self.scaled(targets[rows]))

    def scaled(self, targets: Array) -> Array:
        """Targets on the scale of `predict`."""
        return targets if self.scores is None else self.scores(targets)

    def predict(self, points: Matrix) -> Floats:
        """(rows, classes) probabilities, or (rows, 1) normal scores."""
        if not self.n_classes:
            return np.asarray(self.model.predict(self._inputs(points)))[:, None]
        chances = np.zeros((points.shape[0], self.n_classes))
        chances[:, self.model.classes_] = self.model.predict_proba(self._inputs(points))
        return chances

    def _inputs(self, points: Matrix) -> Matrix:
        return dense(points) if self.narrow else normalize(points)


def log_losses(chances: Floats) -> Floats:
    """(rows, classes): the loss of each label, bounded."""
    return np.asarray(-np.log(np.maximum(chances, _LEAST_CHANCE)))


def misfit(outputs: Floats, scaled: Array) -> Floats:
    """(rows,): the log loss of (rows, classes) predictions, or the squared error of (rows, 1)."""
    if outputs.shape[1] == 1:
        return np.asarray(np.minimum(np.abs(scaled - outputs[:, 0]), _LARGEST_ERROR) ** 2)
    return np.asarray(log_losses(outputs)[np.arange(len(scaled)), scaled])


def surprise(outputs: Floats, scaled: Array) -> Floats:
    """(rows,): the misfit, for classes less its own expectation, so that hard rows do not show.

    Vaguer predictions lower it, so only `misfit` can say which of two predictions is better.
    """
    expected = (outputs * log_losses(outputs)).sum(axis=1) if outputs.shape[1] > 1 else 0.0
    return np.asarray(misfit(outputs, scaled) - expected)
