"""`swapped`: two columns hold each other's values."""

from collections.abc import Iterator

from modelblame.contract.repairs import Repair
from modelblame.diagnosis.case import RESTORED, Case, Explanation, undone_by

_MOST_TRIED = 3


def explain(case: Case) -> Iterator[Explanation]:
    """The pairs whose distributions a swap brings nearest to what they should be."""
    table, gains = case.rows.table, {}
    names = [name for name in case.columns.names if name not in case.group.named_by]
    for one in case.odd_columns:
        for other in names:
            alike = (one in case.layout.ordered) == (other in case.layout.ordered)
            if one == other or (other, one) in gains or not alike:
                continue
            if "M" in (table[one].dtype.kind, table[other].dtype.kind):
                continue
            gains[one, other] = _gain(case, one, other)
            if gains[one, other] > 0:
                gains[one, other] += _gain(case, other, one)
    for one, other in sorted(gains, key=lambda pair: -gains[pair])[:_MOST_TRIED]:
        if gains[one, other] > 0:
            said = f"{one} and {other} hold each other's values"
            yield from undone_by(
                case, Repair(where={}, swap=[one, other]), "swapped", said, 2, one, other
            )


def _gain(case: Case, name: str, other: str) -> float:
    """How much oddness a column loses by taking another's values, beyond what restoring it must."""
    yardstick = case.yardstick(name)
    return RESTORED * yardstick.largest_oddness - yardstick.oddness(case.rows.table[other])
