"""The rows that a model was served, bound to that model.

Bugs and holdouts are refused when a cell is wrong. Traffic is not, since that may be the fault.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Ints, Mask
from modelblame.contract.complaints import TrafficUsed
from modelblame.contract.conditions import Where
from modelblame.contract.signature import LARGEST_NUMBER, Feature, Signature
from modelblame.contract.spelling import find_value, match_columns, read_number
from modelblame.data.cells.values import as_texts, plain, workable
from modelblame.data.tables.columns import as_column, as_numbers, blank_rows
from modelblame.data.tables.conditions import Columns, meets
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.identity import check_ids
from modelblame.data.tables.schema import Column, Schema
from modelblame.errors import InputError, show

SERVED_AT = "served_at"
_FIELD = "traffic"
_FAILURES = (InputError, TypeError, ValueError, ArithmeticError)


@dataclass(frozen=True)
class Traffic:
    """Served rows, in the order that they were served."""

    #: The features in the training table's types, then every other column, with `served_at` in
    #: UTC if there is one. An unlabelled row's target is 0.
    rows: Dataset
    labelled: Mask
    #: The rows that the caller asked about. The others are there to compare with: earlier
    #: traffic, or other segments of the same time.
    asked: Mask
    #: How many rows were asked about. It passes `asked.sum()` if `rows` is a sample.
    total: int
    warnings: Sequence[str] = ()
    #: The conditions that chose the rows which were asked about.
    where: Where = field(default_factory=dict)

    @property
    def used(self) -> TrafficUsed:
        """What a result says of it."""
        first = last = None
        if (times := self.times) is not None and len(times := times[self.asked].dropna()):
            first, last = (own.floor("us").to_pydatetime() for own in (times.min(), times.max()))
        counts = (int(own.sum()) for own in (self.asked, self.asked & self.labelled, ~self.asked))
        sampled, labelled, compared = counts
        return TrafficUsed(self.where, self.total, sampled, labelled, compared, first, last)

    @property
    def times(self) -> pd.Series | None:
        """When each row was served, if the traffic says."""
        if self.rows.schema is None or SERVED_AT not in self.rows.table:
            return None
        return _as_times(self.rows.table[SERVED_AT])

    def subset(self, rows: Ints) -> "Traffic":
        """These rows, with `total` cut in proportion."""
        asked, labelled = self.asked[rows], self.labelled[rows]
        total, own = self._in_all(asked), self.rows.subset(rows)
        return replace(self, rows=own, labelled=labelled, asked=asked, total=total)

    def narrowed(self, where: Where, signature: Signature, field: str) -> "Traffic":
        """The same rows, asking only about those that also meet a condition. Some must."""
        new = {name: own for name, own in where.items() if (name, own) not in self.where.items()}
        if not (asked := self.asked & self.meet(new, signature, field)).any():
            raise InputError(f"No row of that traffic meets {field}.", field)
        return replace(self, asked=asked, total=self._in_all(asked), where=self.where | where)

    def _in_all(self, asked: Mask) -> int:
        """How many served rows some of the asked ones stand for."""
        return round(self.total * int(asked.sum()) / max(int(self.asked.sum()), 1))

    def meet(self, where: Where, signature: Signature, field: str = "where") -> Mask:
        """(rows,): those that meet a condition. To it, an unlabelled row's label is a gap."""
        columns = Columns(self.rows, signature, "the traffic", id_column="id")
        met = np.ones(len(self.rows), dtype=bool)
        for name, condition in where.items():
            cells = columns.cells(name, field)
            if columns.find(name, field) not in (*columns.own, "id"):
                cells = cells.where(self.labelled)
            met &= meets(cells, condition, f"{field}.{name}")
        return met


def bind_traffic(
    signature: Signature,
    schema: Schema | None,
    table: Any,
    labels: Any = None,
    ids: Any = None,
    asked: Mask | None = None,
    total: int | None = None,
) -> Traffic:
    """`table` is a frame, or a sparse matrix if there is no schema. `labels` may have gaps."""
    signature.check_takes_traffic()
    size, warnings = table.shape[0], list[str]()
    if not size:
        raise InputError("The traffic has no rows.", _FIELD)
    named = None if ids is None else check_ids(as_column(ids, size, "ids"), "ids")
    targets, labelled = _targets(signature, labels, size, warnings)
    asked = np.ones(size, dtype=bool) if asked is None else asked
    total = int(asked.sum()) if total is None else total
    traffic = Traffic(Dataset(table, schema, targets, named), labelled, asked, total, warnings)
    if schema is None:
        return traffic
    table, usable = _readable(schema, table.reset_index(drop=True), warnings)
    traffic, kept = replace(traffic, rows=replace(traffic.rows, table=table)), usable.nonzero()[0]
    if not asked[kept].any():
        raise InputError(" ".join(["The model can take no row of the traffic.", *warnings]), _FIELD)
    if (times := traffic.times) is not None:
        kept = times[usable].sort_values(kind="stable").index.to_numpy()
    traffic = traffic.subset(kept)
    table = schema.conform(traffic.rows.table.reset_index(drop=True), _FIELD)
    table = table[list(dict.fromkeys([*schema.dtypes, *table.columns]))]
    return replace(traffic, rows=replace(traffic.rows, table=table))


def _targets(
    signature: Signature, labels: Any, size: int, warnings: list[str]
) -> tuple[Array, Mask]:
    """Class codes or values, and which rows have one."""
    classes = signature.classes
    kind = np.float64 if classes is None else np.int32
    if labels is None:
        return np.zeros(size, kind), np.zeros(size, dtype=bool)
    cells = as_column(labels, size, "traffic's y")
    if classes is None:
        numbers = as_numbers(cells)
    else:
        places, spellings = pd.factorize(cells)
        codes = [find_value(plain(spelling), classes) for spelling in spellings]
        numbers = np.array([*codes, None], dtype=np.float64)[places]
    labelled = np.abs(numbers) <= LARGEST_NUMBER
    if (strays := ~labelled & ~blank_rows(cells)).any():
        wanted = "a finite number" if classes is None else "a class of this model"
        warnings.append(
            f"{_counted(cells, strays)} of the label are not {wanted}, and count as no label."
        )
    return np.where(labelled, numbers, 0).astype(kind), labelled


def _readable(
    schema: Schema, table: pd.DataFrame, warnings: list[str]
) -> tuple[pd.DataFrame, Mask]:
    """The table with a gap for each cell that cannot take its type, and the rows to keep.

    A vector cannot be a gap, so a row with a broken vector or image is left out.
    """
    table, usable = table.copy(deep=False), np.ones(len(table), dtype=bool)
    found = match_columns([*schema.dtypes, SERVED_AT], table.columns)
    for column in schema.columns:
        feature = column.feature
        if feature.name not in found or _conforms(column, cells := table[found[feature.name]]):
            continue
        if feature.is_compound:
            broken = np.array([not _is_whole(feature, cell) for cell in cells])
            usable &= ~broken
            warnings.append(
                f"{broken.sum():,} rows of the traffic are left out, since their "
                f"{show(feature.name)} is no {feature.type} that the model can take."
            )
        elif feature.type in _READERS:
            table[cells.name] = _with_gaps_for_strays(cells, feature.type, warnings)
    if SERVED_AT in found and SERVED_AT not in schema.dtypes:
        cells = table.pop(found[SERVED_AT])
        table[SERVED_AT] = _as_times(_with_gaps_for_strays(cells, "datetime", warnings))
    return table, usable


def _conforms(column: Column, cells: pd.Series) -> bool:
    with suppress(*_FAILURES):
        column.conform(cells, _FIELD)
        return True
    return False


def _is_whole(feature: Feature, cell: Any) -> bool:
    with suppress(InputError):
        Signature([feature], None).check_features({feature.name: plain(cell)}, _FIELD)
        return True
    return False


def _with_gaps_for_strays(cells: pd.Series, kind: str, warnings: list[str]) -> pd.Series:
    read = _READERS[kind](cells := workable(cells))
    if read.hasnans and (strays := read.isna().to_numpy() & ~blank_rows(cells)).any():
        warnings.append(
            f"{_counted(cells, strays)} of {show(cells.name)} are not of type {kind}, "
            "and count as gaps."
        )
    # A time without an offset must stay so, until its column's own zone is known.
    return cells.where(read.notna()) if kind == "datetime" else read


def _counted(cells: pd.Series, strays: Mask) -> str:
    example = show(plain(cells[strays].iloc[0]), 40)
    return f"In the traffic, {strays.sum():,} of {len(cells):,} values (such as {example})"


def _as_times(cells: pd.Series) -> pd.Series:
    cells = cells if cells.dtype.kind == "M" else as_texts(cells)
    return pd.to_datetime(cells, errors="coerce", format="ISO8601", utc=True)


def _as_booleans(cells: pd.Series) -> pd.Series:
    texts = as_texts(cells).astype(object)
    numbers = {text: read_number(text) for text in texts.dropna().unique()}
    return texts.map({text: bool(own) for text, own in numbers.items() if own in (0, 1)})


#: For each type that a cell can fail to take, a reader that gives a gap for such a cell.
_READERS = {
    "number": lambda cells: pd.Series(as_numbers(cells), cells.index),
    "boolean": _as_booleans,
    "datetime": _as_times,
}
