"""Each column's rows in groups, by value or by range, counted once for every later search."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Ints, spaced
from modelblame.data.values import is_compound, plain

_MOST_VALUES_WITHOUT_RANGES = 24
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
    return [
        Facet(name, name in features, *grouping)
        for name in table.columns
        if not is_compound(table[name].dtype)
        for grouping in _groupings(table[name])
    ]


def _groupings(column: pd.Series) -> list[tuple[Any, ...]]:
    try:
        codes, values = pd.factorize(column, use_na_sentinel=False)
    except (TypeError, NotImplementedError):  # Cells that hold lists have no values to count.
        return []
    groupings: list[tuple[Any, ...]] = []
    counts = np.bincount(codes)
    if (common := counts >= FEWEST_ROWS).any():
        renumbered = (np.cumsum(common) * common).astype(np.min_scalar_type(common.sum()))
        groupings.append((renumbered[codes], np.append(0, counts[common]), values[common]))
    if column.dtype.kind in "iufM" and len(values) > _MOST_VALUES_WITHOUT_RANGES:
        known = column.dropna()
        ordered = known.iloc[spaced(len(known), 20_000)].sort_values()
        edges = pd.Index(ordered.iloc[spaced(len(ordered), 11)[1:-1]].unique())
        tenths = np.zeros(len(column), dtype=np.uint8)
        places = edges.searchsorted(known, side="right")
        tenths[column.notna().to_numpy()] = places + 1
        ends = known.groupby(places).agg(["min", "max"]).reindex(range(len(edges) + 1))
        sizes = np.bincount(tenths, minlength=len(edges) + 2)
        groupings.append((tenths, sizes, None, (ends["min"].array, ends["max"].array)))
    return groupings
