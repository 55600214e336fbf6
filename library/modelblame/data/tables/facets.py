"""Each column's rows in groups, by value or by range, counted once for every later search."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Ints, Mask, spaced
from modelblame.data.cells.large import may_repeat
from modelblame.data.cells.values import is_compound, plain, workable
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
        for grouping in _groupings(workable(table[name]))
    )
    return [Facet(*grouping) for grouping in groupings]


def _groupings(column: pd.Series) -> list[tuple[Any, ...]]:
    try:
        counted = _may_be_common(column)
        cells = pd.Series(column.array[counted], dtype=column.dtype, copy=False)
        found, values = pd.factorize(cells, use_na_sentinel=False)
    except (TypeError, NotImplementedError):  # Cells that hold lists have no values to count.
        return []
    groupings: list[tuple[Any, ...]] = []
    counts, every_row = np.bincount(found), len(cells) == len(column)
    if (common := counts >= FEWEST_ROWS).any():
        codes = np.zeros(len(column), np.min_scalar_type(common.sum()))
        codes[counted] = (np.cumsum(common) * common).astype(codes.dtype)[found]
        groupings.append((codes, np.append(0, counts[common]), values[common]))
    if column.dtype.kind in "iufM" and (len(values) > _MOST_VALUES_WITHOUT_RANGES or not every_row):
        edges = _deciles(column)
        tenths, ends = _between(edges, pd.Series(values) if every_row else column)
        tenths = tenths[found] if every_row else tenths
        groupings.append((tenths, np.bincount(tenths, minlength=len(edges) + 2), None, ends))
    return groupings


def _may_be_common(column: pd.Series) -> Mask | slice:
    """The rows worth counting. A table of values that are nearly all different would be large."""
    if len(batches(len(column))) > 1 and column.dtype != object:
        sample = column.iloc[spaced(len(column), _SAMPLED_ROWS)]
        if sample.nunique() > max(len(sample) // 2, _MOST_VALUES_WITHOUT_RANGES):
            return may_repeat(column, FEWEST_ROWS)
    return slice(None)


def _deciles(column: pd.Series) -> pd.Index:
    known = column.dropna() if column.hasnans else column
    ordered = known.iloc[spaced(len(known), _SAMPLED_ROWS)].sort_values()
    return pd.Index(ordered.iloc[spaced(len(ordered), 11)[1:-1]].unique())


def _between(edges: pd.Index, cells: pd.Series) -> tuple[Ints, tuple[Any, Any]]:
    """Each cell's range, counted from 1, and each range's least and greatest value."""
    codes, each = np.zeros(len(cells), dtype=np.uint8), []
    for batch in batches(len(cells)):
        filled = cells.iloc[batch].notna().to_numpy()
        known = cells.iloc[batch][filled]
        places = edges.searchsorted(known, side="right")
        codes[batch][filled] = places + 1
        each.append(known.groupby(places).agg(["min", "max"]))
    ends = each[0]
    if len(each) > 1:
        ends = pd.concat(each).groupby(level=0).agg({"min": "min", "max": "max"})
    ends = ends.reindex(range(len(edges) + 1))
    return codes, (ends["min"].array, ends["max"].array)
