"""`recoded`: a column's categories are spelt another way, or stand for each other."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from modelblame.arrays import Floats, Ints
from modelblame.contract.repairs import Repair
from modelblame.data.cells.values import plain
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.explanation import Explanation, undone_by
from modelblame.errors import show

_MOST_VALUES, _MOST_PERMUTED, _MOST_SHOWN, _MOST_COLUMNS = 500, 12, 3, 6
# Two spellings are alike from this share of common letters. It is worth this many nats for a row.
_ALIKE, _WORTH_OF_SPELLING = 0.6, 10.0
# A value has vanished if it is left with less than this share of its usual rows.
_VANISHED = 0.2
_MOSTLY, _MOSTLY_CONTRADICTED, _LEFT = 0.8, 0.5, 0.1


def explain(case: Case) -> Iterator[Explanation]:
    # Two categories that are equally common can be exchanged unseen, but for the labels.
    few = [
        name
        for name in case.suspect_columns
        if len(case.columns.shares.get(name, ())) <= _MOST_PERMUTED
    ]
    unseen = [name for name in few if name in case.columns.levels and case.labels_are_odd]
    names = [*case.odd_columns, *unseen[:_MOST_COLUMNS], *case.group.calendar]
    contradicted = _contradicted(case)
    for name in dict.fromkeys([*names, *contradicted]):
        cells = case.rows.table[name]
        if name in case.columns.levels and cells.dtype.kind != "M" and cells.nunique() > 1:
            yield from _recodings(case, name, cells, name in contradicted)


def _contradicted(case: Case) -> list[str]:
    """The served columns in which most codes are ruled out by the rest of their rows."""
    if not case.group.served or case.group.picked_by:
        return []
    names = [name for name in case.columns.levels if name not in case.group.named_by]
    few = [name for name in names if len(case.columns.shares[name]) <= _MOST_PERMUTED]
    shares = case.contradicted_shares(few, case.rows)
    return [name for name in few if shares[name] > _MOSTLY_CONTRADICTED]


def _recodings(
    case: Case, name: str, cells: pd.Series, contradicted: bool
) -> Iterator[Explanation]:
    """Pair the values that have appeared with those that have vanished, or all values if few."""
    ours = cells.value_counts(normalize=True)[lambda shares: shares > 0][:_MOST_VALUES]
    theirs = case.columns.shares[name][lambda shares: shares.index.notna()][:_MOST_VALUES]
    kept = ours.index.astype(object).intersection(theirs.index.astype(object))
    ours.index, theirs.index = ours.index.astype(object), theirs.index.astype(object)
    new = ours.index[ours * _VANISHED > theirs.reindex(ours.index, fill_value=0)]
    gone = theirs.index[theirs * _VANISHED > ours.reindex(theirs.index, fill_value=0)]
    respelt = {
        value: _respelling(value, theirs.index) for value in new.difference(kept, sort=False)
    }
    tried = [{value: other for value, other in respelt.items() if other is not None}]
    if len(new) and len(gone) >= _MOSTLY * len(new):
        tried.append(_assignment(case, name, ours[new], theirs[gone]))
    if len(ours) <= len(theirs) <= _MOST_PERMUTED and len(kept):
        tried.append(_assignment(case, name, ours, theirs))
    if (
        name in case.odd_columns and len(theirs) > 2 and len(kept) == len(ours)
    ):  # Codes that are each one place off.
        in_order = sorted(theirs.index, key=lambda value: (isinstance(value, str), value))
        tried += [dict(zip(in_order, in_order[by:] + in_order[:by], strict=True)) for by in (1, -1)]
    suspect = case.labels_are_odd or contradicted
    if name in case.group.calendar and not (suspect and _same_values(case, name)):
        del tried[1:]  # A new month is no new code for the last one.
    for pairs in (own for place, own in enumerate(tried) if own and own not in tried[:place]):
        changes = [{"value": plain(old), "new_value": plain(new)} for old, new in pairs.items()]
        alike = [_likeness(old, new) > 0 for old, new in pairs.items()]
        complexity = 2 + min(alike.count(False), 8)
        repair = Repair(where={}, recode={name: changes})
        shares = ours.reindex(list(pairs), fill_value=0)
        evident = shares[alike].sum() > _MOSTLY * shares.sum() and set(pairs) <= set(new)
        # In traffic, no honest change replaces nearly all of a column's values one for one.
        replaced = set(pairs) <= set(new) and len(pairs) > 1 and shares.sum() > _MOSTLY
        evident |= case.group.served and replaced
        for own in undone_by(case, repair, "recoded", _said(name, pairs), complexity, name):
            assert own.mended is not None
            fits = contradicted and case.contradicted_shares([name], own.mended)[name] < _LEFT
            yield replace(own, evident=bool(evident or fits))


def _same_values(case: Case, name: str) -> bool:
    return set(case.rows.table[name].dropna()) == set(case.peers.table[name].dropna())


def _respelling(value: Any, known: pd.Index) -> Any:
    """The one known value that differs only in letter case, spaces or punctuation."""
    same = [other for other in known if _letters(other) == _letters(value)]
    return same[0] if len(same) == 1 else None


def _assignment(case: Case, name: str, ours: pd.Series, theirs: pd.Series) -> dict[Any, Any]:
    """By spelling, frequency, the other columns and the labels. Both arguments hold shares."""
    likeness = np.array([[_likeness(old, new) for new in theirs.index] for old in ours.index])
    costs = -np.log(theirs.to_numpy()) - _WORTH_OF_SPELLING * likeness
    unchanged = ours.index.to_numpy()[:, None] == theirs.index.to_numpy()
    costs[unchanged] += _WORTH_OF_SPELLING - 0.02
    costs = costs * ours.to_numpy()[:, None]
    levels = case.columns.levels[name].get_indexer(theirs.index)
    if (levels >= 0).any():
        own = ours.index.get_indexer(case.rows.table[name].iloc[case.tried_rows].astype(object))
        rows = _misfits(case, name, theirs[levels >= 0], levels[levels >= 0]) / len(own)
        costs[:, levels >= 0] += (own == np.arange(len(ours))[:, None]) @ rows
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {ours.index[a]: theirs.index[b] for a, b in pairs if not unchanged[a, b]}


def _misfits(case: Case, name: str, shares: pd.Series, levels: Ints) -> Floats:
    """(tried rows, values): how badly each value would suit a row, less the row's mean."""
    table = case.rows.table.iloc[case.tried_rows]
    chances = case.columns.chances(table, name)[:, levels] / shares.to_numpy()
    misfits = -np.log(np.maximum(chances, 0.1))
    if case.group.labelled:
        fits = case.fits_with(name, [np.full(len(case.rows), value) for value in shares.index])
        misfits += np.column_stack([fit.misfit for fit in fits])
    return np.asarray(misfits - misfits.mean(axis=1, keepdims=True))


def _letters(value: Any) -> str:
    return "".join(filter(str.isalnum, str(value).casefold()))


def _likeness(one: Any, other: Any) -> float:
    """From 0 to 1, and 0 unless the spellings are alike. One number is never like another."""
    one, other = _letters(one), _letters(other)
    if one == other:
        return 1.0
    if not set(one) & set(other) or one.isdecimal() or other.isdecimal():
        return 0.0
    ratio = SequenceMatcher(None, one, other).ratio()
    contained = one in other or other in one
    return ratio if contained or ratio >= _ALIKE else 0.0


def _said(name: str, pairs: dict[Any, Any]) -> str:
    shown = [f"{show(plain(old), 30)} for {show(plain(new), 30)}" for old, new in pairs.items()]
    more = f", and {len(shown) - _MOST_SHOWN:,} more" if shown[_MOST_SHOWN:] else ""
    return f"{name} has other codes: {', '.join(shown[:_MOST_SHOWN])}{more}"
