"""How odd one column is in some rows, beside the same column in their peers.

Oddness is about 1 for an honest column, and 15 or more for one that is grossly wrong. It is on the
scale of a log likelihood, so that it can be added to the labels' misfit.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Floats, spaced
from modelblame.diagnosis.chance import generator
from modelblame.diagnosis.expectations.columns import KnownValues
from modelblame.diagnosis.expectations.layout import numbers

_QUANTILES = np.linspace(0.025, 0.975, 39)
# Honest groups differ from their peers by about this squared distance.
_HONEST_DISTANCE = 0.03
# What it adds to the oddness if every value is unknown, or a gap.
_ALL_UNKNOWN = 10
# In standard deviations of a value, given its row's other columns.
_FAR = 3.5
# That counts only if they predict it well, so that its errors have a smaller spread than this.
_PREDICTABLE = 0.7
# In normal scores past the end of its range: about half of the range. A new season goes less far.
_FAR_BEYOND = 1.2
# In normal scores. Few rows lie beyond, so a column's fixed values are not all known there.
_TAILS = 2.0
# A column is suspect in itself if this share more of its values are strange, or are one value.
_MANY = 0.25
# It is spoilt if its values are this much coarser than the peers', or farther from the expected.
_COARSER, _FARTHER = 1.5, 2.5


@dataclass(frozen=True)
class Amounts:
    known: KnownValues
    #: For the odd rows and then their peers: the values, and the scores that the rest of each row
    #: leads one to expect, which miss by `spread`.
    values: list[Floats]
    expected: list[Floats]
    spread: float
    is_label: bool = False

    @cached_property
    def twins(self) -> list[Floats]:
        """Samples of what the column should hold in the odd rows.

        The first is from the peers that are most like them in their other columns (predictive mean
        matching), since sources differ for honest reasons. Those columns may be faulty as well, so
        for a feature the second is from all of the peers.
        """
        random, (ours, theirs), values = generator(), self.expected, self.values[1]
        order = np.lexsort((random.random(len(theirs)), theirs))
        ours = ours[spaced(len(ours), 1000)]
        low, high = (np.searchsorted(theirs[order], ours, side) for side in ("left", "right"))
        places = random.integers(low - 5, high + 5, (4, len(ours))).clip(0, len(order) - 1)
        samples = [values[order[places.ravel()]], values][: 1 if self.is_label else 2]
        return [own[~np.isnan(own)] for own in samples if not np.isnan(own).all()]

    def oddness(self, cells: pd.Series) -> float:
        return float(self.oddness_after(numbers(cells), np.ones(1), np.zeros(1)).min())

    @cached_property
    def largest_oddness(self) -> float:
        return float(self.oddness_after(self.values[0], np.ones(1), np.zeros(1)).max())

    def oddness_after(self, values: Floats, factors: Floats, amounts: Floats) -> Floats:
        """(twins, maps): of the values times each factor plus its amount, beside each sample.

        It grows with the Wasserstein distance of the normal scores, and with unknown values.
        """
        known = np.sort(values[~np.isnan(values)])
        gaps = np.isnan(values).mean() - np.isnan(self.values[1]).mean()
        if not (len(known) and self.twins):
            return np.full((1, len(factors)), 3 * _ALL_UNKNOWN * abs(gaps))
        quantiles = known[(_QUANTILES * len(known)).astype(int)]
        ours = np.sort(self.known.scores(np.outer(factors, quantiles) + amounts[:, None]))
        distances = ((ours - self._quantiles[:, None]) ** 2).mean(axis=2)
        some = known[known != 0] if not amounts.any() else known
        mapped = np.outer(factors, some[spaced(len(some), 100)]) + amounts[:, None]
        unknown = (self._unknown_share(mapped) - self._usually_unknown).clip(0) + max(gaps, 0)
        honest = _HONEST_DISTANCE + 1 / len(known)
        return np.asarray(4 * np.log1p(distances / honest) + _ALL_UNKNOWN * unknown)

    def strange_share(self, values: Floats, expected: Floats | None = None) -> float:
        """How many more of the odd rows than of the peers would be strange with these values.

        A value is strange if it is far out of range, falls between the fixed values of its column,
        or does not go with the rest of its row.
        """
        expected = self.expected[0] if expected is None else expected
        return self._strange(values, expected) - self._usually_strange

    @cached_property
    def impossible_share(self) -> float:
        """As `strange_share`, without the values that only do not go with their rows."""
        ours, theirs = (self._strange(own, None) for own in self.values)
        return ours - theirs

    @cached_property
    def is_suspect(self) -> bool:
        """Whether the values are strange, or are one value, whatever the labels say."""
        ours, theirs = (pd.Series(own).value_counts(True, dropna=False) for own in self.values)
        heaped = ours.iloc[0] - theirs.reindex(ours.index[:1], fill_value=0).iloc[0]
        return bool(max(heaped, self.strange_share(self.values[0])) > _MANY)

    @cached_property
    def relative_spread(self) -> float:
        """The odd rows' interquartile range over the peers'. 0 if either has none."""
        ours, theirs = (np.ptp(pd.Series(own).quantile([0.25, 0.75])) for own in self.values)
        return float(ours / theirs) if ours > 0 and theirs > 0 else 0.0

    @cached_property
    def coarseness(self) -> float:
        """How many times as often two of the odd rows hold the same value as two twins do."""
        sides = self.values[0][~np.isnan(self.values[0])], *self.twins
        size = min(map(len, sides))
        ours, *theirs = (
            (np.unique(own[spaced(len(own), size)], return_counts=True)[1] ** 2).sum()
            for own in sides
        )
        return float(ours / max([*theirs[-1:], 1]))

    @cached_property
    def looks_spoilt(self) -> bool:
        """Whether it has lost information, as by clipping, rounding, shuffling or added noise."""
        ours, theirs = (
            np.nan_to_num((self.known.scores(values) - expected) ** 2).mean()
            for values, expected in zip(self.values, self.expected, strict=True)
        )
        return bool(self.coarseness > _COARSER or ours > _FARTHER * theirs)

    def _strange(self, values: Floats, expected: Floats | None) -> float:
        """Of the values but 0, which is the same in every unit."""
        scores, ends = self.known.scores(values), self.known.scores.scores[[0, -1]]
        beyond = np.abs(scores - scores.clip(*ends))
        strange = (beyond > _FAR_BEYOND) | (self.known.lack(values) & (np.abs(scores) < _TAILS))
        if expected is not None and self.spread < _PREDICTABLE:
            strange |= np.abs(scores.clip(-3, 3) - expected.clip(-3, 3)) > _FAR * self.spread
        telling = ~np.isnan(values) & (values != 0)
        return float(strange[telling].sum() / max(telling.sum(), 1))

    def _unknown_share(self, values: Floats) -> Floats:
        telling = (values != 0) & ~np.isnan(values)
        unknown = (self.known.lack(values) & telling).sum(axis=-1) * (not self.is_label)
        return np.asarray(unknown / np.maximum(telling.sum(axis=-1), 1))

    @cached_property
    def _usually_unknown(self) -> Floats:
        return self._unknown_share(self.values[1])

    @cached_property
    def _usually_strange(self) -> float:
        return self._strange(self.values[1], self.expected[1])

    @cached_property
    def _quantiles(self) -> Floats:
        """(twins, quantiles), in normal scores."""
        each = [np.sort(own)[(_QUANTILES * len(own)).astype(int)] for own in self.twins]
        return self.known.scores(np.array(each))


@dataclass(frozen=True)
class Codes:
    known: pd.Index
    ours: pd.Series
    theirs: pd.Series

    def oddness(self, cells: pd.Series) -> float:
        """It grows with the Hellinger distance between the values' shares, and the unknown ones."""
        ours, theirs = self._shares(cells), self._usual
        chance = np.count_nonzero(theirs) * (1 / len(cells) + 1 / len(self.theirs))
        distance = 4 * ((np.sqrt(ours) - np.sqrt(theirs)) ** 2).sum()
        unknown = max(ours[0] - theirs[0], 0)
        return float(4 * np.log1p(distance / (_HONEST_DISTANCE + chance)) + _ALL_UNKNOWN * unknown)

    @cached_property
    def largest_oddness(self) -> float:
        return self.oddness(self.ours)

    @cached_property
    def is_suspect(self) -> bool:
        return self.unknown_share > _MANY / 4

    @property
    def unknown_share(self) -> float:
        return float(self._shares(self.ours)[0] - self._usual[0])

    @cached_property
    def _usual(self) -> Array:
        return self._shares(self.theirs)

    def _shares(self, cells: pd.Series) -> Array:
        """Of the unknown values together, and then of each known one."""
        codes = self.known.get_indexer(cells) + 1
        return np.asarray(np.bincount(codes, minlength=len(self.known) + 1) / len(cells))
