"""`uncovered`: served rows are right, but unlike any training row, so the model has to guess."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from modelblame.arrays import Mask
from modelblame.contract.figures import figure
from modelblame.data.cells.values import plain
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.explanation import Explanation
from modelblame.errors import listing

_MOST = 0.8


def explain(case: Case) -> Iterator[Explanation]:
    for name in case.odd_columns:
        is_new = partial(_is_new, case, name)
        if (new := is_new(case.rows)).mean() < _MOST or is_new(case.peers).mean() > _MOST / 8:
            continue
        if name in case.columns.known:
            known, values = case.columns.known[name].scores.knots, case.values(name, case.rows)[new]
            said = (
                f"{name} is from {figure(values.min())} to {figure(values.max())}, where the "
                f"training rows have {figure(known[0])} to {figure(known[-1])}"
            )
        else:
            commonest = case.rows.table[name][new].astype(object).value_counts().index
            said = f"{name} is {listing(map(plain, commonest), 3)}, which no training row has"
        # New amounts come with every new season, so only their loss can make them a cause.
        evident = name not in case.columns.known
        yield Explanation(
            "uncovered",
            said,
            (),
            8,
            (name,),
            accounts_for=0.9,
            evident=evident,
            shows=is_new,
            last_resort=True,
        )


def _is_new(case: Case, name: str, rows: Dataset) -> Mask:
    if name not in case.columns.known:
        cells = rows.table[name]
        return np.asarray(case.columns.is_unknown(name, cells) & cells.notna())
    known, values = case.columns.known[name].scores.knots, case.values(name, rows)
    return np.asarray((values < known[0]) | (values > known[-1]))
