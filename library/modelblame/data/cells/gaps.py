"""The kinds of gap in a column of objects."""

from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

#: What stands in a column of objects where a value is missing. Steps tell these apart.
Gap: TypeAlias = Literal["NaN", "None", "NA", "NaT"]
_GAP_VALUES: dict[Gap, Any] = {"NaN": np.nan, "None": None, "NA": pd.NA, "NaT": pd.NaT}


def gap_of(cells: pd.Series) -> Gap:
    """The kind of a column's first gap."""
    first = next(iter(cells[cells.isna()]), np.nan)
    return next((gap for gap, value in _GAP_VALUES.items() if first is value), "NaN")


def with_gaps(cells: pd.Series, gap: Gap) -> pd.Series:
    """A column of objects, with one kind of gap."""
    values = cells.astype(object).to_numpy(copy=True)
    values[cells.isna().to_numpy()] = _GAP_VALUES[gap]
    return pd.Series(values, cells.index, dtype=object)
