"""Find the row and the column that a model fails on. Its own error names neither."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from modelblame.arrays import Features, count_rows, take
from modelblame.data.tables.frames import in_pandas
from modelblame.errors import listing


def fails(predict: Callable[[Features], object], inputs: Features) -> bool:
    try:
        predict(inputs)
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001 - the user's model may raise anything
        return True
    return False


def locate_failure(
    predict: Callable[[Features], object], inputs: Features, names: Sequence[str]
) -> str | None:
    """A sentence on the first row that fails, by bisection. None if no one row is to blame."""
    start, stop = 0, count_rows(inputs)
    while stop - start > 1:
        middle = (start + stop) // 2
        if fails(predict, take(inputs, slice(start, middle))):
            stop = middle
        else:
            start = middle
    row = take(inputs, slice(start, stop))
    if sparse.issparse(row) or not fails(predict, row):
        return None
    number = row.index[0] if hasattr(row, "iloc") else start
    if places := _fatal_gaps(predict, row):
        named = listing(names[place] if place < len(names) else place for place in places)
        return (
            f"Row {number} (counted from 0) has a gap or an infinity in {named}, which the model "
            "does not accept. Fill it as in training."
        )
    return f"The first that fails is row {number} (counted from 0)." if start else None


def _fatal_gaps(predict: Callable[[Features], object], row: Features) -> list[int]:
    """The places of a row's gaps, but for those that the model takes once the others are filled."""
    if isinstance(row, np.ndarray) and row.ndim > 2:
        return []
    cells = pd.DataFrame(in_pandas(row))
    empty = cells.isna() | cells.astype(object).map(lambda c: isinstance(c, float) and np.isinf(c))
    gaps = np.flatnonzero(empty.to_numpy()[0]).tolist()
    if not isinstance(row, pd.DataFrame | np.ndarray) or row.ndim != 2:
        return list(gaps)

    def only(kept: int | None) -> Features:
        filled = cells.copy()
        for place in gaps:
            if place != kept and cells.dtypes.iloc[place].kind == "f":
                filled.iloc[0, place] = 0.0
        return filled if isinstance(row, pd.DataFrame) else filled.to_numpy()

    if fails(predict, only(None)):
        return [place for place in gaps if cells.dtypes.iloc[place].kind != "f"]
    return [place for place in gaps[:20] if fails(predict, only(place))]
