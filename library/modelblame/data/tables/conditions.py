"""Which rows meet a condition."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from modelblame.arrays import Array, Ints, Mask
from modelblame.contract.conditions import Bounds, Condition, Where
from modelblame.contract.language import text_of
from modelblame.contract.signature import Feature, Signature
from modelblame.contract.spelling import folded, match_columns, value_key
from modelblame.data.cells.images import images_in
from modelblame.data.cells.values import is_compound, workable
from modelblame.data.comparing import scalars
from modelblame.data.comparing.equality import canonical_text, keys
from modelblame.data.comparing.ranges import SIDES, Scale, Side
from modelblame.data.tables.dataset import Dataset
from modelblame.errors import InputError, listing, show


@dataclass(frozen=True)
class Columns:
    """The columns of a dataset that a condition may name: its own, its labels and its ids."""

    dataset: Dataset
    signature: Signature
    #: What to call the dataset in a message.
    noun: str = "the training data"
    label_column: str = "label"
    id_column: str | None = None

    @property
    def own(self) -> list[str]:
        """The table's own columns. A sparse matrix has none with names."""
        return list(getattr(self.dataset.table, "columns", []))

    def find(self, name: str, field: str) -> str:
        """The column that `name` spells."""
        names = list(dict.fromkeys([*self.own, self.label_column, *filter(None, [self.id_column])]))
        if (found := match_columns([name], names).get(name)) is None:
            raise InputError(
                f"{field} names the column {show(name)}, which {self.noun} lacks. "
                f"It has {listing(names, 30)}.",
                field,
                name,
            )
        return found

    def cells(self, name: str, field: str) -> pd.Series:
        if (found := self.find(name, field)) in self.own:
            cells = workable(self.dataset.table[found]).reset_index(drop=True)
            if is_compound(cells.dtype):
                raise InputError(
                    f"{field} names {show(name)}, which holds "
                    f"{'vectors' if images_in(cells) is None else 'images'}. Name another column.",
                    field,
                    name,
                )
            if Feature(found, "messages") in self.signature.features:
                return cells.map(text_of)
            if _holds_lists(cells):
                raise InputError(f"{field} names {show(name)}, which holds lists.", field, name)
            return cells
        if found == self.label_column:
            return self.labels(self.dataset.targets)
        return pd.Series(self.dataset.ids_of())

    def labels(self, targets: Array) -> pd.Series:
        """Class codes or values, as the user's own labels."""
        classes = self.signature.classes
        return pd.Series(targets if classes is None else np.array(classes, dtype=object)[targets])

    def meet(self, where: Where, field: str = "where") -> Mask:
        """(n,): the rows that meet every column's condition."""
        met = np.ones(len(self.dataset), dtype=bool)
        for name, condition in where.items():
            met &= meets(self.cells(name, field), condition, f"{field}.{name}")
        return met


def _holds_lists(cells: pd.Series) -> bool:
    if isinstance(cells.dtype, pd.ArrowDtype):
        return bool(pa.types.is_nested(cells.dtype.pyarrow_dtype))
    return bool(cells.dtype == object and not cells.map(pd.api.types.is_hashable).all())


def records_meet(records: Sequence[Mapping[str, Any]], where: Where) -> Mask:
    """(n,): the records that meet every condition. One that lacks a named field does not."""
    met = np.ones(len(records), dtype=bool)
    names = {fields: match_columns(where, fields) for fields in set(map(tuple, records))}
    for name, condition in where.items():
        found = [names[tuple(record)].get(name) for record in records]
        values = [record.get(key or "") for record, key in zip(records, found, strict=True)]
        met &= [
            key is not None and pd.api.types.is_hashable(value)
            for key, value in zip(found, values, strict=True)
        ]
        cells = pd.Series(values, dtype=object, name=name)[met]
        met[met] = meets(cells, condition, f"where.{name}", prefer_exact=False)
    return met


def meets(cells: pd.Series, condition: Condition, field: str, prefer_exact: bool = True) -> Mask:
    """(n,): the cells that meet a condition.

    A value meets the cells that equal it. If none does, or without `prefer_exact`, it also meets
    text that differs from it only in letter case or outer spaces.
    """
    if isinstance(cells.dtype, pd.ArrowDtype) and pa.types.is_dictionary(cells.dtype.pyarrow_dtype):
        cells = workable(cells)  # As pandas categories, which keep the dictionary's order.
    column = _Column(*scalars.distinct(cells), cells.dtype, field, prefer_exact)
    if not isinstance(condition, Bounds):
        return column.among(condition if isinstance(condition, list) else [condition])
    met = np.ones(len(cells), dtype=bool)
    for side in SIDES:
        if (bound := getattr(condition, side)) is not None:
            met &= column.within(side, bound)
    if (pieces := condition.contains) is not None:
        for piece in [pieces] if isinstance(pieces, str) else pieces:
            met &= column.contains(piece)
    if condition.other_than is not None:
        met &= ~column.among(condition.other_than)
    return met


@dataclass(frozen=True)
class _Column:
    """Each distinct value is tested once. The methods return a mask over the cells."""

    #: Each cell's place in `values`, or -1 for a gap.
    codes: Ints
    values: pd.Series
    dtype: Any
    field: str
    prefer_exact: bool

    def within(self, side: Side, bound: Any) -> Mask:
        if not len(self.values):
            return np.zeros(len(self.codes), dtype=bool)
        return self._cells(self._scale.within(side, bound))

    def contains(self, piece: str) -> Mask:
        piece = folded(piece)
        return self._cells([piece in folded(text) for text in self.values.astype(str)])

    def among(self, wanted: Sequence[Any]) -> Mask:
        given, kind = [value for value in wanted if value is not None], scalars.kind_of(self.values)
        chosen = np.zeros(len(self.values), dtype=bool)
        if kind not in ("number", "other") and len(self.values):
            for value in given:
                chosen |= self._scale.at(value)
        elif given:
            own, theirs = keys(self.values, pd.Series(map(canonical_text, given), dtype=object))
            chosen = np.isin(own, theirs)
            if kind == "other":
                exact = np.isin(theirs, own) & self.prefer_exact
                chosen |= self._alike(list(compress(given, ~exact))) | self._at_times(given)
        if None in wanted and kind == "other" and not (self.prefer_exact and -1 in self.codes):
            chosen |= (self.values == "").to_numpy(bool)
        return self._cells(chosen, gaps=None in wanted)

    def _alike(self, given: Sequence[Any]) -> Mask:
        """Text in another case, and 7 for "007". Two texts are never compared as numbers."""
        if not given:
            return np.zeros(len(self.values), dtype=bool)
        texts = {folded(str(value).strip()) for value in given}
        spelt = set(map(value_key, given))
        numbers = {value_key(value) for value in given if not isinstance(value, str)}

        def is_alike(value: Any) -> bool:
            if not isinstance(value, str):
                return value_key(value) in spelt
            return folded(value.strip()) in texts or bool(numbers and value_key(value) in numbers)

        return np.fromiter(map(is_alike, self.values), bool, len(self.values))

    def _at_times(self, given: Sequence[Any]) -> Mask:
        """A date or a time also meets a column of text that spells times."""
        chosen = np.zeros(len(self.values), dtype=bool)
        with suppress(InputError):
            for value in given:
                if re.match(r"(?:\d{4}-\d\d|\d{4}-?Q\d|\d\d:\d\d)(?!\d)", str(value)):
                    chosen |= self._scale.at(value)
        return chosen

    @cached_property
    def _scale(self) -> Scale:
        return Scale(self.values, self.dtype, self.field)

    def _cells(self, chosen: Mask | list[bool], gaps: bool = False) -> Mask:
        return np.append(np.asarray(chosen, dtype=bool), gaps)[self.codes]
