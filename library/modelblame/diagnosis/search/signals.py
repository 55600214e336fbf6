"""For each row, numbers that a fault moves: each has mean 0 and variance 1 over the training rows.

They only say where to look. Sources and seasons move them too, for honest reasons.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Floats, Ints, Mask
from modelblame.diagnosis.chance import generator
from modelblame.diagnosis.expectations.columns import ColumnModel
from modelblame.diagnosis.expectations.layout import numbers
from modelblame.diagnosis.expectations.reference import Fit, Reference
from modelblame.diagnosis.expectations.scores import NormalScores
from modelblame.diagnosis.search.axes import FEWEST_ROWS
from modelblame.diagnosis.search.clock import Clock
from modelblame.diagnosis.search.sample import Sample

_MOST_CLASSES, _COMMON_VALUES, _BLOCKS = 20, 4, 24
_LEAST_SPREAD = 0.05

Kind: TypeAlias = Literal["label", "amount", "value", "count"]


@dataclass(frozen=True)
class Signals:
    kinds: list[Kind]
    #: The feature that each is about, if it is about one.
    columns: list[str | None]
    #: (rows, signals). A weight is 0 where the signal says nothing of a row.
    values: Floats
    weights: Floats

    @classmethod
    def of(cls, found: list[tuple[Kind, str | None, Array]], rows: Mask) -> "Signals":
        """Standardise each over these rows. NaN marks a row of which it says nothing."""
        kinds, columns, each = zip(*found, strict=True)
        values = np.column_stack(each).astype(np.float32)
        known = np.isfinite(values)
        values[~known] = 0
        sizes = np.maximum(known[rows].sum(axis=0), 1)
        values = (values - values[rows].sum(axis=0) / sizes) * known
        # A flag that is nearly always 0 would make a handful of rows significant.
        least = np.where(np.equal(kinds, "value"), 0.3, _LEAST_SPREAD)
        values /= np.maximum(np.sqrt((values[rows] ** 2).sum(axis=0) / sizes), least)
        return cls(list(kinds), list(columns), values.astype(np.float32), known.astype(np.float32))

    def of_kind(self, *kinds: Kind) -> "Signals":
        places = np.flatnonzero(np.isin(self.kinds, kinds))
        return Signals(
            [self.kinds[n] for n in places],
            [self.columns[n] for n in places],
            self.values[:, places],
            self.weights[:, places],
        )

    def __add__(self, other: "Signals") -> "Signals":
        return Signals(
            self.kinds + other.kinds,
            self.columns + other.columns,
            np.hstack([self.values, other.values]),
            np.hstack([self.weights, other.weights]),
        )

    def only(self, rows: Mask) -> "Signals":
        return replace(self, weights=self.weights * rows[:, None])

    def within(self, bins: Ints) -> "Signals":
        """Each less its mean in the row's bin, so that what the rows of a bin share is gone.

        A row at -1 is in no bin, and stays as it is.
        """
        sums, sizes = (
            pd.DataFrame(own).groupby(bins).transform("sum").to_numpy()
            for own in (self.values * self.weights, self.weights)
        )
        return replace(
            self, values=self.values - sums / np.maximum(sizes, 1) * (bins >= 0)[:, None]
        )

    def difference(self, one: Mask, other: Mask) -> tuple[Floats, Floats]:
        """(signals,) twice: the difference of two sets of rows' means, and its squared z.

        A set's variance counts as at least 1, since a few rows can agree by chance.
        """
        means, variances = [], []
        for rows in (one, other):
            values, weights = self.values[rows] * self.weights[rows], self.weights[rows]
            size = np.maximum(weights.sum(axis=0), 1e-9)
            means.append(values.sum(axis=0) / size)
            variances.append(np.maximum((values**2).sum(axis=0) / size - means[-1] ** 2, 1) / size)
        return means[0] - means[1], (means[0] - means[1]) ** 2 / sum(variances)


def cross_fitted(sample: Sample, teachers: Mask) -> Fit:
    """Every row's fit to a reference that learned from half of the `teachers`, and not from it.

    Where rows have a time, the halves are alternate blocks of days, so no faulty week is learned.
    """
    folds, layout = generator().permutation(len(sample)) % 2, sample.layout
    if (clock := sample.clock) is not None:
        blocks = clock.days * min(_BLOCKS, clock.count) // clock.count % 2
        if 0.3 < blocks[teachers].mean() < 0.7:
            folds, layout = np.where(clock.days < 0, folds, blocks), layout.without(clock.trends)
    expected, labels = np.empty((len(sample), layout.n_classes or 1)), sample.rows.targets
    for fold in (0, 1):
        reference = Reference(layout, sample[teachers & (folds != fold)])
        expected[folds == fold] = reference.expect(sample.rows.table[folds == fold])
        if not layout.n_classes:
            expected[folds == fold, 0] = reference.unscaled(expected[folds == fold, 0])
    if layout.n_classes:
        return Fit(expected, labels)
    scores = NormalScores(labels[teachers])
    fit = Fit(scores(expected), scores(labels))
    spread = max(float(fit.residuals[teachers].std()), 1e-3)
    return Fit(fit.expected / spread, fit.labels / spread)


def label_signals(
    fit: Fit, rows: Mask, neighbours: bool = True
) -> Iterator[tuple[Kind, None, Array]]:
    """The label's surprise, its residuals, and how much better its neighbours' labels would fit."""
    yield "label", None, fit.surprise
    commonest = np.argsort(-np.bincount(fit.labels[rows])) if fit.has_classes else [0]
    for code in commonest[: _MOST_CLASSES if fit.expected.shape[1] > 2 else 1]:
        yield "label", None, fit.residuals[:, code].clip(-4, 4)
    if not fit.has_classes:  # Shuffled labels stop following the features.
        expected = fit.expected[:, 0] - fit.expected[rows].mean()
        yield (
            "label",
            None,
            fit.residuals[:, 0].clip(-4, 4) * np.tanh(expected / (expected.std() + 1e-9)),
        )
    for by in (1, -1) if neighbours else ():
        other = replace(fit, labels=np.roll(fit.labels, by))
        yield "label", None, (fit.misfit - other.misfit).clip(-3, 3)


def column_signals(
    sample: Sample, columns: ColumnModel
) -> Iterator[tuple[Kind, str | None, Array]]:
    """Amounts alone and given the other columns, and then common values and gaps."""
    table = sample.rows.table
    for name, residuals in zip(
        columns.amounts, columns.residuals(table).T.clip(-4, 4), strict=True
    ):
        values = numbers(table[name])
        yield "amount", name, columns.known[name].scores(values)
        yield "amount", name, residuals
        yield "amount", name, np.abs(residuals)
        if np.nanmin(values, initial=1) <= 0:  # A factor changes the size, whatever the sign.
            sizes = np.where(values == 0, np.nan, np.abs(values))
            yield "amount", name, NormalScores(sizes[sample.ordinary])(sizes)
    for name in columns.names:
        codes = pd.factorize(table[name])[0] + 1
        counts = np.bincount(codes[sample.training], minlength=codes.max() + 1)
        for code in {0, *np.argsort(-counts, kind="stable")[:_COMMON_VALUES]}:
            if counts[code] >= FEWEST_ROWS:
                yield "value", name, codes == code
        yield "value", name, np.log1p(counts[codes])


def row_signals(sample: Sample) -> Iterator[tuple[Kind, None, Array]]:
    yield "value", None, sample.repeated
    if sample.clock is not None:  # Labels that have not arrived make one long run.
        yield "value", None, np.log(runs_of(sample.rows.targets, sample.clock))


def runs_of(labels: Array, clock: Clock) -> Ints:
    """(rows,): how many rows, one after another in time, have each row's label."""
    order = np.lexsort((clock.axis.codes, clock.days < 0))
    runs = np.cumsum(np.diff(labels[order], prepend=labels[order[0]]) != 0)
    return np.asarray(np.bincount(runs)[runs][np.argsort(order)])
