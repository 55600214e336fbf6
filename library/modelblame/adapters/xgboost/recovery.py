"""The learning rates and penalties, which XGBoost's files do not keep, from the trees themselves.

A node records its weight w and its H, and a split its gain. A leaf records `rate * w` instead. For
every split, two things hold (Chen and Guestrin 2016):

    gain = its children's sum of w^2 (H + l2), less its own
    its G = its children's sum of G, where G = -w (H + l2) - l1 sign(w)

Given the penalties, the first gives the rate at each split into two leaves. The penalties are those
under which the rate is the same throughout a tree, and the second holds.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from modelblame.arrays import Floats, spaced
from modelblame.influence.trees.source import Topology

# Relative errors: what float32 leaves on average, and what it never reaches.
_ROUNDING, _MISFIT = 1e-7, 1e-5
_STARTS = (0.1, 1.0, 10.0, 100.0)
_MOST_FITTED_SPLITS = 2000


@dataclass(frozen=True)
class Steps:
    """How each leaf's value came from its G and H."""

    #: (trees,).
    rates: Floats
    l2: float
    l1: float
    #: True when some leaves break the rule, as under monotonic constraints or `max_delta_step`.
    clipped: bool = False
    #: False when the L1 penalty zeroed so many weights that its size cannot be told.
    l1_shown: bool = True


def column(trees: list[dict[str, Any]], name: str) -> Floats:
    """(nodes,): one field of every tree."""
    return np.concatenate([tree[name] for tree in trees], dtype=np.float64)


def recover(trees: list[dict[str, Any]], topology: Topology, stated: Steps) -> Steps | None:
    """What the trees show, in the `stated` figures where those agree. None if they show nothing."""
    splits = _Splits(trees, topology)
    if not splits.is_twig.any():
        return None
    l2, l1 = _penalties(splits, stated)
    rates, errors = splits.solve(l2, l1)
    sound = (np.abs(errors) < _MISFIT) & (rates > 0)
    twigs = sound & splits.is_twig
    # Two penalties can be bent to fit any two splits.
    if sound.sum() < (1 if (l2, l1) == (stated.l2, stated.l1) else 3):
        return None
    if twigs.sum() < 0.25 * splits.is_twig.sum():
        return None
    by_tree = pd.Series(rates[twigs]).groupby(splits.trees[twigs]).median()
    usual = float(by_tree.median())
    rates = by_tree.reindex(range(len(trees))).ffill().bfill().to_numpy()
    if np.isclose(by_tree, usual, rtol=_MISFIT).mean() > 0.5:
        simple = (stated.rates[0], *_roundings(usual))
        rate = next(r for r in simple if np.isclose(r, usual, rtol=5 * _ROUNDING, atol=0))
        rates = np.where(np.isclose(rates, usual, rtol=_MISFIT), rate, rates)
    return Steps(rates, l2, l1, not sound.all(), bool(splits.shows_l1.any()))


class _Splits:
    """The splits into two leaves, called twigs, and those into two further splits."""

    def __init__(self, trees: list[dict[str, Any]], topology: Topology) -> None:
        nodes = np.flatnonzero(topology.parents >= 0)
        pairs = nodes[np.argsort(topology.parents[nodes], kind="stable")].reshape(-1, 2).T
        pairs = pairs[:, np.equal(*topology.is_leaf[pairs])]
        own, hessians = topology.parents[pairs[0]], column(trees, "sum_hessian")
        weights = column(trees, "base_weights")
        self.is_twig = topology.is_leaf[pairs[0]]
        self.trees = topology.by_node(np.arange(len(trees)))[own]
        self.weights, self.hessians = weights[own], hessians[own]
        self.gains = column(trees, "loss_changes")[own]
        #: (2, splits): the children's values if they are leaves, else their weights.
        self.values = np.where(
            self.is_twig, column(trees, "split_conditions")[pairs], weights[pairs]
        )
        self.child_hessians = hessians[pairs]
        #: A weight that the L1 penalty took to zero says nothing of its G.
        self.shows_l1 = (self.weights != 0) & self.values.all(axis=0)

    def solve(self, l2: float, l1: float) -> tuple[Floats, Floats]:
        """(splits,) rates, which should be 1 but at a twig, and relative errors in the sum of G."""
        above, below = self.hessians + l2, self.child_hessians + l2
        with np.errstate(all="ignore"):
            squares = (self.values**2 * below).sum(axis=0)
            rates = np.sqrt(squares / (self.gains + self.weights**2 * above))
            terms = np.vstack([-self.weights * above, self.values * below / rates])
            errors = (terms + l1 * np.sign(terms)).sum(axis=0) / np.abs(terms).sum(axis=0)
        return np.nan_to_num(rates), np.nan_to_num(errors, nan=1.0) * self.shows_l1


def _penalties(splits: _Splits, stated: Steps) -> tuple[float, float]:
    """The plainest L2 and L1 penalties that fit about as well as any."""
    chosen, twigs = spaced(len(splits.gains), _MOST_FITTED_SPLITS), np.flatnonzero(splits.is_twig)
    # Each twig's rate should be that of its tree's first.
    first = np.arange(len(splits.gains))
    first[twigs] = twigs[np.searchsorted(splits.trees[twigs], splits.trees[twigs])]

    def errors(penalties: Any) -> Floats:
        rates, sums = splits.solve(*penalties)
        logs = np.log(np.maximum(rates, 1e-30))
        unequal = logs - logs[first] * splits.is_twig
        return np.concatenate([sums[chosen], unequal[chosen]]) / _ROUNDING

    def misfit(penalties: Any) -> float:
        return float(np.log1p(np.abs(errors(penalties))).mean())

    best = (stated.l2, stated.l1)
    if np.abs(errors(best)).max() < 5:
        return best
    best = min([best, *product(_STARTS, _STARTS)], key=misfit)
    # Each loss heeds clipped leaves less than the one before, and needs a better start.
    for loss in ("linear", "soft_l1", "cauchy"):
        found = least_squares(errors, np.add(best, 1e-3), bounds=(0, np.inf), loss=loss).x
        best = min(best, found, key=misfit)
    enough = misfit(best) + 0.1
    l2 = next(x for x in (stated.l2, 0.0, *_roundings(best[0])) if misfit((x, best[1])) <= enough)
    l1s = (stated.l1, 0.0, *_roundings(best[1]))
    return l2, next(x for x in l1s if misfit((l2, x)) <= enough + 0.1)


def _roundings(number: float) -> list[float]:
    """To one significant digit, then two, and so on, and last the number itself."""
    return [*(float(f"{number:.{digits}g}") for digits in range(1, 8)), float(number)]
