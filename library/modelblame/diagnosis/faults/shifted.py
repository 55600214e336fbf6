"""`shifted`: each row holds the label of a row near it, as after a join by position."""

from collections.abc import Iterator
from dataclasses import replace

from modelblame.contract.repairs import Repair
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.explanation import Explanation

_SHIFTS = (1, -1, 2, -2, 3, -3, 4, -4, 5, -5)


def explain(case: Case) -> Iterator[Explanation]:
    if case.group.in_order is None or not case.labels_are_odd:
        return
    labels, places = case.group.in_order
    shifted = {by: labels[(places - by).clip(0, len(labels) - 1)] for by in _SHIFTS}
    misfits = {
        by: replace(case.fit, labels=case.reference.scaled(own)).misfit.mean()
        for by, own in shifted.items()
    }
    by = min(misfits, key=misfits.__getitem__)
    far = "the row" if abs(by) == 1 else f"the row {abs(by)} places"
    yield Explanation(
        "shifted",
        f"each row holds the label of {far} {'after' if by > 0 else 'before'} it",
        (Repair(where={}, shift_labels=by),),
        complexity=2 + abs(by),
        mended=replace(case.rows, targets=shifted[by]),
    )
