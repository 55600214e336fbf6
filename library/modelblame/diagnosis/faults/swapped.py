"""`swapped`: two columns hold each other's values."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from modelblame.contract.repairs import Repair
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.explanation import Explanation, undone_by

_MOST_COLUMNS, _MOST_PAIRS, _MOST_OFFERED = 12, 20, 3
# A column is stuck if its commonest value has this much more of the rows than among the peers.
_HEAPED = 0.4


def explain(case: Case) -> Iterator[Explanation]:
    """Columns that look alike hide a swap from everything but the labels."""
    names = case.suspect_columns[:_MOST_COLUMNS]
    pairs = [pair for pair in combinations(names, 2) if _suit_each_other(case, *pair)]
    if len(pairs := pairs[:_MOST_PAIRS]) > _MOST_OFFERED and case.labels_are_odd:
        rows = case.rows.subset(case.tried_rows)
        swapped = (rows.table.rename(columns={a: b, b: a}) for a, b in pairs)
        misfits = [case.fit_with(table).misfit.mean() for table in swapped]
        pairs = [pairs[place] for place in np.argsort(misfits)]
    for one, other in pairs[:_MOST_OFFERED]:
        said = f"{one} and {other} hold each other's values"
        repair = Repair(where={}, swap=[one, other])
        evident = case.group.served and _is_impossible(case, one) and _is_impossible(case, other)
        for own in undone_by(case, repair, "swapped", said, 2, one, other):
            yield replace(own, evident=evident)


def _is_impossible(case: Case, name: str) -> bool:
    return name in case.odd_columns and (
        name in case.group.calendar or case.yardstick(name).is_suspect
    )


def _suit_each_other(case: Case, one: str, other: str) -> bool:
    """Whether each column would look as it should with the other's values."""
    table, ordered = case.rows.table, case.layout.ordered
    if (one in ordered) != (other in ordered) or "M" in table[one].dtype.kind + table[
        other
    ].dtype.kind:
        return False
    if not (case.labels_are_odd or one in case.odd_columns):
        return False
    if {one, other} <= set(case.group.calendar):
        return False  # Nothing says what either should hold.
    return all(
        case.restores(name, case.yardstick(name).oddness(table[source]))
        and not _stays_stuck(case, name, source)
        for name, source in ((one, other), (other, one))
    )


def _stays_stuck(case: Case, name: str, source: str) -> bool:
    """A sentinel looks less odd with any other constant in its place, but that is no swap."""
    codes = pd.factorize(case.rows.table[name], use_na_sentinel=False)[0]
    heap = codes == np.bincount(codes).argmax()
    after, usual = (
        cells.value_counts(normalize=True, dropna=False).max()
        for cells in (case.rows.table[source][heap], case.peers.table[name])
    )
    is_stuck = heap.mean() - usual > _HEAPED / 2 and after - usual > _HEAPED
    return bool(is_stuck) and name not in case.group.calendar
