"""`swapped`: two columns hold each other's values."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from modelblame.contract.repairs import Repair
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.explanation import Explanation, undone_by

_MOST_COLUMNS, _MOST_PAIRS, _MOST_OFFERED = 12, 20, 3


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
        yield from undone_by(
            case, Repair(where={}, swap=[one, other]), "swapped", said, 2, one, other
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
    return all(
        case.restores(name, case.yardstick(name).oddness(table[source]))
        for name, source in ((one, other), (other, one))
    )
