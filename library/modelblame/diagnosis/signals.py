"""For each row, numbers that a fault moves: each has mean 0 and variance 1 over the training rows.

Each sets a row against what its other columns predict, never against the table's mean, since
sources differ for honest reasons.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Floats, Ints, Mask
from modelblame.diagnosis.axes import FEWEST_ROWS
from modelblame.diagnosis.reference import NormalScores, Reference, surprise
from modelblame.diagnosis.sample import Sample

_MOST_CLASSES, _MOST_FEATURES, _COMMON_VALUES = 20, 100, 3
# A column with fewer values holds codes or flags, which no change of unit reaches.
_FEWEST_AMOUNTS = 6
_MOST_LEVELS = 20
_FEWEST_TO_LEARN_FROM = 200
_LEAST_SPREAD = 0.05

Kind: TypeAlias = Literal["label", "size", "value", "repeat", "count"]


@dataclass(frozen=True)
class Signals:
    kinds: list[Kind]
    #: The feature that each is about, if it is about one.
    columns: list[str | None]
    #: (rows, signals). A weight is 0 where the signal says nothing of a row.
    values: Floats
    weights: Floats

    def of_kind(self, *kinds: Kind) -> Mask:
        return np.isin(self.kinds, kinds)

    def difference(self, one: Mask, other: Mask) -> tuple[Floats, Floats]:
        """(signals,) twice: the difference of two sets of rows' means, and its squared z.

        A set's variance counts as at least 1, since a few rows can agree by chance.
        """
        means, variances = [], []
        for rows in (one, other):
            values, weights = self.values[rows], self.weights[rows]
            size = np.maximum(weights.sum(axis=0), 1e-9)
            means.append(values.sum(axis=0) / size)
            variances.append(np.maximum((values**2).sum(axis=0) / size - means[-1] ** 2, 1) / size)
        return means[0] - means[1], (means[0] - means[1]) ** 2 / sum(variances)

    def __getitem__(self, which: Mask) -> "Signals":
        places = np.flatnonzero(which)
        return Signals(
            [self.kinds[n] for n in places],
            [self.columns[n] for n in places],
            self.values[:, which],
            self.weights[:, which],
        )


@dataclass(frozen=True)
class Expectations:
    """What each row's other columns predict of it."""

    #: (rows, classes) probabilities or (rows, 1) normal scores, out of fold.
    outputs: Floats
    #: (rows,): the labels, on the scale of `outputs`.
    scaled: Array
    #: By column of amounts, (rows,) normal scores of its size, and their predictions.
    sizes: dict[str, tuple[Floats, Floats]]

    @classmethod
    def of(cls, sample: Sample) -> "Expectations":
        scaled = sample.targets
        if not sample.n_classes:
            scaled = NormalScores(scaled[~sample.held])(scaled)
        outputs = np.empty((len(sample), sample.n_classes or 1))
        for reference, rows in _cross_fitted(sample, sample.ordinary):
            outputs[rows] = reference.predict(sample.points[rows])
        return cls(outputs, scaled, _sizes(sample))


def signals_of(sample: Sample, expected: Expectations) -> Signals:
    """The label's surprise and then its residuals, amounts' residuals, common values, repeats."""
    outputs, found = expected.outputs, list[tuple[Kind, str | None, Array]]()
    found.append(("label", None, surprise(outputs, expected.scaled)))
    if sample.n_classes:
        commonest = np.argsort(-np.bincount(sample.targets))[
            : _MOST_CLASSES if sample.n_classes > 2 else 1
        ]
        found += [("label", None, (sample.targets == k) - outputs[:, k]) for k in commonest]
    else:
        found.append(("label", None, expected.scaled - outputs[:, 0]))
    found += [("size", name, own - predicted) for name, (own, predicted) in expected.sizes.items()]
    for name, codes in _codes(sample).items():
        counts = np.bincount(codes[~sample.held])
        common = np.argsort(-counts, kind="stable")[:_COMMON_VALUES]
        found += [("value", name, codes == code) for code in common if counts[code] >= FEWEST_ROWS]
    found.append(("repeat", None, sample.repeated))

    kinds, columns, each = zip(*found, strict=True)
    values = np.ma.masked_invalid(np.column_stack(each).astype(np.float32))
    training = values[~sample.held]
    # A signal that is nearly always 0 would make a handful of rows significant.
    least = np.where(np.isin(kinds, ["value", "repeat"]), 0.3, _LEAST_SPREAD)
    values = (values - training.mean(axis=0)) / np.maximum(training.std(axis=0), least)
    return Signals(
        list(kinds),
        list(columns),
        values.filled(0),
        (~np.ma.getmaskarray(values)).astype(np.float32),
    )


def with_holdouts_view(signals: Signals, sample: Sample) -> Signals:
    """Add each label's surprise to a reference that learned from the holdout alone, out of fold.

    Labels shuffled within a feature's value keep their mean, so only this signal shows them.
    """
    if sample.held.sum() < _FEWEST_TO_LEARN_FROM:
        return signals
    values = np.empty(len(sample), np.float32)
    for reference, rows in _cross_fitted(sample, sample.held):
        outputs = reference.predict(sample.points[rows])
        values[rows] = surprise(outputs, reference.scaled(sample.targets[rows]))
    values = (values - values.mean()) / max(values.std(), _LEAST_SPREAD)
    return Signals(
        [*signals.kinds, "label"],
        [*signals.columns, None],
        np.column_stack([signals.values, values]),
        np.column_stack([signals.weights, np.ones_like(values)]),
    )


def _cross_fitted(sample: Sample, teachers: Mask) -> Iterator[tuple[Reference, Ints]]:
    """Each half of the rows, with a reference fitted to the `teachers` in the other half."""
    folds = np.random.default_rng(0).permutation(len(sample)) % 2
    for fold in (0, 1):
        fitted = np.flatnonzero(teachers & (folds != fold))
        reference = Reference(sample.points[fitted], sample.targets[fitted], sample.n_classes)
        yield reference, np.flatnonzero(folds == fold)


def counting(weights: Floats) -> Signals:
    """One signal that only weighs (rows,) rows, for a scan of where they crowd."""
    return Signals(["count"], [None], np.zeros((len(weights), 1)), weights[:, None])


def _codes(sample: Sample) -> dict[str, Ints]:
    """By feature, (rows,) codes of its values."""
    known = [f.name for f in sample.schema.features if f.required and f.is_scalar]
    return {
        name: pd.factorize(sample.cells(name), use_na_sentinel=False)[0]
        for name in known[:_MOST_FEATURES]
    }


def _sizes(sample: Sample) -> dict[str, tuple[Floats, Floats]]:
    """Each amount's size given the other features, in a Gaussian copula. Zeros and gaps are NaN.

    The regressions of all columns on the others are the rows of one precision matrix.
    """
    sizes, others = {}, [np.ones((len(sample), 1))]
    for name, codes in _codes(sample).items():
        if sample.cells(name).dtype.kind in "iuf" and codes.max() + 1 >= _FEWEST_AMOUNTS:
            size = np.abs(sample.numbers(name))
            size[~np.isfinite(size) | (size == 0)] = np.nan
            if len(known := size[~sample.held & ~np.isnan(size)]):
                sizes[name] = NormalScores(known)(size)
        else:
            others.append(codes[:, None] == np.argsort(-np.bincount(codes))[:_MOST_LEVELS])
    design = np.column_stack([*map(np.nan_to_num, sizes.values()), *others])
    fitted = design[sample.ordinary]
    precision = np.linalg.inv(fitted.T @ fitted + 1e-3 * len(fitted) * np.eye(design.shape[1]))
    count = len(sizes)
    predicted = design[:, :count] - design @ precision[:, :count] / np.diag(precision)[:count]
    return {name: (own, predicted[:, place]) for place, (name, own) in enumerate(sizes.items())}
