"""Find the group of rows whose signals stand out most: a scan statistic (Kulldorff 1997).

Every statistic is a function of sums over a group's rows, so all of a column's values and ranges
cost one pass. The best few are then paired with other columns, and their ends are settled exactly.

Sums are (..., 2, 2, signals): training rows and then the others; the signal and then its weight.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from modelblame.arrays import Floats, Ints, Mask
from modelblame.diagnosis.search.axes import FEWEST_ROWS, Axis, Group, members
from modelblame.diagnosis.search.signals import Signals

#: A chi-square with one degree of freedom. Chance gives it once in twenty million groups.
SIGNIFICANT = 30.0
_STARTS = 4
# What a further condition, and closing one end of a range, must add.
_WORTH_A_TERM = 18.0
_WORTH_AN_END = 4.0
# Rows that a further condition leaves out must look ordinary. Features also change how plainly a
# fault shows, so a condition on one has the stricter test, and must leave out more than a few.
_ORDINARY, _ORDINARY_SHARE, _LEAST_LEFT_OUT = 6.0, 0.15, 0.25

#: Takes a group's sums and those of all rows, and gives a (..., signals) chi-square.
Statistic: TypeAlias = Callable[[Floats, Floats], Floats]


def against_the_rest(sums: Floats, totals: Floats) -> Floats:
    """The two-sample statistic of the group's training rows against the other training rows."""
    inside, weight = sums[..., 0, 0, :], sums[..., 0, 1, :]
    rest = totals[0] - sums[..., 0, :, :]
    found = _two_samples(inside, weight, rest[..., 0, :], rest[..., 1, :])
    return np.where(weight <= rest[..., 1, :], found, 0)


def against_the_holdout(sums: Floats, totals: Floats) -> Floats:
    """The two-sample statistic of the group's training rows against its holdout rows."""
    ours, theirs = sums[..., 0, :, :], sums[..., 1, :, :]
    found = _two_samples(ours[..., 0, :], ours[..., 1, :], theirs[..., 0, :], theirs[..., 1, :])
    return np.where(ours[..., 1, :] <= totals[0, 1] / 2, found, 0)


def crowded_with(side: int, lift: float) -> Statistic:
    """The G-test of one side having at least `lift` times the other's share of its weight here."""

    def statistic(sums: Floats, totals: Floats) -> Floats:
        inside, whole = sums[..., 1, :], np.maximum(totals[:, 1], 1e-300)
        observed = np.stack([inside, np.maximum(whole - inside, 0)])
        expected = observed.sum(axis=-2, keepdims=True) * whole / whole.sum(axis=0)
        found = 2 * (xlogy(observed, observed) - xlogy(observed, expected)).sum(axis=(0, -2))
        shares = inside / whole
        crowded = shares[..., side, :] >= lift * shares[..., 1 - side, :]
        return np.asarray(found * crowded * (shares[..., 0, :] <= 0.5))

    return statistic


def _two_samples(one: Floats, size: Floats, other: Floats, other_size: Floats) -> Floats:
    """The squared z of a difference in means, from sums of signals of unit variance."""
    least = FEWEST_ROWS / 2
    enough = (size >= least) & (other_size >= least)
    size, other_size = np.maximum(size, least), np.maximum(other_size, least)
    return np.asarray((one / size - other / other_size) ** 2 / (1 / size + 1 / other_size) * enough)


@dataclass(frozen=True)
class Found:
    group: Group
    signal: int
    score: float

    @property
    def merit(self) -> float:
        """The score, less what each further condition and listed value gives by chance."""
        listed = sum(own.sum() - 1 for axis, own in self.group.items() if not axis.ordered)
        return float(self.score - _WORTH_A_TERM * (len(self.group) - 1) - _WORTH_AN_END * listed)


class Scan:
    def __init__(
        self,
        signals: Signals,
        held: Mask,
        statistic: Statistic,
        leading: list[Axis],
        narrowing: list[Axis],
        features: list[Axis],
        most_values: int = 20,
    ) -> None:
        """A group has a condition on a `leading` axis, and may have others on `narrowing` ones.

        `held` marks the rows that are not training rows, and `features` the axes of features.
        """
        self.narrowing, self.most_values = narrowing, most_values
        self.columns, self.held, self.statistic = signals.columns, held, statistic
        self.leading, self.features = leading, features
        #: (rows, 2, signals). Setting rows aside and explaining them change it.
        self.cells = np.stack([signals.values * signals.weights, signals.weights], axis=1)

    def set_aside(self, rows: Mask) -> None:
        """So that one cause is not found again under another name."""
        self.cells[rows] = 0

    def explain(self, rows: Mask) -> None:
        """Give a group that differs for honest reasons the mean of the rest, to see past it."""
        if self.statistic not in (against_the_rest, against_the_holdout):
            return self.set_aside(rows)
        for side in (self.held, ~self.held):
            inside, outside = (self.cells[side & part].sum(axis=0) for part in (rows, ~rows))
            means = [sums[0] / np.maximum(sums[1], 1) for sums in (inside, outside)]
            self.cells[side & rows, 0] -= self.cells[side & rows, 1] * (means[0] - means[1])
        return None

    def scores(self, rows: Mask) -> Floats:
        """(signals,): the statistic of one group."""
        sums = _sums(self.cells, rows.astype(np.intp), 2, self.held)
        return self.statistic(sums[1], sums.sum(axis=0))

    def best(self) -> Found | None:
        """The strongest group, if any is significant."""
        totals, starts = _sums(self.cells, np.zeros(len(self.held), np.intp), 1, self.held)[0], []
        for axis in self.leading:
            sums = _sums(self.cells, axis.bins[axis.codes], axis.bins[-1] + 1, self.held)
            spans, chosen = _spans(axis, sums)
            scores = self.statistic(spans, totals) * [name != axis.column for name in self.columns]
            span, signal = np.unravel_index(scores.argmax(), scores.shape)
            starts.append(Found({axis: chosen(int(span))}, int(signal), scores[span, signal]))
        starts.sort(key=lambda found: -found.score)
        grown = [
            _Growth(self, found.signal).grow(found) for found in starts[:_STARTS] if found.score
        ]
        best = max(grown, key=lambda found: found.merit, default=None)
        return best if best is not None and best.merit >= SIGNIFICANT else None


class _Growth:
    """Coordinate ascent on a group's conditions, by one signal."""

    def __init__(self, scan: Scan, signal: int) -> None:
        self.scan, self.signal, self.rows = scan, signal, len(scan.held)
        self.cells = np.ascontiguousarray(scan.cells[:, :, [signal]])
        self.totals = _sums(self.cells, np.zeros(self.rows, np.intp), 1, scan.held)[0]

    def grow(self, start: Found) -> Found:
        found, scan = self._settled(start.group), self.scan
        for _ in range(2):
            taken = {scan.columns[self.signal], *(axis.column for axis in found.group)}
            inside = np.flatnonzero(members(found.group, self.rows))
            tried = [
                self._narrowed(found.group, inside, axis)
                for axis in scan.narrowing
                if axis.column not in taken
            ]
            worth = _WORTH_A_TERM * self._variance(inside)
            better = [own for own in tried if own.score > found.score + worth]
            better.sort(key=lambda own: -own.score)
            narrower = (self._settled(own.group) for own in better[:_STARTS])
            if (next_ := next(filter(self._is_tight, narrower), None)) is None:
                break
            found = next_
        return found

    def _score(self, sums: Floats) -> Floats:
        return self.scan.statistic(sums, self.totals)[..., 0]

    def _variance(self, rows: Ints) -> float:
        """At least 1. Where a fault spreads the signal, chance makes a part of it stand out too."""
        values, weights = self.cells[rows, :, 0].T
        known = values[weights > 0]
        return max(float(known.var()), 1.0) if len(known) else 1.0

    def _narrowed(self, group: Group, inside: Ints, axis: Axis) -> Found:
        codes = axis.bins[axis.codes[inside]]
        spans, chosen = _spans(
            axis, _sums(self.cells[inside], codes, axis.bins[-1] + 1, self.scan.held[inside])
        )
        scores = self._score(spans)
        return Found(group | {axis: chosen(int(scores.argmax()))}, self.signal, scores.max())

    def _is_tight(self, found: Found) -> bool:
        """Whether the rows that the last condition leaves out are free of the fault."""
        *earlier, (axis, _) = found.group.items()
        inside = members(found.group, self.rows)
        left_out = members(dict(earlier), self.rows) & ~inside
        sums = _sums(self.cells, left_out + 2 * inside, 3, self.scan.held)
        score = self.scan.statistic(sums[1], sums[:2].sum(axis=0))[0]
        faint = score * inside.sum() < _ORDINARY_SHARE * found.score * left_out.sum()
        plain = score < _ORDINARY and left_out.sum() >= _LEAST_LEFT_OUT * inside.sum()
        return bool(faint and (plain or axis not in self.scan.features))

    def _settled(self, group: Group) -> Found:
        """Choose each axis's codes again, exactly, given the others."""
        group, score = dict(group), 0.0
        for axis in [*group] * min(len(group), 2):
            inside = members({a: own for a, own in group.items() if a is not axis}, self.rows)
            sums = _sums(
                self.cells[inside], axis.codes[inside], len(axis.values) + 1, self.scan.held[inside]
            )
            choose = self._range if axis.ordered else self._values
            group[axis], score = choose(sums[:-1], group[axis])
        return Found(group, self.signal, score)

    def _range(self, sums: Floats, chosen: Mask) -> tuple[Mask, float]:
        """Move each end in turn. An end that does about as well left open is left open."""
        running = np.concatenate([np.zeros_like(sums[:1]), sums.cumsum(axis=0)])
        low, high = np.flatnonzero(chosen)[[0, -1]] + [0, 1]
        for _ in range(2):
            scores = self._score(running[high] - running[:high])[::-1]  # A tie takes the tightest.
            low = 0 if scores[-1] > scores.max() - _WORTH_AN_END else high - 1 - scores.argmax()
            scores = self._score(running[low + 1 :] - running[low])
            is_open = scores[-1] > scores.max() - _WORTH_AN_END
            high = len(sums) if is_open else low + 1 + scores.argmax()
        codes = np.arange(len(chosen))
        return (low <= codes) & (codes < high), float(self._score(running[high] - running[low]))

    def _values(self, sums: Floats, chosen: Mask) -> tuple[Mask, float]:
        """The best value, and any others that are significant alone and add to it."""
        alone = self._score(sums)
        first, *others = np.argsort(-alone)[: self.scan.most_values]
        kept, score = [first], alone[first]
        for code in (code for code in others if alone[code] > SIGNIFICANT):
            if (together := self._score(sums[[*kept, code]].sum(axis=0))) > score + alone[code] / 2:
                kept, score = [*kept, code], together
        return np.isin(np.arange(len(chosen)), kept), float(score)


def _sums(cells: Floats, codes: Ints, size: int, held: Mask) -> Floats:
    """(size, 2, 2, signals): the sums of (rows, 2, signals) cells by code and by side."""
    rows = len(codes)
    places = sparse.csc_matrix(
        (np.ones(rows, cells.dtype), 2 * codes + held, np.arange(rows + 1)), (2 * size, rows)
    )
    sums = places @ cells.reshape(rows, 2 * cells.shape[2])
    return np.asarray(sums, np.float64).reshape(size, 2, *cells.shape[1:])


def _spans(axis: Axis, sums: Floats) -> tuple[Floats, Callable[[int], Mask]]:
    """From sums by bin, those of every value or run of bins; and the codes of each."""
    lows, highs = np.triu_indices(len(sums) - 1) if axis.ordered else [np.arange(len(sums) - 1)] * 2
    running = np.concatenate([np.zeros_like(sums[:1]), sums.cumsum(axis=0)])
    spans = running[highs + 1] - running[lows]
    return spans, lambda span: (lows[span] <= axis.bins) & (axis.bins <= highs[span])
