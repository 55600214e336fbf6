"""Signs that the holdout is not independent of the training data, and so flatters the model."""

import numpy as np
import pandas as pd

from modelblame.contract.checks import EvaluationOptions
from modelblame.contract.spelling import match_columns
from modelblame.data.comparing.equality import keys
from modelblame.data.comparing.ranges import in_order
from modelblame.data.tables.dataset import Dataset
from modelblame.errors import InputError, listing, show
from modelblame.evaluation.scored import Scored


def leaks(training: Dataset, holdout: Scored, options: EvaluationOptions) -> list[str]:
    warnings, rows = [], f"of {len(holdout):,} holdout rows"
    theirs, ours = training.content_keys(holdout.examples)
    if repeats := np.isin(ours, theirs).sum():
        among = pd.Series(theirs).duplicated(keep=False).mean()
        warnings.append(
            f"{repeats:,} {rows} repeat a training row's features ({repeats / len(ours):.1%}; "
            f"among training rows, {among:.1%} repeat another)."
        )
    for field in ("group_column", "time_column"):
        if (name := getattr(options, field)) is None:
            continue
        own = holdout.columns.cells(name, field)
        found = match_columns([name], getattr(training.table, "columns", [])).get(name)
        if found is None:
            warnings.append(f"The training data has no column {show(name)} to compare with.")
        elif field == "group_column":
            own = own.dropna()
            own_keys, known = keys(own, training.table[found].dropna())
            if len(shared := own[np.isin(own_keys, known)].astype(str).str.removesuffix(".0")):
                warnings.append(
                    f"{len(shared):,} {rows} share their {name} with training rows: "
                    f"{listing(shared.unique(), 5)}."
                )
        elif early := _earlier(in_order(own, field), in_order(training.table[found], field), field):
            warnings.append(f"{early:,} {rows} come earlier in {name} than the last training row.")
    return warnings


def _earlier(own: pd.Series, known: pd.Series, field: str) -> int:
    if (own.dtype.kind == "M") != (known.dtype.kind == "M"):
        raise InputError(f"{field} holds dates in one table and numbers in the other.", field)
    return int((own < known.max()).sum())
