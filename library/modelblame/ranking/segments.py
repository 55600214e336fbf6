"""The segment that bugs crowd into, such as where the labels of a rare class go missing.

If a class loses its labels in one segment, the bugs that want it crowd there, and the rows that
still have it do not. The ratio of the two densities is then the odds that a member lost its label,
as in learning from positive and unlabelled examples (Bekker and Davis 2020).
"""

import numpy as np
import pandas as pd
from scipy.special import xlogy

from modelblame.arrays import Floats, Ints, Mask, spaced
from modelblame.contract.signature import Feature
from modelblame.data.cells.values import workable
from modelblame.data.cells.vectors import shape_of, to_numbers
from modelblame.data.tables.dataset import Dataset

_MOST_CONDITIONS, _MOST_MEMBERS, _FEWEST_BUGS = 2, 2000, 3
# The chance of finding a segment when the bugs are like the class's other members.
_SIGNIFICANCE = 0.01
# A range may leave out these shares of the bugs, at either end.
_TRIMS = (0.0, 0.1, 0.25)
# Bugs are also the hardest members of their class, and a second condition often says only that.
# So it counts to this power.
_SECOND_CONDITION = 0.2


def density_ratio(
    training: Dataset, bugs: Dataset, code: int | None = None, rows: Ints | None = None
) -> Floats | None:
    """How much likelier each row's place is for a bug of class `code` than for a member.

    With no `code`, all the bugs are set against all the rows. The answer is (n,), or (rows,).

    It is a product over up to two conditions on features, each passing a G-test with a Bonferroni
    correction. None if no condition does.
    """
    chosen = np.arange(len(bugs)) if code is None else np.flatnonzero(bugs.targets == code)
    if training.schema is None or len(chosen) < _FEWEST_BUGS:
        return None
    if code is None:
        sample = spaced(len(training), _MOST_MEMBERS)
    else:
        members = np.flatnonzero(training.targets == code)
        sample = members[spaced(len(members), _MOST_MEMBERS)]
    used = [f.name for f in training.schema.features if f.required and _can_be_cut(f)]
    if not (used and len(sample)):
        return None
    columns = [_Column(name, bugs.table[name].iloc[chosen]) for name in used]
    missed = np.vstack([own.of_bugs for own in columns])
    known = np.vstack([own.numbers(training.table[own.name].iloc[sample]) for own in columns])
    places = [(own, place) for own in columns for place in range(len(own.of_bugs))]
    ordered = np.array([own.values is None for own, _ in places])
    asked = slice(None) if rows is None else rows
    ratio, inside = None, np.ones(len(training) if rows is None else len(rows), dtype=bool)
    for _ in range(_MOST_CONDITIONS):
        axes, lows, highs = _ranges(missed, ordered)
        sizes = np.array([missed.shape[1], known.shape[1]])
        if not (len(axes) and sizes.all()):
            break
        counts = np.column_stack([_count(own, axes, lows, highs) for own in (missed, known)])
        statistics = _g_statistics(counts, sizes)
        if statistics[best := statistics.argmax()] < 2 * np.log(len(axes) / _SIGNIFICANCE):
            break
        axis, ends, shares = (
            axes[best],
            (lows[best], highs[best]),
            (counts[best] + 0.5) / (sizes + 1),
        )
        column, place = places[axis]
        met = _within(column.numbers(training.table[column.name].iloc[asked])[place], *ends)
        factors = np.where(met, shares[0] / shares[1], (1 - shares[0]) / (1 - shares[1]))
        if ratio is not None and code is not None:
            factors **= _SECOND_CONDITION
        ratio = factors if ratio is None else np.where(inside, ratio * factors, ratio)
        inside &= met
        missed, known = (own[:, _within(own[axis], *ends)] for own in (missed, known))
    return ratio


def _can_be_cut(feature: Feature) -> bool:
    """A flat vector's numbers count as loose columns do, so that the two rank alike."""
    return feature.is_scalar or len(feature.shape or ()) == 1


class _Column:
    """A feature as numbers. Values without an order are numbered as the bugs have them."""

    def __init__(self, name: str, of_bugs: pd.Series) -> None:
        self.name, cells = name, workable(of_bugs)
        has_order = cells.dtype.kind in "iufM" or shape_of(cells.dtype)
        self.values = None if has_order else pd.Index(cells.dropna().unique().astype(object))
        self.of_bugs = self.numbers(cells)

    def numbers(self, cells: pd.Series) -> Floats:
        """(numbers in a cell, rows), with NaN for a gap and for a value that no bug has."""
        if shape_of((cells := workable(cells)).dtype):
            return to_numbers(cells).reshape(len(cells), -1).T
        if self.values is None:
            if cells.dtype.kind == "M":
                return np.where(cells.isna(), np.nan, cells.dt.as_unit("s").array.asi8)[None]
            return np.asarray(cells.to_numpy(np.float64, na_value=np.nan)[None])
        codes, distinct = pd.factorize(cells)
        places = np.append(self.values.get_indexer(distinct.astype(object)), -1)
        return np.asarray(np.where(places < 0, np.nan, places)[codes][None])


def _ranges(bugs: Floats, ordered: Mask) -> tuple[Ints, Floats, Floats]:
    """The axes and both ends of the conditions worth trying, from (axes, bugs) numbers.

    They are the bugs' commonest value on each axis and, if it has an order, ranges that hold most.
    """
    found = []
    for axis, numbers in enumerate(np.sort(bugs, axis=1)):
        if not len(numbers := numbers[~np.isnan(numbers)]):
            continue
        commonest = numbers[
            (numbers.searchsorted(numbers, "right") - np.arange(len(numbers))).argmax()
        ]
        found.append((axis, commonest, commonest))
        for cut in {int(trim * len(numbers)) for trim in _TRIMS} if ordered[axis] else ():
            low, high = numbers[cut], numbers[-1 - cut]
            found += [(axis, low, np.inf), (axis, -np.inf, high), (axis, low, high)]
    axes, lows, highs = np.reshape(found, (-1, 3)).T
    return axes.astype(np.intp), lows, highs


def _count(rows: Floats, axes: Ints, lows: Floats, highs: Floats) -> Ints:
    """(conditions,): how many of the (axes, rows) meet each."""
    counts, edges = np.empty(len(axes), np.intp), axes.searchsorted(np.arange(len(rows) + 1))
    for numbers, own in zip(np.sort(rows, axis=1), map(slice, edges, edges[1:]), strict=True):
        counts[own] = numbers.searchsorted(highs[own], "right") - numbers.searchsorted(lows[own])
    return counts


def _within(numbers: Floats, low: float, high: float) -> Mask:
    return (low <= numbers) & (numbers <= high)


def _g_statistics(counts: Ints, sizes: Ints) -> Floats:
    """(tests,): the G-test of (tests, 2) counts out of (2,) sizes; 0 if the first share is less."""
    observed = np.stack([counts, sizes - counts], axis=1)
    expected = observed.sum(axis=2, keepdims=True) * sizes / sizes.sum()
    statistics = 2 * (xlogy(observed, observed) - xlogy(observed, expected)).sum(axis=(1, 2))
    return np.asarray(statistics * (counts[:, 0] * sizes[1] > counts[:, 1] * sizes[0]))
