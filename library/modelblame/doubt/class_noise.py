"""Whether a class label is wrong, or its row only hard to predict.

A label with a belief of 30% is seldom wrong: three in ten such rows honestly have it. So a label is
taken to be its row's true class or, in some share of the rows, any other. Beliefs that were learned
from such labels have a floor, and are too unsure. The true class follows a power of what is above
that floor (Guo et al. 2017).
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from modelblame.arrays import Floats, Ints, spaced
from modelblame.pieces import allocate, batches

# As multiples of an even share: a class is wholly rare under the first, and common from the second.
_RARE, _COMMON = 0.1, 0.2
# The trend's greatest share of the belief in a common class, and in a rare one.
_MOST_TREND, _SMOOTHING = (0.9, 0.5), 0.05
# The share of wrong labels is read from this share of the rows.
_SUREST = 0.1
# A class's floor is this share of this quantile of its beliefs.
_FLOOR_SHARE, _FLOOR_QUANTILE = 0.8, 0.02
# Even a table that seems clean may hold wrong labels.
_WRONG_SHARE, _POWER = (0.02, 0.5), (1.0, 5.0)
_FITTED_ROWS, _FITTED_CELLS = 10_000, 200_000


@dataclass(frozen=True)
class ClassNoise:
    #: (classes,): the chance that a wrong label is each class, if its row is of another.
    given: Floats
    #: (classes, 1): the belief that a class gets from wrong labels alone.
    floors: Floats
    power: float
    wrong_share: float

    @classmethod
    def fit(cls, chances: Floats, targets: Ints, prior: Floats) -> "ClassNoise":
        """From (classes, n) smoothed beliefs, and the classes' shares of the labels.

        Likelihood alone cannot tell wrong labels from classes that overlap. So the share of wrong
        labels is that of the surest beliefs which are contradicted, and only the power is fitted.
        """
        rows = spaced(len(targets), min(_FITTED_ROWS, _FITTED_CELLS // len(prior)))
        chances, labels = chances[:, rows], targets[rows]
        # A rare class is as rarely given by mistake.
        given = (prior * len(prior)) ** rarity(prior) / max(len(prior) - 1, 1)
        best = chances.max(axis=0)
        contradicted = chances[labels, np.arange(len(rows))] < best
        share = np.clip(contradicted[best >= np.quantile(best, 1 - _SUREST)].mean(), *_WRONG_SHARE)
        floors = _FLOOR_SHARE * np.quantile(chances, _FLOOR_QUANTILE, axis=1, keepdims=True)

        def cost(power: float) -> float:
            joint = cls(given, floors, power, share)._joint(chances, labels)
            return -float(np.log(np.add(*joint)).mean())

        power = minimize_scalar(cost, bounds=_POWER, options={"xatol": 0.01}).x
        return cls(given, floors, power, share)

    def doubt(self, chances: Floats, labels: Ints) -> Floats:
        """(rows,): the probability that each label is wrong, from (classes, rows) beliefs."""
        right, wrong = self._joint(chances, labels)
        return np.asarray(wrong / (right + wrong))

    def _joint(self, chances: Floats, labels: Ints) -> tuple[Floats, Floats]:
        """(rows,) twice: each label's joint probability with being right, and with being wrong."""
        above = np.maximum(chances - self.floors, chances / 20)
        powers = np.power(above, self.power, dtype=np.float64)
        own = powers[labels, np.arange(len(labels))] / powers.sum(axis=0)
        return (1 - self.wrong_share) * own, self.wrong_share * self.given[labels] * (1 - own)


def rarity(prior: Floats) -> Floats:
    """(classes,): from 0 for a common class to 1 for a rare one, given their shares of the rows."""
    return np.interp(prior * len(prior), [_RARE, _COMMON], [1.0, 0.0]) * (prior > 0)


def smoothed(outputs: Floats, targets: Ints, prior: Floats, trend: Floats | None) -> Floats:
    """(classes, n) float32 beliefs that do not take the labels on trust, from (n, classes) ones.

    Beliefs are learned from the labels, so they vouch for any mistake that is systematic. A `trend`
    is too stiff to do so, and has most of the say. Labellers who overuse a class inflate its prior,
    so the prior's root is divided out. And a little belief is spread over all classes, so that no
    row with a large gain stays hidden. A rare class is not lifted, or nearly every row would be a
    likely member.
    """
    common = 1 - rarity(prior)
    lift = prior ** (-common / 2)
    spread = _SMOOTHING * prior * lift / (prior @ lift)
    say = np.interp(1 - common, [0, 1], _MOST_TREND)
    say *= 0 if trend is None else _reliability(trend, outputs, targets, prior)
    chances = allocate(outputs.shape[::-1], np.float32)
    for batch in batches(*outputs.shape):
        own = np.multiply(outputs[batch].T, ((1 - say) * lift)[:, None], order="C")
        if trend is not None:
            own += trend[batch].T * (say * lift)[:, None]
        own *= (1 - _SMOOTHING) / np.maximum(own.sum(axis=0), 1e-300)
        chances[:, batch] = own + spread[:, None]
    return chances


def _reliability(trend: Floats, outputs: Floats, targets: Ints, prior: Floats) -> float:
    """From 0 to 1, which is for a trend that explains the labels as well as `outputs` do.

    One that explains less misses how the classes lie. One that explains more has memorised labels.
    """
    rows = spaced(len(targets), _FITTED_ROWS)

    def explained(chances: Floats) -> float:
        """The labels' sum of squares that a multiple of these probabilities accounts for."""
        centred = chances[rows] - prior
        product = centred[np.arange(len(rows)), targets[rows]].sum() - (centred @ prior).sum()
        return max(float(product), 0.0) ** 2 / max(float(np.vdot(centred, centred)), 1e-300)

    stiff, free = explained(trend), explained(outputs)
    return min(stiff, free) / max(stiff, free, 1e-300)
