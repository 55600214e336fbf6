"""`leak`: the model leans on a column that is known in training, but never when it is served."""

from collections.abc import Iterator

import pandas as pd

from modelblame.contract.repairs import Repair
from modelblame.data.cells.values import plain
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.explanation import Explanation
from modelblame.diagnosis.faults.constants import ALL, constants

# In nats for a row: what the model loses without a column that it leans on.
_LEANS = 0.05


def explain(case: Case) -> Iterator[Explanation]:
    for own in constants(case) if case.group.is_all_served else ():
        if own.share >= ALL and own.loss > _LEANS:
            yield Explanation(
                "leak",
                f"the model leans on {own.name}, which is {own.shown} whenever it is served",
                (
                    Repair(
                        where={}, fill={own.name: None if pd.isna(own.value) else plain(own.value)}
                    ),
                ),
                complexity=0,
                columns=(own.name,),
                accounts_for=own.accounts_for,
                evident=own.evident,
                shows=own.held_by,
            )
