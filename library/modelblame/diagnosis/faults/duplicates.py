"""`duplicates`: the rows repeat others, as after a join that fans out or a batch loaded twice."""

from collections.abc import Iterator

import pandas as pd

from modelblame.contract.repairs import Repair
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.explanation import Explanation

_LEAST_SHARE, _LEAST_RISE = 0.35, 0.3
# From this share, rows repeat by nature, as group bookings do. Other groups then set the bar.
_NATURAL = 0.1


def explain(case: Case) -> Iterator[Explanation]:
    if (repeated := case.group.repeated) is None:
        return
    share, usual = (repeated[rows.table.index].mean() for rows in (case.rows, case.peers))
    highest, days = usual, case.group.days
    if usual > _NATURAL and (case.group.freedom > 2 or (days is not None and len(set(days)) < 3)):
        return  # Some small group is always made of repeats.
    if usual > _NATURAL and (siblings := case.group.siblings) is not None:
        highest = pd.Series(repeated[case.peers.table.index]).groupby(siblings).mean().max()
    if share >= max(_LEAST_SHARE, highest + _LEAST_RISE):
        yield Explanation(
            "duplicates",
            f"{share:.0%} of the rows have the features and label of another row, against "
            f"{usual:.0%} elsewhere",
            (Repair(where={}, deduplicate=True),),
            complexity=0,
            accounts_for=1,
            evident=True,
            shows=lambda rows: repeated[rows.table.index],
        )
