"""Pair the rows of two tables that have no ids, where several have the same features."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Ints


class Claim(IntEnum):
    """What was decided about a row. If a table has lost some twins, the last here went first."""

    NONE = 0
    #: A label holds for any row just like its own, so in the end it takes an undecided twin's.
    LABEL = 1
    REPAIR = 2
    REMOVAL = 3


def pair_twins(keys: Sequence[tuple[Array, Array]], claims: Ints) -> Ints:
    """(old rows,): each one's partner among the new rows, or -1.

    `keys` has hashes of the old and the new rows, from the strictest likeness to the loosest.
    """
    partners, free = np.full(len(claims), -1), np.arange(len(keys[0][1]))
    for old, new in keys:
        waiting = np.flatnonzero(partners < 0)
        own, found = _in_order(old[waiting], new[free], claims[waiting])
        partners[waiting[own]], free = free[found], np.delete(free, found)
    takers = np.flatnonzero((partners < 0) & (claims == Claim.LABEL))
    if len(takers):
        strictest = keys[0][0]
        givers = (partners >= 0) & (claims == Claim.NONE)
        givers = np.flatnonzero(givers & pd.Series(strictest).isin(strictest[takers]))
        own, found = _in_order(strictest[takers], strictest[givers], claims[takers])
        partners[takers[own]], partners[givers[found]] = partners[givers[found]], -1
    return partners


def _in_order(old: Array, new: Array, claims: Ints) -> tuple[Ints, Ints]:
    """The places of pairs with equal keys: the second of a kind here with the second there."""
    codes, kinds = pd.factorize(np.concatenate([old, new]))
    ours, theirs = codes[: len(old)], codes[len(old) :]
    sizes = np.minimum(*(np.bincount(own, minlength=len(kinds)) for own in (ours, theirs)))
    return _first(ours, sizes, claims), _first(theirs, sizes, np.zeros(len(new), np.int8))


def _first(codes: Ints, sizes: Ints, claims: Ints) -> Ints:
    """Of each code, as many rows as `sizes` says, by least claim: sorted by code and then place."""
    shift = max(len(codes), 1).bit_length()
    order = np.sort((codes * len(Claim) + claims << shift) + np.arange(len(codes)))
    kinds, places = (order >> shift) // len(Claim), order & (1 << shift) - 1
    counts = np.bincount(codes, minlength=len(sizes))
    taken = np.arange(len(codes)) - (np.cumsum(counts) - counts)[kinds] < sizes[kinds]
    return np.asarray(np.sort((kinds[taken] << shift) + places[taken]) & (1 << shift) - 1)
