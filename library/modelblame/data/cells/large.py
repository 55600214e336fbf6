"""Tables that may not fit in memory. They are made a column at a time, and kept in mapped files."""

from collections.abc import Callable, Hashable, Iterable
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from modelblame.arrays import Array, Ints, Mask
from modelblame.pieces import batch_bytes, batches, by_rows, frame_from, joined, spilled


def frame_of(columns: Iterable[pd.Series], index: pd.Index) -> pd.DataFrame:
    """A table of named columns. Pass a generator, so that only one is in memory at a time."""
    return frame_from(spilled(columns), index)


def with_columns(
    frame: pd.DataFrame, columns: Iterable[tuple[Hashable, pd.Series]]
) -> pd.DataFrame:
    """As `assigned`, for large columns. Pass a generator, so that each can move to a file."""
    made = {cells.name: cells for cells in spilled(cells.rename(name) for name, cells in columns)}
    return pd.DataFrame({**dict(frame.items()), **made}, frame.index, copy=False) if made else frame


def assigned(frame: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    """As `DataFrame.assign`, but the other columns are never copied."""
    frame = frame.copy(deep=False) if columns else frame
    for name, cells in columns.items():
        frame[name] = cells
    return frame


def without_rows(frame: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    """The table less the rows at these positions, with a default index."""
    if not len(rows):
        return frame.reset_index(drop=True)
    (kept := np.ones(len(frame), dtype=bool))[rows] = False
    index = pd.RangeIndex(int(kept.sum()))
    return frame_of(
        (pd.Series(c.array[kept], index, c.dtype, name, False) for name, c in frame.items()), index
    )


def joined_column(pieces: Iterable[pd.Series]) -> pd.Series:
    """Concatenate columns into contiguous memory, with a default index."""
    kept = spilled(pieces)
    cells = pd.concat(kept, ignore_index=True)
    if cells.dtype != "category" and all(piece.dtype == "category" for piece in kept):
        return cells.astype("category")
    if isinstance(cells.array, pd.arrays.ArrowExtensionArray) and len(kept) > 1:
        dtype: Any = cells.dtype
        return pd.Series(dtype.__from_arrow__(in_one_run(pa.array(cells.array))), name=cells.name)
    return cells


def in_one_run(cells: Any) -> Any:
    """An Arrow column as one chunk. Otherwise every `take` would join its chunks again.

    Text can be most of a table, so it is joined in a mapped file.
    """
    if not isinstance(cells, pa.ChunkedArray) or cells.num_chunks < 2:
        return cells
    if cells.type not in (pa.string(), pa.large_string()) or cells.nbytes <= batch_bytes():
        return cells.combine_chunks()
    kind = np.int32 if cells.type == pa.string() else np.int64
    chunks = [chunk for chunk in cells.chunks if len(chunk)]
    offsets = [
        np.frombuffer(c.buffers()[1], kind, c.offset + len(c) + 1)[c.offset :] for c in chunks
    ]
    texts = [
        np.frombuffer(c.buffers()[2], np.uint8)[o[0] : o[-1]]
        for c, o in zip(chunks, offsets, strict=True)
    ]
    starts = np.cumsum([0, *map(len, texts)], dtype=np.int64)
    ends = (o[1:].astype(np.int64) - o[0] + at for o, at in zip(offsets, starts, strict=False))
    buffers = joined(chain([starts[:1]], ends), len(cells) + 1), joined(texts, int(starts[-1]))
    filled = cells.is_valid().combine_chunks().buffers()[1] if cells.null_count else None
    return pa.Array.from_buffers(
        pa.large_string(), len(cells), [filled, *map(pa.py_buffer, buffers)]
    )


def joined_frame(pieces: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Tables with the same columns, one below the other, with a default index."""
    kept = spilled(pieces)
    columns = zip(*((cells for _, cells in piece.items()) for piece in kept), strict=True)
    return frame_of(map(joined_column, columns), pd.RangeIndex(sum(map(len, kept))))


def map_cells(function: Callable[[pd.Series], pd.Series], cells: pd.Series) -> pd.Series:
    """`function(cells)`, where that treats each cell by itself."""
    return joined_column(function(cells.iloc[rows]) for rows in batches(len(cells)))


def may_repeat(cells: pd.Series, times: int) -> Mask:
    """(n,): the rows whose value occurs at least `times` times, plus rare hash collisions.

    It sorts hashes, which takes far less memory than a hash table of every value.
    """

    def hashes_of(rows: slice) -> Array:
        own = cells.iloc[rows]
        own = own + 0.0 if own.dtype.kind == "f" else own  # Both zeros are one value.
        return np.where(own.isna(), 0, pd.util.hash_pandas_object(own, False, categorize=False))

    hashes = by_rows(hashes_of, len(cells))
    ordered = np.sort(hashes)
    later = ordered[times - 1 :]
    last = np.append(later[1:] != later[:-1], True)[: len(later)]
    repeats = pd.Index(later[last & (later == ordered[: len(later)])])
    return np.asarray(by_rows(lambda rows: repeats.get_indexer(hashes[rows]) >= 0, len(cells)))
