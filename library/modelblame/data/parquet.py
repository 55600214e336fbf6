"""Parquet that gives a pandas frame back as it was.

Parquet has one kind of gap, and categories only for text. What it would lose goes into a note in
the file's metadata, which other readers ignore.
"""

import json
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from pandas.api import types

from modelblame.data.gaps import gap_of, with_gaps
from modelblame.data.table import Table
from modelblame.data.values import plain

_NOTE = b"modelblame"


def write_parquet(table: Table, file: Path | IO[bytes]) -> None:
    """Only an exact table gets a note. A named index is kept, as a column."""
    frame, notes = table.frame.copy(deep=False), {}
    for name, cells in table.frame.items():
        if _is_unstorable(cells):
            frame[name] = pd.Series(map(plain, cells), cells.index, dtype=object)
        elif cells.dtype == "category" and cells.cat.categories.dtype.kind in "biuf":
            categories = cells.cat.categories.tolist()
            notes[name] = {"categories": categories, "ordered": bool(cells.cat.ordered)}
        elif cells.dtype == object:
            notes[name] = {"gap": gap_of(cells), "holds": types.infer_dtype(cells.dropna())}
        elif types.is_datetime64_dtype(cells):
            notes[name] = {"dtype": str(cells.dtype)}
    arrow = pa.Table.from_pandas(frame, preserve_index=None if any(frame.index.names) else False)
    if table.exact and not any(_is_unstorable(cells) for _, cells in table.frame.items()):
        arrow = arrow.replace_schema_metadata({**arrow.schema.metadata, _NOTE: json.dumps(notes)})
    pa.parquet.write_table(arrow, file)


def read_parquet(path: Path) -> Table:
    return from_arrow(pa.parquet.read_table(path))


def from_arrow(arrow: Any) -> Table:
    frame = arrow.to_pandas()
    named = any(name is not None and name not in frame for name in frame.index.names)
    frame = frame.reset_index(drop=not named).rename(columns=str)
    if (notes := (arrow.schema.metadata or {}).get(_NOTE)) is None:
        return Table(frame)
    for name, note in json.loads(notes).items():
        if name in frame:
            frame[name] = _restored(frame[name], note)
    return Table(frame, exact=True)


def _restored(cells: pd.Series, note: dict[str, Any]) -> pd.Series:
    if "categories" in note:
        return cells.astype(pd.CategoricalDtype(note["categories"], note["ordered"]))
    if "gap" in note:
        whole = note["holds"] == "integer"
        return with_gaps(cells.astype("Int64") if whole else cells, note["gap"])
    return cells.astype(note["dtype"])


def _is_unstorable(cells: pd.Series) -> bool:
    """Intervals as categories, and times that each have their own offset, are stored as text."""
    if cells.dtype == "category":
        return isinstance(cells.cat.categories, pd.IntervalIndex)
    return bool(cells.dtype == object and types.infer_dtype(cells.dropna()) == "datetime")
