"""Columns that hold one value where they should vary, and what that value costs.

A constant has no inverse to try. So it is put into ordinary rows instead, to see whether it costs
them what the odd rows have lost.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Floats, Mask, spaced
from modelblame.contract.figures import figure
from modelblame.data.cells.values import plain
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.expectations.reference import divergence
from modelblame.errors import show

#: From this share of the rows, all of them hold the value.
ALL = 0.97
_LEAST_SHARE, _LARGEST_USUAL_SHARE = 0.3, 0.9
# The value is rare elsewhere if other rows hold it under this share as often.
_RARE = 0.35
# In nats for a row: a cost that is worth telling, for an amount that the column can honestly hold.
# A code is often the same for honest reasons, and must cost far more.
_LEAST_COST, _LEAST_COST_OF_A_CODE = 0.01, 0.15


@dataclass(frozen=True)
class Constant:
    name: str
    value: Any
    shown: str
    #: The shares of the odd rows and of their peers that hold it.
    share: float
    usual: float
    #: What it costs a row, in nats, and the share of the odd rows' excess loss that this comes to.
    loss: float
    accounts_for: float
    evident: bool

    def held_by(self, rows: Dataset) -> Mask:
        return _holds(rows, self.name, self.value)


def constants(case: Case) -> Iterator[Constant]:
    for name in case.odd_columns:
        cells = case.rows.table[name]
        cells = cells + 0 if name in case.amounts else cells  # Minus zero is zero.
        codes, values = pd.factorize(cells, use_na_sentinel=False)
        value = values[np.bincount(codes).argmax()]
        share, usual = (_holds(own, name, value).mean() for own in (case.rows, case.peers))
        # A source may honestly favour one of a column's usual codes.
        rare = usual < _RARE * share and (name in case.amounts or pd.isna(value) or not usual)
        enough = share >= (_LEAST_SHARE if rare else ALL)
        # Rows that were picked for their values share others too, as those of a hot day do.
        lost = name in case.group.picked_by and (name in case.amounts or pd.isna(value))
        picked = bool(case.group.picked_by) and not lost
        honest = usual > _LARGEST_USUAL_SHARE or picked or not enough
        if not (honest or _is_natural(case, name, share) or _is_a_limit(case, name, value)):
            yield from _costed(case, name, value, share, usual)


def _costed(case: Case, name: str, value: Any, share: float, usual: float) -> Iterator[Constant]:
    cell = case.rows.table[name][_holds(case.rows, name, value)].iloc[0]
    spoilt = case.peers.table.assign(**{name: cell})
    fit, accounts_for = case.reference.fit_of(replace(case.peers, table=spoilt)), 1.0
    loss = share * float(divergence(case.usual.expected, fit.expected).mean())
    if case.group.labelled:
        cost = share * float(fit.surprise.mean() - case.usual.surprise.mean())
        excess, error = case.excess(case.fit)
        if excess + 2 * error < cost / 4:
            return  # The labels are as this value implies, so it is the true one.
        accounts_for = float(np.clip((cost + 2 * error) / max(excess, 1e-9), 0, 1))
    if name in case.columns.amounts:
        unknown = pd.isna(value) or case.columns.is_unknown(name, spoilt[name].iloc[:1])[0]
        rare = usual < _RARE * share
        least = _LEAST_COST if rare else _LEAST_COST_OF_A_CODE
        if case.group.column_luck is not None and share < ALL and not pd.isna(value):
            unknown = False  # A line can run at a new limit for hours. A sentinel is its own group.
        evident = (unknown and rare) or (share >= ALL and loss > least)
    else:
        lost = (pd.isna(value) and usual < _RARE * share) or (share >= ALL and not usual)
        evident = case.group.served and (lost or (share >= ALL and loss > _LEAST_COST_OF_A_CODE))
    is_finite = name in case.columns.amounts and not isinstance(plain(value), str)
    spell = figure if is_finite else show
    shown = "empty" if pd.isna(value) else spell(plain(value))
    yield Constant(name, value, shown, share, usual, loss, accounts_for, bool(evident))


def _holds(rows: Dataset, name: str, value: Any) -> Mask:
    cells = rows.table[name]
    return np.asarray(cells.isna() if pd.isna(value) else (cells == value).fillna(False), bool)


def _is_natural(case: Case, name: str, share: float) -> bool:
    """Whether other sources or periods each have a value of their own, as days have a weekday."""
    if (siblings := case.group.siblings) is None:
        return False
    codes = pd.factorize(case.peers.table[name], use_na_sentinel=False)[0]
    counts = pd.Series(codes).groupby(siblings).value_counts().groupby(level=0).agg(["max", "sum"])
    counts = counts[counts["sum"] >= 5]
    return bool((counts["max"] >= 0.8 * share * counts["sum"]).mean() >= 0.15)


def _is_a_limit(case: Case, name: str, value: Any) -> bool:
    """Whether the rows were clipped at this value or rounded to it, which is another mechanism."""
    if name not in case.columns.amounts or pd.isna(value):
        return False
    values, peers = case.values(name, case.rows), case.values(name, case.peers)
    others, peers = values[~np.isnan(values) & (values != value)], peers[~np.isnan(peers)]
    if len(others) <= (1 - ALL) * len(values) or not (peers != value).any():
        return False
    sides = np.less, np.greater
    clipped = any(
        side(others, value).mean() < side(peers, value).mean() / 4 - 0.01 for side in sides
    )
    coarse = 3 * len(np.unique(others)) < len(np.unique(peers[spaced(len(peers), len(others))]))
    return clipped or coarse or _has_a_hole(others, peers, value)


def _has_a_hole(others: Floats, peers: Floats, value: float) -> bool:
    """Whether the values around it are gone, as if they had been drawn into it."""
    nearest = np.quantile(np.abs(peers[peers != value] - value), 0.4)
    in_range = peers.min() <= value <= peers.max()
    return bool(in_range and (np.abs(others - value) <= nearest).mean() < 0.25)
