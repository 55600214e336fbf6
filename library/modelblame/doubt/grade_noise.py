"""How a ranker's grades scatter around their beliefs.

A right grade falls near its belief, by a normal curve over the grades. A wrong one ignores its row,
and each grade has its own share of those, since a fault often gives one grade, such as 0.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_softmax

from modelblame.arrays import Floats, Ints, spaced
from modelblame.doubt.label_noise import LabelNoise

#: With more grades than this, they are taken as values.
MOST_GRADES = 32
_FITTED_ROWS, _ROUNDS = 20_000, 30


@dataclass(frozen=True)
class GradeNoise(LabelNoise):
    #: The grades in rising order, and for each the share of all rows that have it wrongly.
    grades: tuple[float, ...] = ()
    wrong_shares: tuple[float, ...] = ()

    @classmethod
    def fit(cls, believed: Floats, labels: Floats) -> "GradeNoise":
        """The shares are found by expectation maximisation, with one imagined row of each grade."""
        grades, rows = np.unique(labels), spaced(len(labels), _FITTED_ROWS)
        believed, labels = believed[rows], labels[rows]
        scales = np.array([max((labels - believed).std(), 1e-3)])
        noise = cls(np.zeros(1), scales, labels.mean(), labels.std(), grades=tuple(grades))
        shares = np.full(len(grades), noise.wrong_share / len(grades))
        for _ in range(_ROUNDS):
            noise = replace(noise, wrong_share=shares.sum(), wrong_shares=tuple(shares))
            wrong = np.bincount(noise._places(labels), noise.doubt(believed, labels), len(grades))
            shares = (wrong + 1) / (len(labels) + len(grades) + 1)
        return noise

    def _places(self, labels: Floats) -> Ints:
        return np.minimum(np.searchsorted(self.grades, labels), len(self.grades) - 1)

    def _log_densities(self, believed: Floats, labels: Floats) -> tuple[Floats, Floats]:
        places, errors = self._places(labels), np.subtract.outer(believed, self.grades)
        chances = log_softmax(-((errors / self.scales[0]) ** 2) / 2, axis=1)
        right = chances[np.arange(len(places)), places] + np.log1p(-self.wrong_share)
        return right, np.log(self.wrong_shares)[places]
