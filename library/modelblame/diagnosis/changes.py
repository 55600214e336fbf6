"""Name a group of changed rows by a condition, which the unchanged rows may meet too."""

from dataclasses import replace

import numpy as np

from modelblame.arrays import Mask
from modelblame.contract.conditions import Where
from modelblame.contract.repairs import Repair
from modelblame.data.tables.conditions import Columns
from modelblame.diagnosis.axes import Axis, Group, where_of
from modelblame.diagnosis.faults import Suspect

#: The name of the axis of kinds of change. It is no column, and no condition can name it.
CHANGE = "\0change"
_MOST_TERMS, _MOST_LISTED = 2, 5
# A repair of values may touch this share of unchanged rows; a removal, this share of the table.
_STRAYS, _LARGEST_REMOVAL = 0.1, 0.5


def of_changed_rows(axes: list[Axis], allowed: Mask) -> list[Axis]:
    """The axes with every other row in no group. Each keeps the very same `values`."""
    masked = (replace(a, codes=np.where(allowed, a.codes, len(a.values))) for a in axes)
    return [axis for axis in masked if (axis.codes < len(axis.values)).any()]


def narrowed(group: Group, axes: list[Axis], inside: Mask, strays: Mask) -> Where:
    """Further conditions that keep the rows `inside`, and each shed most of the `strays`."""
    more: Group = {}
    for _ in range(_MOST_TERMS):
        taken = {axis.column for axis in (*group, *more)}
        free = [axis for axis in axes if axis in group or axis.column not in taken]
        spans = {axis: _span(axis, inside, strays) for axis in free}
        left = {a: strays & own[a.codes] for a, own in spans.items() if own is not None}
        best = min(left, key=lambda axis: int(left[axis].sum()), default=None)
        if best is None or 2 * left[best].sum() >= strays.sum():
            break
        more[best], strays = np.asarray(spans[best]) & (group | more).get(best, True), left[best]
    return where_of(more)


def _span(axis: Axis, inside: Mask, strays: Mask) -> Mask | None:
    """The codes of these rows: a few values, or a range whose idle ends are left open."""
    codes, own = np.arange(len(axis.values) + 1), np.unique(axis.codes[inside])
    if own[-1] == codes[-1]:
        return None
    if not axis.ordered:
        return np.isin(codes, own) if len(own) <= _MOST_LISTED else None
    others = axis.codes[strays & (axis.codes < codes[-1])]
    low = own[0] if (others < own[0]).any() else 0
    high = own[-1] if (others > own[-1]).any() else codes[-2]
    return np.asarray((low <= codes) & (codes <= high))


def within_changes(
    suspects: list[Suspect], columns: Columns, changed: Mask, warnings: list[str]
) -> list[Suspect]:
    """Say when a condition meets unchanged rows too, and never spoil their values by a repair."""
    kept = []
    for suspect in suspects:
        met = columns.meet(suspect.repair.where)
        strays = int((met & ~changed).sum())
        mixed = strays > _STRAYS * met.sum()
        if not suspect.repair.where or (mixed and met.mean() > _LARGEST_REMOVAL):
            warnings.append(
                "Some changed rows look faulty, but no column tells them from the other rows, so "
                f"no repair can name them. {suspect.evidence} A fix with since ranks them singly."
            )
            continue
        if strays:
            said = f"The condition also meets {strays:,} unchanged rows, as would its repair."
            suspect = replace(
                suspect, evidence=f"Among the changed rows: {suspect.evidence} {said}"
            )
        if mixed and not suspect.repair.action.removes:
            suspect = replace(suspect, repair=Repair(where=suspect.repair.where, remove=True))
        kept.append(suspect)
    return kept
