"""How large a table may be."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from modelblame.data.images.columns import Collector
from modelblame.data.parquet import from_arrow, gathered
from modelblame.data.table import Table
from modelblame.errors import LimitError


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
        """What the Parquet files of one table say of themselves, before any row is read."""
        rows = size = 0
        for footer in footers:
            rows += footer.num_rows
            size += sum(footer.row_group(n).total_byte_size for n in range(footer.num_row_groups))
            self.enforce(field, rows=rows, columns=footer.num_columns, unpacked_bytes=size)

    def gather(self, field: str, batches: Iterable[Any], schema: Any, images: Collector) -> Table:
        """Dictionary and run-length encodings can hide far more than a footer admits."""

        def checked() -> Iterator[Any]:
            size = 0
            for batch in batches:
                self.enforce(field, unpacked_bytes=(size := size + batch.nbytes))
                yield images.emptied(batch)

        return from_arrow(gathered(checked(), schema), images.columns())


def batch_rows(footer: Any) -> int:
    """So few that one batch cannot take a table far past its limit."""
    texts = any(column.physical_type == "BYTE_ARRAY" for column in footer.schema)
    return 2048 if texts else int(1 + 2_000_000 // max(footer.num_columns, 1))
