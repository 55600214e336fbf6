"""`stuck`: a column holds a default, a sentinel or a gap, and its real values are lost.

A constant has no inverse to try. So it is put into ordinary rows instead, to see whether it costs
them what the odd rows have lost.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Floats, Mask, spaced
from modelblame.contract.conditions import Where
from modelblame.contract.figures import figure
from modelblame.contract.repairs import Repair
from modelblame.data.cells.values import plain
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.case import Case, Explanation
from modelblame.errors import show

_ALL, _LEAST_SHARE = 0.97, 0.3
# The value is rare elsewhere if other rows hold it under this share as often.
_RARE = 0.35
# In nats for a row: a cost that is worth telling, for a value that the column can honestly hold.
_LEAST_COST = 0.01


def explain(case: Case) -> Iterator[Explanation]:
    for name in case.odd_columns:
        cells = case.rows.table[name]
        codes, values = pd.factorize(
            cells + 0 if name in case.amounts else cells, use_na_sentinel=False
        )
        value = values[np.bincount(codes).argmax()]
        share, usual = (_holds(own, name, value).mean() for own in (case.rows, case.peers))
        enough = share >= (_LEAST_SHARE if usual < _RARE * share else _ALL) and usual < 0.8
        if enough and not _is_natural(case, name, share) and not _is_a_limit(case, name, value):
            yield from _explanation(case, name, value, share, usual)


def _explanation(
    case: Case, name: str, value: Any, share: float, usual: float
) -> Iterator[Explanation]:
    table = case.peers.table
    spoiled = table.assign(**{name: case.rows.table[name][_holds(case.rows, name, value)].iloc[0]})
    fit = case.reference.fit_of(replace(case.peers, table=spoiled))
    cost = share * float(fit.surprise.mean() - case.usual.surprise.mean())
    loss = share * float(fit.misfit.mean() - case.usual.misfit.mean())
    excess, error = case.excess(case.fit)
    if excess + 2 * error < cost / 4:
        return  # The labels are as this value implies, so it is the true one.
    is_amount = name in case.columns.amounts
    unknown = pd.isna(value) or case.columns.is_unknown(name, spoiled[name].iloc[:1])[0]
    evident = (
        is_amount and usual < _RARE * share and (unknown or (loss > _LEAST_COST and share >= _ALL))
    )
    where: Where = {} if share >= _ALL else {name: plain(value)}
    repairs = [Repair(where=where, fill={name: None}), Repair(where=where, remove=True)]
    shown = "empty" if pd.isna(value) else figure(value) if is_amount else show(plain(value), 40)
    yield Explanation(
        "stuck",
        f"{name} is {shown} in {share:.0%} of the rows, against {usual:.0%} elsewhere",
        tuple(repairs[1:] if pd.isna(value) else repairs),
        complexity=2,
        columns=(name,),
        accounts_for=float(np.clip((cost + 2 * error) / max(excess, 1e-9), 0, 1)),
        evident=bool(evident),
        shows=lambda rows: _holds(rows, name, value),
    )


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
    others = values[~np.isnan(values) & (values != value)]
    if len(others) <= (1 - _ALL) * len(values):
        return False
    for side in (np.less, np.greater):
        if side(others, value).mean() < side(peers, value).mean() / 4 - 0.01:
            return True
    return len(np.unique(others)) < len(
        np.unique(peers[spaced(len(peers), len(others))])
    ) / 3 or _has_a_hole(others, peers, value)


def _has_a_hole(others: Floats, peers: Floats, value: float) -> bool:
    """Whether the values around it are gone, as if they had been drawn into it."""
    nearest = np.nanquantile(np.abs(peers[peers != value] - value), 0.4)
    return bool(
        (np.abs(others - value) <= nearest).mean() < 0.25
        and np.nanmin(peers) <= value <= np.nanmax(peers)
    )
