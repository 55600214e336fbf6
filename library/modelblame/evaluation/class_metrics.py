"""Metrics of a classifier, as scikit-learn defines them.

An interval computes each of them 300 times, and scikit-learn checks its arguments on every call,
which takes fifty times as long as the sums. Classes are given by their positions.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from modelblame.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Tally:
    """For each class, the rows that have it, that were given it, and both."""

    labelled: Ints
    predicted: Ints
    right: Ints

    @classmethod
    def of(cls, targets: Ints, decided: Ints, classes: int) -> Self:
        parts = targets, decided, targets[targets == decided]
        return cls(*(np.bincount(part.astype(int), minlength=classes) for part in parts))

    def precision(self) -> Floats:
        """0 for a class that is never predicted."""
        return self.right / np.maximum(self.predicted, 1)

    def recall(self) -> Floats:
        return self.right / self.labelled

    def f1(self) -> Floats:
        return 2 * self.right / (self.labelled + self.predicted)

    def lift(self) -> Floats:
        """Each class's precision over its share of the rows."""
        return np.asarray(self.precision() / self.labelled * self.labelled.sum())

    def macro(self, each: Floats) -> float:
        """The mean over the classes that occur at all. An undefined value counts as 0."""
        return float(np.nan_to_num(each[self.labelled + self.predicted > 0]).mean())

    def kappa(self) -> float:
        rows = self.labelled.sum()
        by_chance = (self.labelled / rows) @ (self.predicted / rows)
        return float((self.right.sum() / rows - by_chance) / (1 - by_chance))


def log_loss(targets: Ints, chances: Floats) -> float:
    least = np.finfo(chances.dtype).eps
    own = chances[np.arange(len(targets)), targets.astype(int)]
    return float(-np.log(own.clip(least, 1 - least)).mean(dtype=float))


def roc_auc(positive: Mask, scores: Floats) -> float:
    """The chance that a positive row scores above a negative one. A tie counts half."""
    hits, misses = _from_the_top(positive, scores)
    return float(misses @ (hits.cumsum() - hits / 2) / (hits.sum() * misses.sum()))


def average_precision(positive: Mask, scores: Floats) -> float:
    hits, misses = _from_the_top(positive, scores)
    return float(hits @ (hits.cumsum() / (hits + misses).cumsum()) / hits.sum())


def _from_the_top(positive: Mask, scores: Floats) -> tuple[Floats, Floats]:
    """The positive and the negative rows at each distinct score, highest first."""
    places = np.unique(-scores, return_inverse=True)[1]
    hits = np.bincount(places, positive).astype(float)
    return hits, np.bincount(places) - hits
