"""Columns as integer codes that a scan can group by, and groups of codes as conditions."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd

from modelblame.arrays import Ints, Mask
from modelblame.contract.conditions import Bounds, Condition, Where
from modelblame.contract.options import Label
from modelblame.data.cells.values import is_compound, plain
from modelblame.data.files.readers.numbers import spelt_numbers
from modelblame.data.files.readers.times import as_times
from modelblame.errors import InputError

_MOST_BINS = 40
#: A group of fewer rows is never reported.
FEWEST_ROWS = 12


@dataclass(frozen=True, eq=False)
class Axis:
    """One way to cut a column: into ranges if it is `ordered`, else into single values."""

    column: str
    ordered: bool
    values: pd.Index
    #: (rows,): each row's place in `values`. A row in none, such as a gap in a range, has the next.
    codes: Ints
    holds_dates: bool = False

    @cached_property
    def bins(self) -> Ints:
        """(values + 1,): each code's bin. Ranges are first tried on bins of about equal size."""
        if not self.ordered or len(self.values) <= _MOST_BINS:
            return np.arange(len(self.values) + 1)
        counts = np.bincount(self.codes, minlength=len(self.values) + 1)[:-1]
        starts = (np.cumsum(counts) - counts) * _MOST_BINS // counts.sum()
        bins = np.unique(starts, return_inverse=True)[1]
        return np.append(bins, bins[-1] + 1)

    def condition(self, chosen: Mask) -> Condition:
        """The condition that holds for these of the (values + 1,) codes."""
        places = np.flatnonzero(chosen)
        if not self.ordered:
            values = [self.spelt(value) for value in self.values[places]]
            return values if len(values) > 1 else values[0]
        low, high = self.spelt(self.values[places[0]]), self.spelt(self.values[places[-1]])
        if low == high:
            return cast(Label, low)
        return Bounds(
            min=low if places[0] else None, max=None if chosen[-2] and places[0] else high
        )

    def spelt(self, value: Any) -> Any:
        """A date stands for its whole day, so a midnight is one only in a column of dates."""
        is_date = self.holds_dates and isinstance(value, pd.Timestamp)
        return value.date().isoformat() if is_date else plain(value)


#: For each axis, which of its codes are in the group. A row must be in on every axis.
Group: TypeAlias = dict[Axis, Mask]


def members(group: Group, rows: int) -> Mask:
    inside = np.ones(rows, dtype=bool)
    for axis, chosen in group.items():
        inside &= chosen[axis.codes]
    return inside


def where_of(group: Group) -> Where:
    return {axis.column: axis.condition(chosen) for axis, chosen in group.items()}


def axes_of(cells: pd.Series) -> list[Axis]:
    """By range for numbers and dates, and by value wherever values repeat. Gaps are a value."""
    if is_compound(cells.dtype):
        return []
    name, axes = str(cells.name), []
    try:
        codes, values = pd.factorize(cells, use_na_sentinel=False)
    except (TypeError, NotImplementedError):  # Cells that hold lists have no values to count.
        return []
    common = np.bincount(codes) >= FEWEST_ROWS
    if len(values) > 1 and common.any():
        renumbered = np.where(common, np.cumsum(common) - 1, common.sum())
        axes.append(
            Axis(name, False, pd.Index(values[common]), renumbered[codes], _are_dates(values))
        )
    if len(values) > 2 and (ordered := _ordered(cells)) is not None:
        codes, values = pd.factorize(ordered, sort=True)
        if len(values) > 1:
            codes = np.where(codes < 0, len(values), codes)
            axes.append(Axis(name, True, pd.Index(values), codes, _are_dates(values)))
    return axes


def _are_dates(values: pd.Index) -> bool:
    return (
        isinstance(values, pd.DatetimeIndex) and values.tz is None and values.dropna().is_normalized
    )


def _ordered(cells: pd.Series) -> pd.Series | None:
    if cells.dtype.kind in "iuf":
        return cells.where(np.isfinite(cells))
    if cells.dtype.kind == "M":  # Arrow's times would not give an index of times.
        return pd.Series(pd.DatetimeIndex(cells), cells.index)
    if (numbers := spelt_numbers(cells)) is not None:
        return _ordered(numbers)
    with suppress(InputError):
        return as_times(cells, str(cells.name), "training_data")
    return None
