"""`stuck`: a column holds a default, a sentinel or a gap, and its real values are lost."""

from collections.abc import Iterator

import pandas as pd

from modelblame.contract.conditions import Where
from modelblame.contract.repairs import Repair
from modelblame.data.cells.values import plain
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.explanation import Explanation
from modelblame.diagnosis.faults.constants import ALL, constants


def explain(case: Case) -> Iterator[Explanation]:
    for own in constants(case):
        where: Where = {} if own.share >= ALL else {own.name: plain(own.value)}
        repairs = Repair(where=where, fill={own.name: None}), Repair(where=where, remove=True)
        yield Explanation(
            "stuck",
            f"{own.name} is {own.shown} in {own.share:.0%} of the rows, against {own.usual:.0%} "
            "elsewhere",
            repairs[1:] if pd.isna(own.value) and not case.group.served else repairs,
            complexity=2,
            columns=(own.name,),
            accounts_for=own.accounts_for,
            evident=own.evident,
            shows=own.held_by,
        )
