"""Find the periods in which a signal stands out, and which begin and end abruptly.

Seasons and trends move every signal, but slowly. So an edge counts only if the signal jumps there
by much more than it does from one step to the next elsewhere.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from modelblame.arrays import Floats, Ints, Mask
from modelblame.diagnosis.search.axes import FEWEST_ROWS, Axis, Group
from modelblame.diagnosis.search.clock import steps_of
from modelblame.diagnosis.search.scan import SIGNIFICANT
from modelblame.diagnosis.search.signals import Signals

_MOST_BINS = 96
# A jump compares this many bins on either side of an edge.
_WIDTHS = np.array([1, 2, 4, 8])
_ABRUPT = 3.0
# A signal whose jumps are no more than this many times what chance gives has no seasons.
_FLAT = 1.4


def periods(signals: Signals, axis: Axis, lasting: bool = False) -> Iterator[Group]:
    """For each signal its strongest period, the strongest first. A `lasting` one has no end."""
    rows = (axis.codes < len(axis.values)) & signals.weights.any(axis=1)
    bins = bins_of(axis, rows)
    if not rows.any() or bins.max() < 1:
        return
    sums, sizes = (
        np.pad(
            pd.DataFrame(own[rows])
            .groupby(bins[axis.codes[rows]])
            .sum()
            .reindex(range(bins.max() + 1), fill_value=0)
            .cumsum(),
            ((1, 0), (0, 0)),
        )
        for own in (signals.values * signals.weights, signals.weights)
    )
    lows, highs = np.triu_indices(len(sums), 1)
    inside, size = sums[highs] - sums[lows], sizes[highs] - sizes[lows]
    z = _z(inside, size, sums[-1] - inside, sizes[-1] - size)
    z *= (highs == highs[-1])[:, None] if lasting else size <= sizes[-1] / 2

    jumps, spreads = _jumps(sums, sizes)
    widest = np.searchsorted(_WIDTHS, highs - lows, "right") - 1
    up, down = (np.maximum.accumulate(sign * jumps) for sign in (1, -1))
    for own in (up, down):
        own[:, [0, -1]] = np.inf  # The table's own ends need no jump.
    edges = np.where(
        z > 0,
        np.minimum(up[widest, lows], down[widest, highs]),
        np.minimum(down[widest, lows], up[widest, highs]),
    )
    scores = (z / spreads[2]) ** 2 * ((edges > _ABRUPT) | (spreads.max(axis=0) < _FLAT))
    spans = scores.argmax(axis=0)
    best = scores[spans, np.arange(len(spans))]
    for signal in np.argsort(-best)[: np.count_nonzero(best > SIGNIFICANT)]:
        span = spans[signal]
        values = signals.values[:, signal] * np.sign(z[span, signal])
        chosen = (lows[span] <= bins) & (bins < highs[span])
        yield {axis: _exact(axis, bins, chosen, values, signals.weights[:, signal] * rows)}


def bins_of(axis: Axis, rows: Mask) -> Ints:
    """(values,): runs of whole days that hold about as many of these rows each."""
    steps = steps_of(axis.values)
    counts = np.bincount(steps[axis.codes[rows]], minlength=steps[-1] + 1)
    most = int(np.clip(counts.sum() // FEWEST_ROWS, 1, _MOST_BINS))
    starts = np.minimum((np.cumsum(counts) - counts) * most // max(counts.sum(), 1), most - 1)
    return np.asarray(np.unique(starts, return_inverse=True)[1][steps])


def _z(one: Floats, size: Floats, other: Floats, other_size: Floats) -> Floats:
    """Of a difference in means, from sums of signals of unit variance."""
    enough = np.minimum(size, other_size) >= FEWEST_ROWS / 2
    size, other_size = np.maximum(size, 1), np.maximum(other_size, 1)
    return np.asarray(
        (one / size - other / other_size) / np.sqrt(1 / size + 1 / other_size) * enough
    )


def _jumps(sums: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """The (widths, edges, signals) jumps of running sums in their usual size, and that size."""
    edges = np.arange(len(sums))
    before, after = ((edges + sign * _WIDTHS[:, None]).clip(0, edges[-1]) for sign in (-1, 1))
    z = _z(sums[after] - sums, sizes[after] - sizes, sums - sums[before], sizes - sizes[before])
    spreads = np.maximum(np.median(np.abs(z), axis=1) / 0.6745, 1)
    if len(edges) < 4 * _WIDTHS[-1]:  # A period's own edges would be most of the jumps.
        spreads[:] = spreads[0] if len(edges) > 8 else 1
    return z / spreads[:, None], spreads


def _exact(axis: Axis, bins: Ints, chosen: Mask, values: Floats, weights: Floats) -> Mask:
    """Move each closed end, by up to a bin, to where the signal steps."""
    sums, sizes = (
        np.bincount(axis.codes, own, len(chosen) + 1)[:-1] for own in (values * weights, weights)
    )
    low, high = np.flatnonzero(chosen)[[0, -1]]
    around = ~chosen & (bins >= bins[low] - _WIDTHS[-1]) & (bins <= bins[high] + _WIDTHS[-1])
    middle = np.mean([sums[own].sum() / max(sizes[own].sum(), 1) for own in (chosen, around)])
    running = np.append(0, np.cumsum(sums - middle * sizes))
    starts = np.flatnonzero(np.isin(bins, bins[low] + np.array([-1, 0])))
    low = starts[running[starts].argmin()] if low else low
    ends = np.flatnonzero(np.isin(bins, bins[high] + np.array([0, 1])))
    ends = ends[ends >= low]
    high = ends[running[ends + 1].argmax()] if high < len(chosen) - 1 else high
    codes = np.arange(len(chosen) + 1)
    return np.asarray((low <= codes) & (codes <= high))
