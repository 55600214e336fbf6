"""The segment that bugs crowd into, such as where the labels of a rare class go missing.

If a class loses its labels in one segment, the bugs that want it crowd there, and the rows that
still have it do not. The ratio of the two densities is then the odds that a member lost its label,
as in learning from positive and unlabelled examples (Bekker and Davis 2020).
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import xlogy

from modelblame.arrays import Floats, Ints, Mask, spaced
from modelblame.contract.signature import Feature
from modelblame.data.cells.values import workable
from modelblame.data.cells.vectors import spread
from modelblame.data.tables.dataset import Dataset

_MOST_CONDITIONS, _MOST_MEMBERS = 2, 2000
# The chance of finding a segment when the bugs are like the class's other members.
_SIGNIFICANCE = 0.01
# A range may leave out these shares of the bugs, at either end.
_TRIMS = (0.0, 0.1, 0.25)

Test: TypeAlias = Callable[[pd.Series], Mask]


def density_ratio(training: Dataset, bugs: Dataset, code: int | None = None) -> Floats | None:
    """(n,): how much likelier each row's place is for a bug of class `code` than for a member.

    With no `code`, all the bugs are set against all the rows.

    It is a product over up to two conditions on features, each passing a G-test with a Bonferroni
    correction. None if no condition does.
    """
    if training.schema is None:
        return None
    members = np.arange(len(training))
    if code is not None:
        members = members[training.targets == code]
        bugs = bugs.subset(np.flatnonzero(bugs.targets == code))
    used = [f.name for f in training.schema.features if f.required and _can_be_cut(f)]
    if not used:
        return None
    table, missed = _loose(training, used), _loose(bugs, used)
    known, names = table.iloc[members[spaced(len(members), _MOST_MEMBERS)]], list(table.columns)
    ratio, inside = np.ones(len(training)), np.ones(len(training), dtype=bool)
    for _ in range(_MOST_CONDITIONS):
        tests = [(name, test) for name in names for test in _tests(missed[name])]
        if not (tests and len(known)):
            break
        counts = np.array([[test(rows[n]).sum() for rows in (missed, known)] for n, test in tests])
        sizes = np.array([len(missed), len(known)])
        statistics = _g_statistics(counts, sizes)
        if statistics[best := statistics.argmax()] < 2 * np.log(len(tests) / _SIGNIFICANCE):
            break
        (name, test), shares = tests[best], (counts[best] + 0.5) / (sizes + 1)
        met = test(table[name])
        ratio[inside] *= np.where(
            met[inside], shares[0] / shares[1], (1 - shares[0]) / (1 - shares[1])
        )
        inside &= met
        missed, known = missed[test(missed[name])], known[test(known[name])]
    return ratio if np.ptp(ratio) else None


def _loose(rows: Dataset, names: list[str]) -> pd.DataFrame:
    return spread(pd.DataFrame({name: workable(rows.table[name]) for name in names}, copy=False))


def _can_be_cut(feature: Feature) -> bool:
    """A flat vector's numbers count as loose columns do, so that the two rank alike."""
    return feature.is_scalar or len(feature.shape or ()) == 1


def _tests(cells: pd.Series) -> Iterator[Test]:
    """The bugs' commonest value in one column and, if it has an order, ranges that hold most."""
    if not len(counts := cells.value_counts()):
        return
    yield partial(_equal, counts.index[0])
    if cells.dtype.kind in "iufM":
        ordered = cells.dropna().sort_values().array
        for cut in {int(trim * len(ordered)) for trim in _TRIMS}:
            low, high = ordered[cut], ordered[-1 - cut]
            yield from (
                partial(_within, *ends) for ends in ((low, None), (None, high), (low, high))
            )


def _equal(value: Any, cells: pd.Series) -> Mask:
    return np.asarray(cells.isin([value]))


def _within(low: Any, high: Any, cells: pd.Series) -> Mask:
    met = cells.between(cells if low is None else low, cells if high is None else high)
    return np.asarray(met.to_numpy(bool, na_value=False))


def _g_statistics(counts: Ints, sizes: Ints) -> Floats:
    """(tests,): the G-test of (tests, 2) counts out of (2,) sizes; 0 if the first share is less."""
    observed = np.stack([counts, sizes - counts], axis=1)
    expected = observed.sum(axis=2, keepdims=True) * sizes / sizes.sum()
    statistics = 2 * (xlogy(observed, observed) - xlogy(observed, expected)).sum(axis=(1, 2))
    return np.asarray(statistics * (counts[:, 0] * sizes[1] > counts[:, 1] * sizes[0]))
