"""Tell a fault that lasted for a period from a heat wave, by what happens at the period's edges.

A wrong unit starts between one row and the next, and its repair makes that seam vanish. Weather and
holidays build up, so the same repair would tear a seam where there was none.
"""

import numpy as np

from modelblame.arrays import Floats, Ints, Mask

# How many rows on either side of an edge may be compared.
_WIDTHS = (2, 6, 24, 96, 384)
_FEWEST_STEPS = 8
#: In nats: evidence that the seams are real, beyond what picking the best edges gives.
REAL, BEYOND_DOUBT = 3.0, 8.0


def seam_evidence(before: Floats, after: Floats, inside: Mask, times: Ints) -> float:
    """The log likelihood ratio of "the repair closes real seams" against "it opens them".

    All are (rows,) in the order of time: a quantity before and after the repair, the period's rows,
    and a number that is the same for rows of one time.
    """
    known = np.isfinite(before) & np.isfinite(after)
    before, after, inside, times = before[known], after[known], inside[known], times[known]
    edges, steps = np.flatnonzero(np.diff(inside)) + 1, np.flatnonzero(np.diff(times)) + 1
    clearest, evidence = 0.0, 0.0
    for width in _WIDTHS if len(edges) else ():
        usual = _jumps(before, steps[_jumps(inside * 1.0, steps, width, np.add) == 0], width)
        if len(usual) < _FEWEST_STEPS or (width > inside.sum() and clearest):
            break
        spread = max(np.quantile(np.abs(usual), 0.9) / 1.645, 1e-9)
        old, new = (_jumps(own, edges, width) / spread for own in (before, after))
        # The width is chosen by what the repair would do, and not by what is seen at the edges.
        if (clarity := ((old - new) ** 2).sum()) > clearest:
            each = _surprise(old) - _surprise(new)
            # A storm may end a heat wave at once, but a fault has a seam at both of its edges.
            clearest, evidence = clarity, float(each.sum() if each.min() > -1 else each.min())
    return evidence


def _jumps(values: Floats, places: Ints, width: int, join: np.ufunc = np.subtract) -> Floats:
    """The mean of the `width` values from each place on, less that of the values before it."""
    sums = np.append(0, np.cumsum(values))
    low, high = (places - width).clip(0), (places + width).clip(max=len(values))
    later, earlier = sums[high] - sums[places], sums[places] - sums[low]
    return np.asarray(join(later / (high - places), earlier / (places - low)))


def _surprise(jumps: Floats) -> Floats:
    """Minus the log density of Student's t with 6 degrees of freedom: jumps have long tails."""
    return 3.5 * np.log1p(jumps**2 / 6)
