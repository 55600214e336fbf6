"""A quick model of our own that says what label a row's features lead one to expect.

The user's model has learned the faults of its training table, so it cannot judge them. A reference
is fitted without the rows that it judges.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import normalize

from modelblame.arrays import Array, Floats, Ints, Matrix, dense, spaced
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.expectations.layout import Layout, numbers
from modelblame.diagnosis.expectations.scores import NormalScores

_MOST_FITTED_ROWS = 10_000
_MOST_NARROW_COLUMNS, _MOST_BOOSTED_CLASSES = 200, 12
# One sure and wrong prediction must not outweigh a group.
_LEAST_CHANCE, _LARGEST_MISFIT = 0.01, 12.0
# A category's mean label is drawn toward the table's, as if it had this many more rows.
_SMOOTHING = 20
_SHARPNESSES = (0.4, 0.55, 0.7, 0.85, 1.0, 1.3, 1.7, 2.5)
_TREES = {
    "max_iter": 40,
    "learning_rate": 0.2,
    "max_leaf_nodes": 16,
    "l2_regularization": 3.0,
    "max_bins": 127,
    "early_stopping": False,
    "random_state": 0,
}


@dataclass(frozen=True)
class Fit:
    """Some rows' labels beside what a reference expects of them. Losses are in nats."""

    #: (rows, classes) probabilities, or (rows, 1) expected values.
    expected: Floats
    #: (rows,) class codes, or values. Values are in standard deviations of the usual error.
    labels: Array

    @property
    def has_classes(self) -> bool:
        return bool(self.expected.shape[1] > 1)

    @cached_property
    def misfit(self) -> Floats:
        """(rows,): the log loss, or half the squared error, bounded."""
        if self.has_classes:
            return np.asarray(log_losses(self.expected[np.arange(len(self.labels)), self.labels]))
        return np.asarray(np.minimum(self.residuals[:, 0] ** 2 / 2, _LARGEST_MISFIT))

    @cached_property
    def surprise(self) -> Floats:
        """(rows,): the misfit, for classes less its own expectation, so that hard rows do not show.

        Vaguer predictions lower it, so only `misfit` can say which of two predictions is better.
        """
        if not self.has_classes:
            return self.misfit
        return np.asarray(self.misfit - (self.expected * log_losses(self.expected)).sum(axis=1))

    @cached_property
    def residuals(self) -> Floats:
        """(rows, classes or 1): the label, one-hot for classes, less what was expected."""
        if self.has_classes:
            return np.asarray(np.eye(self.expected.shape[1])[self.labels] - self.expected)
        return np.asarray(self.labels[:, None] - self.expected)

    def __getitem__(self, rows: Array | slice) -> "Fit":
        return Fit(self.expected[rows], self.labels[rows])


def bins_of(values: Floats, usual: Floats) -> Ints:
    """Each value's bin among the `usual` ones. The bins are narrower toward the ends."""
    shares = [0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97] if len(usual) >= 300 else [0.3, 0.7]
    return np.searchsorted(np.quantile(usual, shares), values)


def log_losses(chances: Floats) -> Floats:
    return np.asarray(-np.log(np.maximum(chances, _LEAST_CHANCE)))


class Reference:
    """Boosted trees for narrow data, and a linear model for wide. Values become normal scores."""

    def __init__(self, layout: Layout, rows: Dataset) -> None:
        """Only a sample of many rows is fitted."""
        rows = rows.subset(spaced(len(rows), _MOST_FITTED_ROWS))
        self.layout, self.n_classes = layout, layout.n_classes
        self.scores = None if self.n_classes else NormalScores(rows.targets)
        labels = rows.targets if self.scores is None else self.scores(rows.targets)
        self._ranks = {name: self._ranked(rows.table[name], labels) for name in layout.categories}
        # Trees refuse a column that has only gaps.
        self._ordered = [n for n in layout.ordered if not np.isnan(numbers(rows.table[n])).all()]
        # Calibration changes these: an exponent for probabilities, or the size of the usual error.
        self.sharpness = 1.0
        self._bias: Floats = np.zeros(self.n_classes or 1)
        self._knots = np.zeros(1)
        self._narrow = (
            layout.width <= _MOST_NARROW_COLUMNS and self.n_classes <= _MOST_BOOSTED_CLASSES
        )
        if self.n_classes and not np.ptp(labels):
            self._model = DummyClassifier()
        elif self._narrow:
            boosted = HistGradientBoostingClassifier, HistGradientBoostingRegressor
            self._model = boosted[self.scores is not None](**_TREES)
        else:
            self._model = LogisticRegression(C=5, tol=1e-3) if self.n_classes else Ridge()
            self._amounts = {n: NormalScores(numbers(rows.table[n])) for n in layout.ordered}
        self._model.fit(self._inputs(rows.table), labels)

    def calibrated_on(self, rows: Dataset) -> Self:
        """A copy that is neither biased nor too sure on these rows, which it has not seen."""
        raw, other = self.fit_of(rows), copy(self)
        if not self.n_classes:
            expected, errors = raw.expected[:, 0], raw.residuals[:, 0]
            bins = bins_of(expected, expected)
            sizes = np.maximum(np.bincount(bins), 1)
            used = np.bincount(bins) > 0
            other._knots = (np.bincount(bins, expected) / sizes)[used]
            local = np.bincount(bins, errors - errors.mean()) / (sizes + _SMOOTHING)
            other._bias = errors.mean() + local[used]
            errors = errors - np.interp(expected, other._knots, other._bias)
            other.sharpness = 1 / max(float(errors.std()), 1e-3)
            return other
        other.sharpness, other._bias = calibration(raw, _SHARPNESSES)
        return other

    def fit_of(self, rows: Dataset) -> Fit:
        return Fit(self.expect(rows.table), self.scaled(rows.targets))

    def expect(self, table: pd.DataFrame) -> Floats:
        """`Fit.expected` for these rows."""
        inputs = self._inputs(table)
        if not self.n_classes:
            scores = self._model.predict(inputs)[:, None]
            return np.asarray(
                (scores + np.interp(scores, self._knots, self._bias)) * self.sharpness
            )
        chances = np.zeros((len(table), self.n_classes))
        chances[:, self._model.classes_] = self._model.predict_proba(inputs)
        return sharpened(chances, self.sharpness, self._bias)

    def scaled(self, targets: Array) -> Array:
        """`Fit.labels` for these targets."""
        return targets if self.scores is None else self.scores(targets) * self.sharpness

    def unscaled(self, expected: Floats) -> Floats:
        """A regressor's expected values in the unit of its labels."""
        assert self.scores is not None
        return self.scores.inverse(expected / self.sharpness)

    def _ranked(self, cells: pd.Series, labels: Array) -> tuple[pd.Index, Floats]:
        """A column's categories, and a number for each and then for any other, that trees can cut.

        It is the category's mean label. Among many classes that means nothing, so it is its count.
        """
        codes, values = pd.factorize(cells, use_na_sentinel=False)
        counts = np.bincount(codes)
        if self.n_classes > 2:
            return pd.Index(values), np.append(counts + np.linspace(0, 0.5, len(counts)), 0)
        sums = np.bincount(codes, labels - labels.mean())
        return pd.Index(values), np.append(sums / (counts + _SMOOTHING), 0)

    def _inputs(self, table: pd.DataFrame) -> Matrix:
        columns = [
            ranks[values.get_indexer(table[name])] for name, (values, ranks) in self._ranks.items()
        ]
        for name in self._ordered:
            own = numbers(table[name])
            columns.append(own if self._narrow else np.nan_to_num(self._amounts[name](own)) / 3)
        scalars, points = np.column_stack([np.zeros(len(table)), *columns]), self.layout.points
        if points is None:
            return scalars
        if self._narrow:
            return np.hstack([scalars, dense(points[table.index])])
        stack = sparse.hstack if sparse.issparse(points) else np.hstack
        return stack([scalars, normalize(points[table.index])])


def sharpened(chances: Floats, sharpness: float, bias: Floats) -> Floats:
    weights = np.maximum(chances, 1e-6) ** sharpness * np.exp(bias)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def calibration(fit: Fit, sharpnesses: Sequence[float]) -> tuple[float, Floats]:
    """The arguments of `sharpened` with which these rows' classes fit best."""
    size = fit.expected.shape[1]
    shares, tried = (np.bincount(fit.labels, minlength=size) + 0.5) / len(fit.labels), []
    for sharpness in sharpnesses:
        bias = np.zeros(size)
        for _ in range(4):  # Iterative proportional fitting of the classes' shares.
            bias += np.log(shares / sharpened(fit.expected, sharpness, bias).mean(axis=0))
        misfit = Fit(sharpened(fit.expected, sharpness, bias), fit.labels).misfit.mean()
        tried.append((misfit, sharpness, bias))
    return min(tried, key=lambda own: own[0])[1:]


def divergence(right: Floats, wrong: Floats) -> Floats:
    """(rows,): the loss to expect from predicting `wrong` for `right`, which needs no labels."""
    if right.shape[1] > 1:
        return np.asarray((right * (log_losses(wrong) - log_losses(right))).sum(axis=1))
    return np.asarray(np.minimum((right - wrong)[:, 0] ** 2 / 2, _LARGEST_MISFIT))
