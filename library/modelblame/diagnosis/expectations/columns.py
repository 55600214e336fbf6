"""What a row's other features lead one to expect of each feature. It needs no labels."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from modelblame.arrays import Floats, Mask, spaced
from modelblame.diagnosis.expectations.layout import Layout, numbers
from modelblame.diagnosis.expectations.scores import NormalScores

_MOST_ROWS, _MOST_FEATURES, _MOST_LEVELS, _MOST_FLAGS = 5000, 100, 30, 150
_RIDGE, _LEAST_SPREAD = 1e-3, 0.15
# A gross value must not make its row's other columns look odd as well.
_LARGEST_PREDICTOR = 3.0
# A column has a fixed set of values if under this share of its rows hold a value of their own.
_RARE_VALUES = 0.1
# A code that this share of the rows hold is ruled out where its chance is that much of the usual.
_COMMON, _RULED_OUT = 0.05, 0.15


@dataclass(frozen=True)
class KnownValues:
    """The values that an amount takes in ordinary rows."""

    scores: NormalScores
    #: Whether it takes few others, as whole minutes or the lengths of some routes do.
    fixed: bool

    @classmethod
    def of(cls, values: Floats) -> "KnownValues":
        """Rows with a value of their own tell how often new ones come (Good and Turing)."""
        counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
        return cls(NormalScores(values), bool((counts == 1).sum() < _RARE_VALUES * counts.sum()))

    def lack(self, values: Floats) -> Mask:
        """Which values are new, if they are fixed, and else which are outside their range."""
        knots = self.scores.knots
        if not self.fixed:
            return np.asarray((values < knots[0]) | (values > knots[-1]))
        places = np.interp(np.nan_to_num(values), knots, np.arange(len(knots)))
        nearest = knots[np.rint(places).astype(int)]
        return np.asarray(np.abs(values - nearest) > 1e-4 * np.abs(values) + 1e-9 * np.ptp(knots))


class ColumnModel:
    """A Gaussian copula of the amounts, given a flag for each common value of the other columns.

    The regressions of all columns on the others are the rows of one precision matrix.
    """

    def __init__(self, layout: Layout, table: pd.DataFrame) -> None:
        self.amounts, codes = layout.amounts[:_MOST_FEATURES], layout.codes[:_MOST_FEATURES]
        self.known = {name: KnownValues.of(numbers(table[name])) for name in self.amounts}
        most = max(min(_MOST_LEVELS, _MOST_FLAGS // max(len(codes), 1)), 2)
        #: By column that is no amount, each of its values' share of the rows, the commonest first.
        self.shares = {name: _shares(table[name]) for name in codes}
        self.levels = {name: shares.index[:most] for name, shares in self.shares.items()}
        self._owners = np.array(
            [*self.amounts, *(n for n in codes for _ in self.levels[n])], object
        )
        design = self._design(table.iloc[spaced(len(table), _MOST_ROWS)])
        self._means = design.mean(axis=0)
        design -= self._means
        covariance = design.T @ design / len(design) + _RIDGE * np.eye(design.shape[1])
        self._precision = np.linalg.inv(covariance)
        self._variances = 1 / np.diag(self._precision)[: len(self.amounts)]
        #: (amounts,): the standard deviation of the errors of `expected`.
        self.spreads = np.maximum(np.sqrt(self._variances), _LEAST_SPREAD)

    @property
    def names(self) -> list[str]:
        return [*self.amounts, *self.levels]

    def expected(self, table: pd.DataFrame) -> Floats:
        """(rows, amounts): the normal score of each amount, as the other columns predict it."""
        count, design = len(self.amounts), self._design(table)
        errors = (design - self._means) @ self._precision[:, :count] * self._variances
        return np.asarray(design[:, :count] - errors)

    def residuals(self, table: pd.DataFrame) -> Floats:
        """(rows, amounts): how far each value is from the expected one, in standard deviations."""
        return np.asarray((self.scores(table) - self.expected(table)) / self.spreads)

    def chances(self, table: pd.DataFrame, name: str) -> Floats:
        """(rows, levels): of a column's common values, as the other columns predict them."""
        return self._chances(self._design(table), name)

    def contradicted(self, table: pd.DataFrame, names: Iterable[str]) -> dict[str, Mask]:
        """By column of codes, the rows whose other cells all but rule out their code."""
        design, found = self._design(table), {}
        for name in names:
            levels = self.levels[name].get_indexer(table[name])
            chances = self._chances(design, name)[np.arange(len(table)), levels]
            usual = self.shares[name].to_numpy()[levels]
            found[name] = (levels >= 0) & (usual > _COMMON) & (chances < _RULED_OUT * usual)
        return found

    def is_unknown(self, name: str, cells: pd.Series) -> Mask:
        """(rows,): values that the column does not take in ordinary rows."""
        if name in self.known:
            return self.known[name].lack(numbers(cells))
        return np.asarray(self.shares[name].index.get_indexer(cells) < 0)

    def scores(self, table: pd.DataFrame) -> Floats:
        """(rows, amounts), with NaN for a gap."""
        scores = [own.scores(numbers(table[name])) for name, own in self.known.items()]
        return np.array(scores).reshape(len(scores), len(table)).T

    def _chances(self, design: Floats, name: str) -> Floats:
        own = self._owners == name
        slopes = np.linalg.solve(self._precision[np.ix_(own, own)], self._precision[own])
        return np.asarray(design[:, own] - (design - self._means) @ slopes.T)

    def _design(self, table: pd.DataFrame) -> Floats:
        scores = np.nan_to_num(self.scores(table)).clip(-_LARGEST_PREDICTOR, _LARGEST_PREDICTOR)
        flags = [
            levels.get_indexer(table[name])[:, None] == np.arange(len(levels))
            for name, levels in self.levels.items()
        ]
        return np.hstack([scores, *flags])


def _shares(cells: pd.Series) -> pd.Series:
    codes, values = pd.factorize(cells, use_na_sentinel=False)
    shares = pd.Series(np.bincount(codes) / len(codes), pd.Index(values))
    return shares.sort_values(ascending=False, kind="stable")
