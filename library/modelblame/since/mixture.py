"""Which groups of changed rows hold the faulty ones: a tree of two-groups models (Efron 2008).

Each row comes with a likelihood ratio of being faulty, under each of a few kinds of fault. A
group's share of faulty rows is fitted by maximum likelihood, and a group is split only where that
raises the likelihood far beyond chance.
"""

import numpy as np
from scipy import sparse

from modelblame.arrays import Floats, Ints, Mask, spaced
from modelblame.data.tables.facets import Facet

_SHARES = np.array([0.001, 0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 0.95])
_DEEPEST, _FITTED_ROWS = 4, 50_000
# The log likelihood that a group's faults must add before it is taken to have any, and that a split
# must add beyond the log of the number of splits tried.
_STRONG_EVIDENCE = 4.0


def chances_of_fault(ratios: Floats, facets: list[Facet]) -> Floats:
    """(rows,) posterior probabilities, from (rows, kinds of fault) likelihood ratios."""
    chances, pending = np.empty(len(ratios)), [(np.arange(len(ratios)), 0)]
    while pending:
        rows, depth = pending.pop()
        sample = rows[spaced(len(rows), _FITTED_ROWS)]
        likelihoods = np.log1p(_SHARES * (ratios[sample, :, None] - 1)).reshape(len(sample), -1)
        if depth < _DEEPEST and (split := _best_split(likelihoods, facets, sample)):
            inside = split[1][split[0].codes[rows]]
            pending += [(rows[inside], depth + 1), (rows[~inside], depth + 1)]
            continue
        evidence = likelihoods.sum(axis=0).reshape(-1, len(_SHARES))
        evidence[:, 0] += _STRONG_EVIDENCE
        kind, place = np.unravel_index(evidence.argmax(), evidence.shape)
        faulty = _SHARES[place] * ratios[rows, kind]
        chances[rows] = faulty / (faulty + 1 - _SHARES[place])
    return chances


def _best_split(likelihoods: Floats, facets: list[Facet], rows: Ints) -> tuple[Facet, Mask] | None:
    """A facet and some of its codes: one value, or the ranges up to one."""
    total, best, most = likelihoods.sum(axis=0), None, 0.0
    for facet in facets:
        codes, size = np.arange(len(facet.counts)), len(rows)
        places = sparse.csc_matrix(
            (np.ones(size), facet.codes[rows], np.arange(size + 1)), (len(codes), size)
        )
        sums = places @ likelihoods
        sums = sums if facet.ranges is None else sums.cumsum(axis=0)
        gains = sums.max(axis=1) + (total - sums).max(axis=1) - total.max()
        code = gains.argmax()
        if (gain := gains[code] - _STRONG_EVIDENCE - np.log(len(codes) * len(facets))) > most:
            best, most = (facet, codes == code if facet.ranges is None else codes <= code), gain
    return best
