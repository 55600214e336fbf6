"""Identify a row by its id, or by a key that is computed from its content.

A training id is the row's value in the id column, or its position where there is no such column.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
from scipy import sparse

from modelblame.arrays import Array, Ints, Mask
from modelblame.data.cells.large import map_cells, may_repeat
from modelblame.data.cells.values import as_texts, workable
from modelblame.data.comparing.equality import combined, keys
from modelblame.data.tables.columns import blank_rows, refuse_rows
from modelblame.errors import InputError, listing, show
from modelblame.pieces import mapped

_WHOLE = r"^-?\d+(\.0+)?$"
# A time, or text with letters beyond ASCII.
_HAS_OTHER_FORMS = r"^\d{4}-\d\d-\d\d|[^\x00-\x7f]"


def check_ids(values: pd.Series, field: str = "id_column") -> pd.Series:
    refuse_rows(blank_rows(values), None, "have no id", "Give each row one", field)
    values = workable(values)
    if values.dtype.kind == "f" and ((values % 1 == 0) & (values.abs() < 2.0**63)).all():
        values = values.astype(np.int64)
    ids = mapped(map_cells(as_texts, values))
    suspects = ids[may_repeat(ids, 2)]
    if len(repeats := suspects[suspects.duplicated(keep=False)]):
        rows = repeats.index[repeats == repeats.iloc[0]].tolist()
        raise InputError(
            f"Ids must be unique, but these repeat: {listing(repeats.unique())}. "
            f"{show(repeats.iloc[0])} is on rows {listing(rows)} (counted from 0).",
            field,
            repeats.iloc[0],
        )
    return ids


def require_addressable(ids: pd.Series) -> None:
    """Refuse ids with a NUL character. No request can hold one, so the row cannot be reviewed."""
    if ids.dtype.kind == "O":
        found = map_cells(lambda own: as_texts(own).str.contains("\0", regex=False), ids)
        bad = found.fillna(False).to_numpy(bool)
        refuse_rows(bad, None, "have a NUL character in their id", "Remove it", "id_column")


def find_rows(ids: pd.Series | None, rows: int, wanted: Sequence[str], field: str) -> list[int]:
    """The positions of training ids. Without `ids`, a row's id is its position."""
    if ids is None:
        places = {
            n: int(n) for n in wanted if re.fullmatch("0|[1-9][0-9]{0,17}", n) and int(n) < rows
        }
    else:
        names = pd.Series(list(dict.fromkeys(wanted)), dtype=object)
        found = match_ids(names, np.arange(len(names)), ids).tolist()
        places = {name: row for name, row in zip(names, found, strict=True) if row >= 0}
    if unknown := [name for name in wanted if name not in places]:
        raise InputError(
            f"No training row has the id {listing(unknown)}. Use a training_id from a fix.",
            field,
            unknown[0],
        )
    return [places[name] for name in wanted]


def match_ids(own: pd.Series, rows: Ints, others: pd.Series) -> Ints:
    """(rows,): for each id in `own[rows]`, its position in `others`, or -1.

    Ids match if they are spelt alike. The remaining ones match if their values are equal, such as
    one instant in two time zones, and neither has a second such match.
    """
    ours, theirs = (pa.array(ids.astype("string[pyarrow]")) for ids in (own, others))
    found = pa.compute.index_in(theirs, ours.take(rows)).fill_null(-1).to_numpy()
    places = np.full(len(rows), -1)
    places[found[found >= 0]] = np.flatnonzero(found >= 0)
    if (places < 0).any():
        later = _equal_ids(ours, theirs)
        places = np.where(places < 0, later.reindex(rows, fill_value=-1), places)
    return places


def _equal_ids(ours: Any, theirs: Any) -> pd.Series:
    """By position among our ids, the position of the equal one that is written another way."""
    as_floats = any(map(_are_whole_floats, (ours, theirs)))
    sides = []
    for ids in (ours, theirs):
        # Plain text has only one form, which spares most tables this work.
        varies = pa.compute.match_substring_regex(ids, _WHOLE if as_floats else _HAS_OTHER_FORMS)
        rows = np.flatnonzero(np.asarray(varies))
        sides.append(ids.take(rows).to_pandas().set_axis(rows))
    old, new = sides[0][~_among(*sides)], sides[1][~_among(*sides[::-1])]
    if as_floats:
        old, new = (ids.str.replace(r"\.0+$", "", regex=True) for ids in (old, new))
    old, new = (
        pd.Series(ids.index, own)[~pd.Index(own).duplicated(keep=False)]
        for ids, own in zip((old, new), keys(old, new), strict=True)
    )
    return pd.Series(new.reindex(old.index, fill_value=-1).to_numpy(np.intp), old.to_numpy())


def _among(ids: pd.Series, others: pd.Series) -> Mask:
    own, theirs = (pa.array(each, pa.large_string()) for each in (ids, others))
    return np.asarray(pa.compute.is_in(own, theirs), dtype=bool)


def _are_whole_floats(ids: Any) -> bool:
    """Whether every id is written like 5.0, as in a file saved from a column of floats."""
    return all(
        pa.compute.all(pa.compute.match_substring_regex(part, r"^-?\d+\.0+$")).as_py()
        for part in (ids[:100], ids)
    )


def row_keys(tables: Sequence[Any], names: Sequence[str]) -> list[Array]:
    """For each table, a key for each row. Rows that are equal in these columns have one key.

    The tables are data frames, or else sparse matrices, which are compared in all their columns.
    """
    if sparse.issparse(tables[0]):
        return _sparse_keys([sparse.csr_matrix(table) for table in tables])
    found = [np.zeros(len(table), np.uint64) for table in tables]
    for name in names:
        found = list(map(combined, found, keys(*(table[name] for table in tables))))
    return found


def _sparse_keys(tables: Sequence[Any]) -> list[Array]:
    """A row's key is the sum of its cells' keys, so neither their order nor stored zeros count."""
    found = []
    for table, values in zip(tables, keys(*(pd.Series(t.data) for t in tables)), strict=True):
        cells = combined(table.indices.astype(np.uint64) + np.uint64(1), values) * (table.data != 0)
        sums = np.append(np.uint64(0), np.cumsum(cells))
        found.append(np.diff(sums[table.indptr]))
    return found
