"""What the ranked rows have in common: values far more frequent among them than in the table."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import entr, gammaln

from modelblame.arrays import Array, Floats, Ints, spaced
from modelblame.contract.results import Pattern
from modelblame.data.tables.facets import FEWEST_ROWS, Facet
from modelblame.doubt.beliefs import Beliefs

_LEAST_LIFT = 2.0
# The chance of reporting anything at all about rows that were drawn at random.
_SIGNIFICANCE = 0.01
_MOST_FEATURE_PATTERNS = 8
_FEWEST_IN_A_GROUP, _MOST_COMPARED = 30, 5000
_MOST_COLUMNS, _MOST_GROUPS = 12, 2
# A faulty group's surprise is above the other rows' by this many nats, and standard errors.
_LEAST_EXCESS, _CLEAR = 0.4, 6.0
# A column that tells this share of the labels' variance records the outcome, and is no source.
_OUTCOME, _OUTCOME_OF_FEW_VALUES, _FEW_VALUES = 0.15, 0.5, 6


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
    tails = [_tail(count, len(rows), facet.counts[code], total) for facet, code, count in found]
    # Features and the other columns each get half of the chance of a false alarm, so that a
    # thousand pixels cannot drown out the one column that names the batch.
    groups = [sum(len(f.counts) - 1 for f in facets if f.is_feature == kind) for kind in (0, 1)]
    kinds = np.array([facet.is_feature for facet, _, _ in found], dtype=np.intp)
    p_values = np.array(tails) * np.take(groups, kinds) * np.count_nonzero(groups)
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


def _tail(count: int, drawn: int, size: int, total: int) -> float:
    """The chance that `count` or more of the rows drawn lie in a group of this size.

    It is the hypergeometric distribution's, for which SciPy takes several times as long.
    """
    inside = np.arange(max(count, drawn + size - total), min(drawn, size) + 1)
    ways = _log_choices(size, inside) + _log_choices(total - size, drawn - inside)
    return float(np.exp(ways - _log_choices(total, drawn)).sum())


def _log_choices(total: int, chosen: Ints | int) -> Floats:
    return np.asarray(gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1))


def points_to_a_fault(
    facets: list[Facet], rows: Ints, among: Ints, beliefs: Beliefs, targets: Array
) -> bool:
    """Whether many of the rows are from a source or a period whose labels are far too surprising.

    The facets group the training rows `among`, and may go on to others. `rows` are places in them.
    The bar is above a diagnosis's own, since this test fits no model to rule out honest causes.
    """
    for facet, code in _commonest_sources(facets, rows):
        codes = facet.codes[: len(among)]
        sides = [np.flatnonzero(own) for own in (codes == code, codes != code)]
        if min(map(len, sides)) < _FEWEST_IN_A_GROUP:
            continue
        inside, outside = (own[spaced(len(own), _MOST_COMPARED)] for own in sides)
        ours, theirs = _surprises(beliefs, targets, among[inside], among[outside])
        error = np.sqrt(ours.var() / len(ours) + theirs.var() / len(theirs))
        error = max(error, _spread_of_groups(codes[outside], theirs))
        clear = ours.mean() - theirs.mean() > max(_LEAST_EXCESS, _CLEAR * error)
        if clear and not _tells_the_label(codes[outside], targets[among[outside]]):
            return True
    return False


def _commonest_sources(facets: list[Facet], rows: Ints) -> Iterator[tuple[Facet, int]]:
    """Groups of columns that are no features. The rows near any bug share features."""
    for facet in [own for own in facets if not own.is_feature][:_MOST_COLUMNS]:
        codes, counts = np.unique(facet.codes[rows], return_counts=True)
        lifts = counts / len(rows) * len(facet.codes) / np.maximum(facet.counts[codes], 1)
        counts *= (codes > 0) & (lifts >= 1)
        for place in np.argsort(-counts, kind="stable")[:_MOST_GROUPS]:
            if counts[place] >= FEWEST_ROWS:
                yield facet, int(codes[place])


def _surprises(beliefs: Beliefs, targets: Array, *sides: Ints) -> list[Floats]:
    """For each side, its labels' log losses beyond those usual for such beliefs.

    So a group that is only harder to predict has none. The second side shows what is usual.
    """
    if beliefs.noise is None:
        chances = [0.98 * beliefs.outputs[own] + 0.02 / beliefs.outputs.shape[1] for own in sides]
        return [
            -np.log(own[np.arange(len(rows)), targets[rows]]) - entr(own).sum(axis=1)
            for own, rows in zip(chances, sides, strict=True)
        ]
    values = [beliefs.outputs[own, 0] for own in sides]
    errors = [np.abs(targets[rows] - own) for own, rows in zip(values, sides, strict=True)]
    edges = np.quantile(values[1], np.linspace(0, 1, 9)[1:-1])
    bins = [np.searchsorted(edges, own) for own in values]
    usual = pd.Series(errors[1]).groupby(bins[1]).mean().reindex(range(len(edges) + 1))
    scales = usual.fillna(errors[1].mean()).to_numpy() + 1e-12
    # As under a Laplace distribution, and bounded, so that a few wild labels decide nothing.
    return [np.minimum(own / scales[at], 4) / 2 for own, at in zip(errors, bins, strict=True)]


def _spread_of_groups(codes: Ints, surprises: Floats) -> float:
    """How far the other groups' means lie apart. The rows of one day share their luck."""
    means = pd.Series(surprises).groupby(codes).transform("mean")
    return float(np.median(np.abs(means - means.median())) / 0.6745)


def _tells_the_label(codes: Ints, targets: Array) -> bool:
    labels = pd.Series(targets, dtype=float)
    within = labels - labels.groupby(codes).transform("mean")
    groups = len(np.unique(codes))
    variance = (within**2).sum() / max(len(codes) - groups, 1)
    told = _OUTCOME if groups > _FEW_VALUES else _OUTCOME_OF_FEW_VALUES
    return bool(variance < (1 - told) * labels.var())
