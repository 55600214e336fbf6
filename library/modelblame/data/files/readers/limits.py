"""How large a table may be."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet

from modelblame.data.cells.images.columns import Collector
from modelblame.data.files.parquet import from_arrow, gathered
from modelblame.data.files.table import Table
from modelblame.errors import LimitError

_BATCH_BYTES = 2**24


@dataclass(frozen=True)
class TableLimits:
    rows: int = 50_000_000
    columns: int = 20_000
    unpacked_bytes: int = 16 * 2**30

    def enforce(self, field: str, **sizes: int) -> None:
        for name, size in sizes.items():
            if size > (limit := getattr(self, name)):
                raise LimitError(
                    f"{field} is past the limit of {limit:,} {name.replace('_', ' ')} "
                    f"(MODELBLAME_MAX_{name.upper()}).",
                    field,
                )

    def enforce_footers(self, field: str, footers: Iterable[Any]) -> None:
        """Check the sizes in the footers of a table's Parquet files, before any row is read."""
        rows = size = 0
        for footer in footers:
            rows += footer.num_rows
            for group in map(footer.row_group, range(footer.num_row_groups)):
                values = sum(group.column(n).num_values for n in range(group.num_columns))
                size += max(group.total_byte_size, values)
            self.enforce(field, rows=rows, columns=footer.num_columns, unpacked_bytes=size)

    def gather(self, field: str, batches: Iterable[Any], schema: Any, images: Collector) -> Table:
        """Read the batches, counting their bytes: decoded, they may far exceed the footer's."""

        def checked() -> Iterator[Any]:
            size = 0
            for batch in batches:
                self.enforce(field, unpacked_bytes=(size := size + batch.nbytes))
                yield images.emptied(batch)

        return from_arrow(gathered(checked(), schema), images.columns())


def batch_rows(path: Path | str) -> int:
    """How many rows of a Parquet file to read at once, so that a decoded batch stays small."""
    footer = pa.parquet.read_metadata(path)
    texts = [column.path for column in footer.schema if column.physical_type == "BYTE_ARRAY"]
    file = pa.parquet.ParquetFile(
        path, metadata=footer, read_dictionary=texts, buffer_size=2**20, pre_buffer=False
    )
    widest = max((_row_bytes(file, group) for group in range(footer.num_row_groups)), default=1)
    return max(min(int(_BATCH_BYTES / max(widest, 1)), 2048 if texts else 2_000_000), 1)


def _row_bytes(file: Any, group: int) -> float:
    """What a row may take once it is decoded, where its encoding lets rows share their bytes."""
    rows, size = file.metadata.row_group(group), 0.0
    for chunk in map(rows.column, range(rows.num_columns)):
        longest = 8
        if "DELTA_BYTE_ARRAY" in chunk.encodings:
            longest = min(chunk.total_uncompressed_size, _BATCH_BYTES // 64)
        elif chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page and rows.num_rows:
            first = next(file.iter_batches(1, [group], [chunk.path_in_schema], use_threads=False))
            longest = max(_longest_in_dictionary(first[0]), longest)
        size += longest * chunk.num_values / max(rows.num_rows, 1)
    return size


def _longest_in_dictionary(cells: Any) -> int:
    """One row is enough, as Arrow gives it with its page's whole dictionary."""
    while pa.types.is_nested(cells.type):
        cells = cells.field(0) if pa.types.is_struct(cells.type) else cells.values
    if not pa.types.is_dictionary(cells.type):
        return 0
    return int(pa.compute.max(pa.compute.binary_length(cells.dictionary)).as_py() or 0)
