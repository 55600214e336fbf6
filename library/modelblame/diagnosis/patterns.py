"""What the ranked rows have in common: values far more frequent among them than in the table."""

import numpy as np
from scipy.stats import hypergeom

from modelblame.arrays import Ints
from modelblame.contract.results import Pattern
from modelblame.data.tables.facets import FEWEST_ROWS, Facet

_LEAST_LIFT = 2.0
# The chance of reporting anything at all about rows that were drawn at random.
_SIGNIFICANCE = 0.01
_MOST_FEATURE_PATTERNS = 8


def find_patterns(facets: list[Facet], rows: Ints) -> list[Pattern]:
    """Over-represented groups, by Fisher's exact test with a Bonferroni correction.

    Columns that are not features come first, since they can name a cause; then strongest first.
    """
    if not facets or len(rows) < FEWEST_ROWS:
        return []
    total, found = len(facets[0].codes), []
    for facet in facets:
        codes, counts = np.unique(facet.codes[rows], return_counts=True)
        lifted = counts / len(rows) >= _LEAST_LIFT * facet.counts[codes] / total
        kept = lifted & (counts >= FEWEST_ROWS) & (codes > 0)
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
