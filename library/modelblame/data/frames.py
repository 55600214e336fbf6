"""Accept rows in the forms that Python programs hold them."""

from collections.abc import Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from modelblame.data.values import plain, records
from modelblame.errors import InputError, listing


def in_pandas(rows: Any) -> Any:
    """Another library's table or column as pandas holds it. Anything else stays as it is."""
    if isinstance(rows, pd.DataFrame | pd.Series | np.ndarray):
        return rows
    if isinstance(rows, pa.Array | pa.RecordBatch):
        return rows.to_pandas()
    found = nw.from_native(rows, pass_through=True, allow_series=True)
    if isinstance(found, nw.LazyFrame):
        found = found.collect()
    if isinstance(found, nw.Series):
        return found.to_pandas().rename(found.name or None)
    return found.to_pandas() if isinstance(found, nw.DataFrame) else rows


def as_frame(rows: Any, names: Sequence[str] | None, field: str) -> pd.DataFrame:
    """A frame with a default index and string names. Unnamed columns take `names`, or x0, x1..."""
    rows = in_pandas(rows)
    if isinstance(rows, pd.Series):
        rows = rows.to_frame() if rows.name is not None else rows.to_numpy()
    if isinstance(rows, list | tuple) and rows and isinstance(rows[0], Mapping):
        rows = pd.DataFrame(rows)
    if not isinstance(rows, pd.DataFrame):
        cells = rows if isinstance(rows, np.ndarray) else np.asarray(rows, dtype=object)
        if cells.ndim not in (1, 2):
            raise InputError(f"{field} must be a table: one row for each example.", field)
        rows = pd.DataFrame(cells).infer_objects()
    if _is_unnamed(rows, names):
        if names and len(names) != rows.shape[1]:
            raise InputError(
                f"{field} has {rows.shape[1]} unnamed columns, but the model takes {len(names)}: "
                f"{listing(names)}.",
                field,
            )
        rows = rows.set_axis(names or [f"x{place}" for place in range(rows.shape[1])], axis=1)
    if rows.columns.has_duplicates:
        repeated = listing(rows.columns[rows.columns.duplicated()])
        raise InputError(f"{field} has more than one column named {repeated}.", field)
    return rows.rename(columns=str).reset_index(drop=True)


def _is_unnamed(rows: pd.DataFrame, names: Sequence[str] | None) -> bool:
    """Integers are names if the model knows them, or if they are not just the positions."""
    if any(isinstance(name, str) for name in rows.columns):
        return False
    if names:
        return not set(names) <= set(map(str, rows.columns))
    return list(rows.columns) == list(range(rows.shape[1]))


def as_labels(labels: Any) -> list[Any]:
    return [plain(label) for label in np.asarray(in_pandas(labels), dtype=object).ravel()]


def as_records(rows: Any, count: int, names: Sequence[str]) -> list[dict[str, Any]]:
    """`count` bugs as plain records. One may come alone: a dict, a string or a flat row."""
    rows = in_pandas(rows)
    if isinstance(rows, Mapping | str):
        rows = [rows]
    elif isinstance(rows, pd.Series):
        whole_row = count == 1 and any(name in rows.index for name in names)
        rows = [rows.to_dict()] if whole_row else rows.to_numpy()
    if isinstance(rows, list | tuple) and all(isinstance(row, Mapping) for row in rows):
        found = [{str(name): plain(value) for name, value in row.items()} for row in rows]
    else:
        flat = count == 1 and len(names) > 1 and np.ndim(rows) == 1
        found = records(as_frame([list(rows)] if flat else rows, names, "bugs"))
    if len(found) != count:
        raise InputError(f"There are {len(found):,} bugs but {count:,} labels.", "bugs")
    return found
