"""Each column's rows in groups, by value or by range, counted once for every later search."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Ints, Mask, spaced
from modelblame.data.large import may_repeat
from modelblame.data.values import is_compound, plain
from modelblame.pieces import batches, spilled

_MOST_VALUES_WITHOUT_RANGES = 24
_SAMPLED_ROWS = 20_000
#: A value that fewer rows have makes no group.
FEWEST_ROWS = 3


@dataclass(frozen=True)
class Facet:
    """One way to group a column's rows: by value, or by tenths of its range of values."""

    column: str
    is_feature: bool
    #: Each row's group. Group 0 holds the values too rare to report.
    codes: Ints
    counts: Ints
    values: Any = None
    ranges: Any = None

    def code_of(self, value: Any) -> int:
        """The group that holds exactly this value, or 0."""
        return 0 if self.values is None else int(self.values.get_indexer([value])[0]) + 1

    def describe(self, code: int) -> tuple[Any, Any, Any]:
        """A group's value, or else its lowest and highest."""
        if self.ranges is None:
            return plain(self.values[code - 1]), None, None
        return None, plain(self.ranges[0][code - 1]), plain(self.ranges[1][code - 1])


def build_facets(table: pd.DataFrame, features: set[str]) -> list[Facet]:
    """Every way to group the rows by one column."""
    groupings: list[tuple[Any, ...]] = spilled(
        (name, name in features, *grouping)
        for name in table.columns
        if not is_compound(table[name].dtype)
        for grouping in _groupings(table[name])
    )
    return [Facet(*grouping) for grouping in groupings]


def _groupings(column: pd.Series) -> list[tuple[Any, ...]]:
    try:
        by_value, varied = _by_value(column)
    except (TypeError, NotImplementedError):  # Cells that hold lists have no values to count.
        return []
    return [*by_value, _by_range(column)] if varied and column.dtype.kind in "iufM" else by_value


def _by_value(column: pd.Series) -> tuple[list[tuple[Any, ...]], bool]:
    """The grouping by value if any is common, and whether there are enough values for ranges."""
    counted: Mask | slice = slice(None)
    if len(batches(len(column))) > 1 and column.dtype != object:
        sample = column.iloc[spaced(len(column), _SAMPLED_ROWS)]
        if sample.nunique() > max(len(sample) // 2, _MOST_VALUES_WITHOUT_RANGES):
            counted = may_repeat(column, FEWEST_ROWS)
    cells = pd.Series(column.array[counted], dtype=column.dtype, copy=False)
    found, values = pd.factorize(cells, use_na_sentinel=False)
    varied = len(cells) < len(column) or len(values) > _MOST_VALUES_WITHOUT_RANGES
    counts = np.bincount(found)
    if not (common := counts >= FEWEST_ROWS).any():
        return [], varied
    codes = np.zeros(len(column), np.min_scalar_type(common.sum()))
    codes[counted] = (np.cumsum(common) * common).astype(codes.dtype)[found]
    return [(codes, np.append(0, counts[common]), values[common])], varied


def _by_range(column: pd.Series) -> tuple[Any, ...]:
    filled = column.notna().to_numpy()
    rows = np.flatnonzero(filled)[spaced(int(filled.sum()), _SAMPLED_ROWS)]
    ordered = column.iloc[rows].sort_values()
    edges = pd.Index(ordered.iloc[spaced(len(ordered), 11)[1:-1]].unique())
    tenths, each = np.zeros(len(column), dtype=np.uint8), []
    for batch in batches(len(column)):
        known = column.iloc[batch].dropna()
        places = edges.searchsorted(known, side="right")
        tenths[batch][filled[batch]] = places + 1
        each.append(known.groupby(places).agg(["min", "max"]))
    ends = each[0]
    if len(each) > 1:
        ends = pd.concat(each).groupby(level=0).agg({"min": "min", "max": "max"})
    ends = ends.reindex(range(len(edges) + 1))
    sizes = np.bincount(tenths, minlength=len(edges) + 2)
    return tenths, sizes, None, (ends["min"].array, ends["max"].array)
