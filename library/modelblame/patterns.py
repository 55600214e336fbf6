"""What the ranked rows have in common: values far more frequent among them than in the table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from modelblame.arrays import Ints, spaced
from modelblame.results import Pattern
from modelblame.tables.values import plain

_FEWEST_ROWS = 3
_LEAST_LIFT = 2.0
# The chance of reporting anything at all about rows that were drawn at random.
_SIGNIFICANCE = 0.01
_MOST_VALUES_WITHOUT_RANGES = 24
_MOST_FEATURE_PATTERNS = 8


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
        if self.ranges is None:
            return plain(self.values[code - 1]), None, None
        return None, plain(self.ranges[0][code - 1]), plain(self.ranges[1][code - 1])


def build_facets(table: pd.DataFrame, features: set[str]) -> list[Facet]:
    return [
        Facet(name, name in features, *grouping)
        for name in table.columns
        for grouping in _groupings(table[name])
    ]


def _groupings(column: pd.Series) -> list[tuple[Any, ...]]:
    try:
        codes, values = pd.factorize(column, use_na_sentinel=False)
    except (TypeError, NotImplementedError):  # Cells that hold lists have no values to count.
        return []
    groupings: list[tuple[Any, ...]] = []
    counts = np.bincount(codes)
    if (common := counts >= _FEWEST_ROWS).any():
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


def find_patterns(facets: list[Facet], rows: Ints) -> list[Pattern]:
    """Columns that are not features come first, since they can name a cause; then strongest first.

    Each p-value is a hypergeometric tail, times the number of groups tried.
    """
    if not facets or len(rows) < _FEWEST_ROWS:
        return []
    total, found = len(facets[0].codes), []
    for facet in facets:
        codes, counts = np.unique(facet.codes[rows], return_counts=True)
        lifted = counts / len(rows) >= _LEAST_LIFT * facet.counts[codes] / total
        kept = lifted & (counts >= _FEWEST_ROWS) & (codes > 0)
        found += [(facet, int(c), int(n)) for c, n in zip(codes[kept], counts[kept], strict=True)]
    sizes = np.array([facet.counts[code] for facet, code, _ in found])
    tails = hypergeom.sf([count - 1 for _, _, count in found], total, sizes, len(rows))
    # Features and the other columns each get half of the chance of a false alarm, so that a
    # thousand pixels cannot drown out the one column that names the batch.
    groups = [sum(len(f.counts) - 1 for f in facets if f.is_feature == kind) for kind in (0, 1)]
    kinds = np.array([facet.is_feature for facet, _, _ in found], dtype=np.intp)
    p_values = tails * np.take(groups, kinds) * np.count_nonzero(groups)
    patterns: list[Pattern] = []
    best: dict[str, Facet] = {}
    room = _MOST_FEATURE_PATTERNS
    for place in np.lexsort((p_values, kinds)):
        facet, code, count = found[place]
        # A column is described by values or by ranges, whichever is the stronger, never by both.
        repeats = best.setdefault(facet.column, facet) is not facet
        if p_values[place] < _SIGNIFICANCE and not repeats and (room or not facet.is_feature):
            room -= facet.is_feature
            figures = count, count / len(rows), float(sizes[place] / total), float(p_values[place])
            value, low, high = facet.describe(code)
            patterns.append(Pattern(facet.column, value, low, high, *figures))
    return patterns
